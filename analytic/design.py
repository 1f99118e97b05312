"""The path that pickles of release 0.1 name."""

from .model import Design

__all__ = ["Design"]
