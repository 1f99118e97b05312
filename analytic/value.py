"""The path that pickles of release 0.1 name."""

from .values import Kind, Value

__all__ = ["Kind", "Value"]
