"""The twins of moments, tails and quantiles."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from analytic import Value
from analytic.exact import inputs
from analytic.model import Feature

from ..engine import Settings
from .means import Unchecked, as_float, mean_of, need_finite_variance

_QUANTILE_DRAWS = 20_000


def _chi2(rng: Generator, df: float, nc: float, count: int) -> np.ndarray:
    return rng.noncentral_chisquare(df, nc, count) if nc else rng.chisquare(df, count)


def chi2_moment(settings: Settings, df: Any, order: Any = -1, nc: Any = 0) -> Value:
    k, r, lam = map(as_float, (df, order, nc))
    need_finite_variance(4 * r > -k)
    return mean_of(settings, lambda rng, count: _chi2(rng, k, lam, count) ** r)


def f_moment(settings: Settings, df1: Any, df2: Any, nc: Any, nc2: Any, order: Any = 1) -> Value:
    k1, k2, lam1, lam2, r = map(as_float, (df1, df2, nc, nc2, order))
    need_finite_variance(-k1 < 4 * r < k2)
    return mean_of(
        settings,
        lambda rng, n: (_chi2(rng, k1, lam1, n) / k1 / (_chi2(rng, k2, lam2, n) / k2)) ** r,
        8,
    )


def chi2_tail(settings: Settings, df: Any, x: Any, nc: Any, sign: int) -> Value:
    k, point, lam = map(as_float, (df, x, nc))
    return _chance(settings, lambda rng, count: sign * (_chi2(rng, k, lam, count) - point) >= 0)


def _chance(settings: Settings, event: Callable[[Generator, int], np.ndarray]) -> Value:
    chance = mean_of(settings, lambda rng, count: event(rng, count).astype(float))
    # An event that always happened may still fail once in as many draws.
    return Value.estimate(
        chance.value, max(chance.error, 5e-5 * (chance.value > 0.99)), chance.method
    )


def _shape(feature: Feature) -> tuple[float, float]:
    return as_float(feature.sigma), as_float(feature.mu)


def entries_of(rng: Generator, feature: Feature, count: Any) -> np.ndarray:
    _shape(feature)
    return feature.draw(rng, count)


def _standardised(rng: Generator, feature: Feature, x: Any, count: int) -> np.ndarray:
    """(b − x)/σ, formed so that narrow noise survives."""
    gaps = [(Value(u * feature.mu) - x) / feature.sigma for u in (-1, 0, 1)]
    centres = np.array([float(max(-100, min(gap.value, 100))) for gap in gaps])
    return rng.choice(centres, count) + rng.standard_normal(count)


def pdf(settings: Settings, feature: Feature, x: Any) -> Value:
    window = 0.04  # in σ: its bias is far below the standard error
    share = _chance(settings, lambda rng, n: abs(_standardised(rng, feature, x, n)) < window)
    return share / (2 * window) / feature.sigma


def cdf(settings: Settings, feature: Feature, x: Any) -> Value:
    return _chance(settings, lambda rng, count: _standardised(rng, feature, x, count) <= 0)


def _order_statistic(
    settings: Settings, feature: Feature, rank: Callable[[Generator], int]
) -> Value:
    def one(rng: Generator) -> float:
        if not 100 < (place := rank(rng)) < _QUANTILE_DRAWS - 100:
            raise Unchecked("the quantile lies too far out in a tail")
        entries = np.partition(entries_of(rng, feature, _QUANTILE_DRAWS), [place - 1, place])
        return float(entries[place - 1 : place + 1].mean())

    def draw(rng: Generator, count: int) -> np.ndarray:
        return np.array([one(rng) for _ in range(count)])

    return mean_of(settings, draw, _QUANTILE_DRAWS, signed=True)


def quantile(settings: Settings, feature: Feature, p: Any) -> Value:
    share = as_float(p)
    return _order_statistic(
        settings, feature, lambda rng: int(share * _QUANTILE_DRAWS + rng.random())
    )


def remark2_map(settings: Settings, feature: Feature, x: Any) -> Value:
    point = as_float(x)
    return _order_statistic(
        settings, feature, lambda rng: int((rng.standard_normal(_QUANTILE_DRAWS) <= point).sum())
    )


def entry_moment(settings: Settings, feature: Feature, order: Any) -> Value:
    power = inputs.whole("order", order, 0)
    return mean_of(
        settings, lambda rng, n: entries_of(rng, feature, n) ** power, signed=bool(power % 2)
    )


def norm_powers(feature: Feature, n: int, r: float) -> Callable[[Generator, int], np.ndarray]:
    """Weighted draws of ‖b‖^2r, stratified on how many labels are not zero."""
    from scipy.special import gammaln, logsumexp

    need_finite_variance(4 * r > -n)
    if n > 10**6:
        raise Unchecked("there are too many strata")
    (sigma, mu), k = _shape(feature), np.arange(n + 1)
    chance = (
        gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1) + k * math.log(2) - n * math.log(3)
    )
    worth = chance + r * np.log(k * mu**2 + n * sigma**2)
    share = np.logaddexp(chance, worth - logsumexp(worth)) - math.log(2)
    edges = np.cumsum(np.exp(share))

    def draw(rng: Generator, count: int) -> np.ndarray:
        labels = np.searchsorted(edges, rng.random(count) * edges[-1])
        square = (np.sqrt(labels) * mu + sigma * rng.standard_normal(count)) ** 2
        square += sigma**2 * rng.chisquare(n - 1, count) if n > 1 else 0
        return np.exp(r * np.log(square) + (chance - share)[labels])

    return draw


def norm_moment(settings: Settings, feature: Feature, n: Any, order: Any) -> Value:
    return mean_of(settings, norm_powers(feature, inputs.whole("n", n), as_float(order)), 8)
