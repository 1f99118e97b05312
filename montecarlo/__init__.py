"""Simulation that sees rare events, and a cross-check of every prediction of `analytic`."""

from .checks import Comparison, compare, crosscheck
from .engine import BudgetWarning
from .estimator import plain_risk, risk, sample

__all__ = ["BudgetWarning", "Comparison", "compare", "crosscheck", "plain_risk", "risk", "sample"]
