"""The path that pickles of release 0.1 name."""

from .estimator import DataSet

__all__ = ["DataSet"]
