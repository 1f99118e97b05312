"""The paper's figures, and the demonstration."""

from .demo import main
from .drawings import figures, new_axes, write_axes

__all__ = ["figures", "main", "new_axes", "write_axes"]
