"""Laws that are not the paper's."""

from .data import Data, DataColumn
from .frozen import Frozen

__all__ = ["Data", "DataColumn", "Frozen"]
