"""What the tests share."""

import json
from pathlib import Path

import mpmath
from scipy import stats

import analytic
import montecarlo
from analytic import Design, Gaussian, Mixture

DATA = Path(__file__).parent / "data"
ROOT = Path(__file__).parent.parent
REFERENCE = json.loads((DATA / "reference.json").read_text())

# A context of its own, so that no test touches the precision that the product must leave alone.
mp = mpmath.MPContext()
mp.dps = 120


def gaussians(n, count, *more):
    return Design(n, [Gaussian()] * count + list(more))


def call(row):
    names = (analytic, montecarlo, Design, Gaussian, Mixture)
    return eval(row["call"], {thing.__name__: thing for thing in names} | {"stats": stats})


def close(value, truth, digits):
    return abs(mp.mpf(value.value) - mp.mpf(truth)) <= abs(mp.mpf(truth)) / 10**digits


def holds(value, truth):
    return mp.mpf(value.lower) <= truth <= mp.mpf(value.upper)


def overlap(a, b):
    return a.lower <= b.upper and b.lower <= a.upper


def agree(a, b):
    """Two independent results, within four standard errors of their difference."""
    return abs(a.value - b.value) <= 4 * mpmath.hypot(a.error, b.error)
