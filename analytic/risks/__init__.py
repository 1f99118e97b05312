"""The risk by formula, by proved bounds and by the large-n approximation."""

from . import bounds, dispatcher, steps
from .asymptotic import asymptotic_risk
from .bounds import risk_bounds
from .dispatcher import bias, risk, variance

__all__ = [
    "asymptotic_risk", "bias", "bounds", "dispatcher", "risk", "risk_bounds", "steps", "variance",
]  # fmt: skip
