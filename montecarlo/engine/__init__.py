"""Averaging, stopping, workers, and the model of cost."""

from . import averaging, progress, workers
from .averaging import CLEAR, BudgetWarning, Settings, Source, read_seed

__all__ = [
    "BudgetWarning", "CLEAR", "Settings", "Source", "averaging", "progress", "read_seed", "workers",
]  # fmt: skip
