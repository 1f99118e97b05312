"""One risk by the best method, and the penalty that makes it least."""

from .functions import optimal_ridge, risk
from .request import METHODS, Request
from .tuning import OptimalRidge, tune

__all__ = ["METHODS", "OptimalRidge", "Request", "optimal_ridge", "risk", "tune"]
