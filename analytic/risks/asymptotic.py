"""The large-n approximation to the risk (Hastie et al., arXiv:1903.08560)."""

import math
from functools import partial
from typing import Unpack

from flint import arb

from ..arguments import Arguments, takes_model
from ..distributions import Entry
from ..exact import Number, balls, inputs
from ..model import (
    LEAST_SQUARES,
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

SCOPE = Scope((Gaussian, Mixture), LEAST_SQUARES)
METHOD = "large-n approximation, not the risk"


def _overparameterised(problem: Problem, goal: int) -> arb:
    n, groups = problem.n, problem.groups
    terms = [(Entry(g.feature).variance, g.count, balls.ball(g.signal)) for g in groups]
    kappa = balls.positive_root(lambda k: n - sum(m * s / (s + k) for s, m, _ in terms), goal + 8)
    freedom = sum(m * (s / (s + kappa)) ** 2 for s, m, _ in terms)
    slack = sum(m * s * kappa / (s + kappa) ** 2 for s, m, _ in terms)  # n − freedom
    missed = sum(signal * s * (kappa / (s + kappa)) ** 2 for s, _, signal in terms)
    return (n * missed + balls.ball(problem.noise) * freedom) / slack


def _approximate(problem: Problem, count: int) -> Value:
    SCOPE.require("the large-n approximation", problem.laws, problem.model)
    if problem.d > problem.n and (problem.needs_variance or problem.needs_bias):
        fit = accuracy.certify(lambda goal: _overparameterised(problem, goal), count, METHOD)
    elif problem.d == problem.n and problem.needs_variance:
        fit = Value(math.inf)
    else:
        fit = Value(problem.noise * problem.d / max(1, problem.n - problem.d))
    return ((fit + problem.omitted) * problem.scale).labelled(METHOD, count)


@takes_model()
def asymptotic_risk(
    design: Design,
    d: Number | None = None,
    *,
    digits: int | None = None,
    **arguments: Unpack[Arguments],
) -> Value:
    """The usual large-n approximation. Its kind and error speak of the approximation, not the risk.

    For d < n, V ≈ d/(n − d). For d > n, with Σ s/(s + κ) = n and f = Σ s²/(s + κ)²,
    V ≈ f/(n − f) and bias ≈ nκ² Σ β²s/(s + κ)²/(n − f). It sees only the features' variances.
    """
    model = Model.read(design, **arguments)
    size, count = read_size(design, d), inputs.digit_count(digits)
    asked = None if digits is None else count
    found = rotation.evaluate(design, size, model, asked, partial(_approximate, count=count))
    return found.labelled(METHOD, count)
