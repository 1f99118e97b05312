"""Saved designs and curves as plain records, and files of numbers."""

from . import formats
from .formats import load, save, to_json
from .number_files import read_numbers
from .writing import write_whole

__all__ = ["formats", "load", "read_numbers", "save", "to_json", "write_whole"]
