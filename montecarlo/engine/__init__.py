"""Averaging, stopping, workers, and the model of cost."""

from . import averaging, costs, progress, workers
from .averaging import CLEAR, BudgetWarning, Settings, Source, read_seed

__all__ = [
    "BudgetWarning", "CLEAR", "Settings", "Source", "averaging", "costs", "progress", "read_seed",
    "workers",
]  # fmt: skip
