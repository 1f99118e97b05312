"""`Value`: its arithmetic, its printing, and delivering the digits asked for."""

from . import accuracy, arithmetic, display, parameters
from .accuracy import deliver, has_digits, rounded_float
from .display import Shown, Span, WithError, Word
from .parameters import count, is_false, ratio, require, size
from .value import STANDARD_ERRORS, Kind, Value

__all__ = [
    "Kind", "STANDARD_ERRORS", "Shown", "Span", "Value", "WithError", "Word", "accuracy",
    "arithmetic", "count", "deliver", "display", "has_digits", "is_false", "parameters", "ratio",
    "require", "rounded_float", "size",
]  # fmt: skip
