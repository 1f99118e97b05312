"""The large-n approximation to the risk (Hastie et al., arXiv:1903.08560)."""

import math
from functools import partial
from typing import Unpack

from flint import arb

from ..arguments import Arguments, takes_model
from ..distributions import Entry
from ..exact import ZERO, Number, balls, inputs
from ..model import (
    LEAST_SQUARES,
    RIDGE,
    SHIFT,
    Design,
    Gaussian,
    Mixture,
    Model,
    Problem,
    Scope,
    read_size,
    rotation,
)
from ..values import Value, accuracy

SCOPE = Scope((Gaussian, Mixture), LEAST_SQUARES | RIDGE | SHIFT)
METHOD = "large-n approximation, not the risk"


def _shrunk(problem: Problem, goal: int) -> arb:
    """The approximation before scaling, where the fit keeps the share s/(s + κ) of a feature."""
    n, groups, ridge = problem.n, problem.groups, balls.ball(problem.ridge)
    terms = [(Entry(g.feature).variance, g.count) for g in groups]
    kappa = balls.positive_root(
        lambda k: n - sum(m * s / (s + k) for s, m in terms) - ridge / k, goal + 8
    )
    shares = [kappa / (s + kappa) for s, _ in terms]
    slack, seen, missed = ridge / kappa, arb(0), balls.ball(problem.noise)  # slack = n − f
    total = balls.ball(problem.omitted)
    for group, (s, m), q in zip(groups, terms, shares, strict=True):
        test, signal = balls.ball(group.weight), balls.ball(group.signal)
        slack += m * s * q / (s + kappa)
        seen += m * test * s / (s + kappa) ** 2
        missed += signal * s * q**2  # the signal that is not fitted acts as more noise
        total += signal * test * q**2 + balls.ball(group.linear) * q
    if problem.cross is not None:
        for row, q in zip(problem.cross.tolist(), shares, strict=True):
            total += q * sum(balls.ball(x) * p for x, p in zip(row, shares, strict=True) if x)
    return total + missed * seen / slack


def _unscaled(problem: Problem, digits: int) -> Value:
    n, d = problem.n, problem.d
    if not (problem.needs_variance or problem.needs_bias):
        return Value(problem.omitted)
    if d > n or problem.ridge:
        return accuracy.certify(lambda goal: _shrunk(problem, goal), digits, METHOD)
    if d == n:
        return Value(math.inf)
    seen = sum((g.count * g.weight / g.feature.variance for g in problem.groups), ZERO)
    return Value(problem.noise * seen / (n - d)) + problem.omitted


def _approximate(problem: Problem, count: int) -> Value:
    SCOPE.require("the large-n approximation", problem.laws, problem.model)
    return (_unscaled(problem, count) * problem.scale).labelled(METHOD, count)


@takes_model()
def asymptotic_risk(
    design: Design,
    d: Number | None = None,
    *,
    digits: int | None = None,
    **arguments: Unpack[Arguments],
) -> Value:
    """The usual large-n approximation. Its kind and error speak of the approximation, not the risk.

    With Σ s/(s + κ) + ridge/κ = n and f = Σ s²/(s + κ)², V ≈ Σ τs/(s + κ)²/(n − f) for the test
    variances τ, and the fit misses the share κ/(s + κ) of each coefficient. Without a penalty,
    κ = 0 for d ≤ n. It sees only the features' variances.
    """
    model = Model.read(design, **arguments)
    size, count = read_size(design, d), inputs.digit_count(digits)
    asked = None if digits is None else count
    found = rotation.evaluate(design, size, model, asked, partial(_approximate, count=count))
    return found.labelled(METHOD, count)
