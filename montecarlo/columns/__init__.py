"""Features as arrays: their scales, the gaps between these, and their labels."""

from . import gaps, labels, levels
from .labels import MAX_COEFFICIENT, ZERO
from .scales import Columns

__all__ = ["Columns", "MAX_COEFFICIENT", "ZERO", "gaps", "labels", "levels"]
