"""Saved designs and curves as plain records, and files of numbers."""

from . import formats
from .formats import SavedCurve
from .number_files import read_list_or_matrix, read_numbers
from .row_files import read_rows
from .writing import write_whole

__all__ = [
    "SavedCurve",
    "formats",
    "read_list_or_matrix",
    "read_numbers",
    "read_rows",
    "write_whole",
]
