"""What to draw for a problem: the rare-event estimator, and the plain one."""

from .plain import plain_risk, sample
from .risks import by_simulation, risk
from .simulating import simulate

__all__ = ["by_simulation", "plain_risk", "risk", "sample", "simulate"]
