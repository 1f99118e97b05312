"""Setting each prediction beside its simulated twin."""

from .comparison import Comparison, compare, crosscheck

__all__ = ["Comparison", "compare", "crosscheck"]
