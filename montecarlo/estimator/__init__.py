"""What to draw for a problem: the rare-event estimator, and the plain one."""

from .plain import DataSet, plain_risk, sample
from .ridge_planning import Training
from .risks import by_simulation, risk
from .simulating import simulate, simulate_problem

__all__ = [
    "DataSet", "Training", "by_simulation", "plain_risk", "risk", "sample", "simulate",
    "simulate_problem",
]  # fmt: skip
