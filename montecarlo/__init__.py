"""Simulation that sees rare events, and a cross-check of every prediction of `analytic`."""

from .averaging import BudgetWarning
from .checks import Comparison, compare, crosscheck
from .plain import plain_risk, sample
from .risks import risk

__all__ = ["BudgetWarning", "Comparison", "compare", "crosscheck", "plain_risk", "risk", "sample"]
