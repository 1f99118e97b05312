"""What to draw for a problem: the rare-event estimator, and the plain one."""

from .plain import DataSet, plain_risk, sample
from .risks import by_simulation, risk
from .simulating import simulate

__all__ = ["DataSet", "by_simulation", "plain_risk", "risk", "sample", "simulate"]
