"""Tables of plain rows, in every format."""

from .building import check_names, table
from .layout import Missing
from .text import RawLatex
from .writing import SUFFIXES, Table

__all__ = ["Missing", "RawLatex", "SUFFIXES", "Table", "check_names", "table"]
