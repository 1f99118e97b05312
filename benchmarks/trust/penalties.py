"""Random designs and model arguments with a penalty, a test covariance or an uneven signal."""

from fractions import Fraction
from typing import Any

import numpy as np

from analytic import Design, Gaussian

from . import designs
from .request import Request

MAX_FULL = 12  # rows of a full test covariance


def variances(design: Design) -> list[Fraction]:
    return [Fraction(x.variance.numerator, x.variance.denominator) for x in design.features]


def penalty(request: Request, design: Design) -> Fraction:
    """Log-uniform from 1e-30 to 1e30 times the largest variance, or half the time near one."""
    reach = 2 if request.quick else 30
    if request.chance(0.5):
        return max(variances(design)) * Fraction(request.decimal(-reach, reach))
    return request.pick(*variances(design)) * Fraction(request.decimal(-2, 3))


def gaussians(request: Request, *, gap: int = 0, fewest: int = 2) -> Design:
    """Variances with wide gaps, mostly with d near n, and |d − n| ≥ `gap`."""
    n = request.size(fewest, 4 if request.quick else 30, 300)
    step = gap + request.pick(0, 1, 2, request.size(0, 3 if request.quick else 20, 700))
    d = n - step if n > step and request.chance(0.5) else n + step
    depth = request.size(1, 1 if request.quick else 12, 40)
    levels = [Fraction(request.decimal(-depth, 0)) for _ in range(request.size(1, 5, 100))]
    wide = request.pick(1, max(1, min(d, n + request.rng.randint(-2, 2))))
    unit = Fraction(request.pick(1, request.scale(3, 100)))
    rest = [request.pick(*levels) for _ in range(d - wide)]
    return Design.from_variances(n, [unit * x for x in [Fraction(1)] * wide + rest])


def single_integral(request: Request, limit: int = 100) -> Design:
    """d = 1 or n = 1, with either law."""
    if request.chance(0.5):
        return designs.one_sample(request, limit, 20)
    law = request.pick(designs.mixture(request, limit), Gaussian(request.scale(10, limit)))
    return Design(request.size(1, 60, 10**6), [law])


def sizes(request: Request, d: int) -> list[Fraction]:
    """A few levels and zeros, or one feature alone."""
    if request.chance(0.3):
        at = request.pick(0, d - 1, request.rng.randrange(d))
        return [Fraction(j == at) for j in range(d)]
    levels = [Fraction(x) for x in (request.pick(0, 1), 1, request.scale(3, 20))]
    return [request.pick(*levels) for _ in range(d)]


def full(request: Request, d: int) -> list[list[int]]:
    """Positive semidefinite, and often singular."""
    rank = request.rng.randint(1, d)
    factor = np.array([[request.rng.randint(-2, 2) for _ in range(rank)] for _ in range(d)])
    return (factor @ factor.T).tolist()


def model(request: Request, design: Design, *, ridge: bool | None = None) -> dict[str, Any]:
    """With a penalty, a test covariance or both, unless `ridge` decides the penalty."""
    d, arguments = len(design), dict[str, Any]()
    if request.chance(0.85) if ridge is None else ridge:
        arguments["ridge"] = penalty(request, design)
    if "ridge" not in arguments or request.chance(0.6):
        whole = d <= MAX_FULL and request.chance(0.5)
        arguments["test_covariance"] = full(request, d) if whole else sizes(request, d)
    kind = request.pick("noise", "even", "uneven", "fixed", "fixed")
    if kind == "noise":
        return arguments
    arguments["noise_sd"] = request.pick(0, 0, 1, request.scale(3, 20))
    if kind == "fixed":
        return {**arguments, "beta": [request.pick(1, -1) * x for x in sizes(request, d)]}
    return {**arguments, "signal_sd": sizes(request, d) if kind == "uneven" else 1}
