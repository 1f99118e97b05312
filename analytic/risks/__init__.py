"""The risk by formula, by proved bounds and by the large-n approximation."""

from . import bounds, dispatcher, inequalities
from .asymptotic import asymptotic_risk
from .bounds import risk_bounds
from .dispatcher import bias, risk, variance
from .steps import bounded_step, linked_step

__all__ = [
    "asymptotic_risk", "bias", "bounded_step", "bounds", "dispatcher", "inequalities",
    "linked_step", "risk", "risk_bounds", "variance",
]  # fmt: skip
