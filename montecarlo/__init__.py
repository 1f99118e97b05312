"""Simulation that sees rare events, and a cross-check of every prediction of `analytic`."""

from .checks import Comparison, compare, crosscheck
from .engine import BudgetWarning
from .estimator import plain_risk, risk, sample
from .typical import losses, risk_quantile

__all__ = [
    "BudgetWarning", "Comparison", "compare", "crosscheck", "losses", "plain_risk", "risk",
    "risk_quantile", "sample",
]  # fmt: skip
