"""Gaussians whose variances do not matter (d < n) or are equal (d > n): inverse Wishart means."""

from ...model import LEAST_SQUARES, Gaussian, Problem, Scope
from ...values import Value

NAME, PROVED = "closed form for Gaussians", True
SCOPE = Scope((Gaussian,), LEAST_SQUARES)


def applies(problem: Problem) -> bool:
    return not problem.mixtures and (problem.d < problem.n or len(problem.groups) == 1)


def compute(problem: Problem, digits: int | None) -> Value:
    """V = min(n, d)/(|n − d| − 1), and the bias is s‖β‖²(1 − n/d)."""
    n, d, group = problem.n, problem.d, problem.groups[0]
    total = Value(0)
    if problem.needs_variance:
        total += problem.noise * min(n, d) / (abs(n - d) - 1)
    if problem.needs_bias:
        total += group.feature.variance * group.signal * (d - n) / d
    return total
