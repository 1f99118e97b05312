"""For each prediction of `analytic`, a simulation of its definition that does not use its formula.

A twin takes the settings and the prediction's own arguments. It returns an estimate, or raises
Unchecked with the reason why averaging cannot check this value.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

import analytic
from analytic import Design, Gaussian, Mixture, Value
from analytic.exact import inputs
from analytic.model import Feature, Model, Problem

from ..engine import Settings, Source, averaging
from ..estimator import by_simulation

Generator = np.random.Generator
_WORK = 8.0  # modelled seconds that a twin may take
_SHARP_ENOUGH = 0.05
_REDUCE_ABOVE = 40
_QUANTILE_DRAWS = 20_000


class Unchecked(Exception):
    """Averaging cannot check this value."""


def _real(number: Any) -> float:
    value = Value(number)
    if value.upper != 0 and not 1e-100 < abs(value.upper) < 1e100:
        raise Unchecked(f"the argument {value} is too large or too small to simulate")
    return float(value)


def _finite_variance(condition: bool) -> None:
    if not condition:
        raise Unchecked("one draw has infinite variance, so an average has no standard error")


def _mean(
    settings: Settings,
    draw: Callable[[Generator, int], np.ndarray],
    entries: int = 4,
    *,
    signed: bool = False,
    stream: int = 0,
) -> Value:
    work = 4e-8 * entries
    if averaging.MIN_DRAWS * work > _WORK:
        raise Unchecked("one draw is too large")
    with np.errstate(all="ignore"):
        pilot = draw(averaging.generator(settings.seed, stream), max(2, 4000 // entries))
    unit = float(abs(pilot).mean()) or 1.0
    source = Source(
        lambda rng, count: draw(rng, count)[:, None] / unit,
        work,
        max(1, 150_000 // entries),
        least=min(20_000, int(0.1 / work)),
        signed=signed,
    )
    result = averaging.average(source, replace(settings, max_draws=int(_WORK / work)), stream)
    mean, error = result.mean[0] * unit, result.error[0] * unit
    if result.heavy or not (error and (result.precise or error < _SHARP_ENOUGH * abs(mean))):
        raise Unchecked(f"the value rests on events too rare for {result.draws:,} draws")
    return Value.estimate(mean, error, f"simulation, {result.draws:,} draws")


def _chi2(rng: Generator, df: float, nc: float, count: int) -> np.ndarray:
    return rng.noncentral_chisquare(df, nc, count) if nc else rng.chisquare(df, count)


def _chi2_moment(settings: Settings, df: Any, order: Any = -1, nc: Any = 0) -> Value:
    k, r, lam = map(_real, (df, order, nc))
    _finite_variance(4 * r > -k)
    return _mean(settings, lambda rng, count: _chi2(rng, k, lam, count) ** r)


def _f_moment(settings: Settings, df1: Any, df2: Any, nc: Any, nc2: Any, order: Any = 1) -> Value:
    k1, k2, lam1, lam2, r = map(_real, (df1, df2, nc, nc2, order))
    _finite_variance(-k1 < 4 * r < k2)
    return _mean(
        settings,
        lambda rng, n: (_chi2(rng, k1, lam1, n) / k1 / (_chi2(rng, k2, lam2, n) / k2)) ** r,
        8,
    )


def _chi2_tail(settings: Settings, df: Any, x: Any, nc: Any, sign: int) -> Value:
    k, point, lam = map(_real, (df, x, nc))
    return _chance(settings, lambda rng, count: sign * (_chi2(rng, k, lam, count) - point) >= 0)


def _chance(settings: Settings, event: Callable[[Generator, int], np.ndarray]) -> Value:
    chance = _mean(settings, lambda rng, count: event(rng, count).astype(float))
    # An event that always happened may still fail once in as many draws.
    return Value.estimate(
        chance.value, max(chance.error, 5e-5 * (chance.value > 0.99)), chance.method
    )


def _shape(feature: Feature) -> tuple[float, float]:
    return _real(feature.sigma), _real(feature.mu)


def _entries(rng: Generator, feature: Feature, count: Any) -> np.ndarray:
    sigma, mu = _shape(feature)
    return mu * rng.integers(-1, 2, count) + sigma * rng.standard_normal(count)


def _standardised(rng: Generator, feature: Feature, x: Any, count: int) -> np.ndarray:
    """(b − x)/σ, formed so that narrow noise survives."""
    gaps = [(Value(u * feature.mu) - x) / feature.sigma for u in (-1, 0, 1)]
    centres = np.array([float(max(-100, min(gap.value, 100))) for gap in gaps])
    return rng.choice(centres, count) + rng.standard_normal(count)


def _pdf(settings: Settings, feature: Feature, x: Any) -> Value:
    window = 0.04  # in σ: its bias is far below the standard error
    share = _chance(settings, lambda rng, n: abs(_standardised(rng, feature, x, n)) < window)
    return share / (2 * window) / feature.sigma


def _cdf(settings: Settings, feature: Feature, x: Any) -> Value:
    return _chance(settings, lambda rng, count: _standardised(rng, feature, x, count) <= 0)


def _order_statistic(
    settings: Settings, feature: Feature, rank: Callable[[Generator], int]
) -> Value:
    def one(rng: Generator) -> float:
        if not 100 < (place := rank(rng)) < _QUANTILE_DRAWS - 100:
            raise Unchecked("the quantile lies too far out in a tail")
        entries = np.partition(_entries(rng, feature, _QUANTILE_DRAWS), [place - 1, place])
        return float(entries[place - 1 : place + 1].mean())

    def draw(rng: Generator, count: int) -> np.ndarray:
        return np.array([one(rng) for _ in range(count)])

    return _mean(settings, draw, _QUANTILE_DRAWS, signed=True)


def _quantile(settings: Settings, feature: Feature, p: Any) -> Value:
    share = _real(p)
    return _order_statistic(
        settings, feature, lambda rng: int(share * _QUANTILE_DRAWS + rng.random())
    )


def _map(settings: Settings, feature: Feature, x: Any) -> Value:
    point = _real(x)
    return _order_statistic(
        settings, feature, lambda rng: int((rng.standard_normal(_QUANTILE_DRAWS) <= point).sum())
    )


def _entry_moment(settings: Settings, feature: Feature, order: Any) -> Value:
    power = inputs.whole("order", order, 0)
    return _mean(
        settings, lambda rng, n: _entries(rng, feature, n) ** power, signed=bool(power % 2)
    )


def _norm_powers(feature: Feature, n: int, r: float) -> Callable[[Generator, int], np.ndarray]:
    """Weighted draws of ‖b‖^2r, stratified on how many labels are not zero."""
    from scipy.special import gammaln, logsumexp

    _finite_variance(4 * r > -n)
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


def _norm_moment(settings: Settings, feature: Feature, n: Any, order: Any) -> Value:
    return _mean(settings, _norm_powers(feature, inputs.whole("n", n), _real(order)), 8)


def _over_residual(settings: Settings, n: Any, d: Any, sigma: Any = None, *, of_z: bool) -> Value:
    """E[1/z] or E[y²/bᵀ(I − P)b], where P keeps the first d coordinates."""
    n, d, feature = int(_real(n)), int(_real(d)), Gaussian() if sigma is None else Mixture(sigma)
    inverse = _norm_powers(feature, n - d, -1)

    def draw(rng: Generator, count: int) -> np.ndarray:
        top = (_entries(rng, feature, (count, d if of_z else 1)) ** 2).sum(axis=1)
        return of_z + top * inverse(rng, count)

    return _mean(settings, draw, 8 + d)


def _grown_norm(n: int, d: int, v2: float, y_sd: float) -> Callable[[Generator, int], np.ndarray]:
    """Draws of ‖([A, b]ᵀ)⁺[x; y]‖² for Gaussian (b, y), given A = [I; 0] and x = (√v2, 0, ...)."""
    _finite_variance(n - d > 4)

    def draw(rng: Generator, count: int) -> np.ndarray:
        b, target = rng.standard_normal((count, n)), np.zeros((count, d + 1, 1))
        target[:, 0], target[:, d] = math.sqrt(v2), y_sd * rng.standard_normal((count, 1))
        gram = np.tile(np.eye(d + 1), (count, 1, 1))
        gram[:, d, :d] = gram[:, :d, d] = b[:, :d]
        gram[:, d, d] = (b * b).sum(axis=1)
        return (target * np.linalg.solve(gram, target)).sum(axis=(1, 2))

    return draw


def _step(settings: Settings, n: Any, d: Any, v2: Any) -> Value:
    n, d, v2 = int(_real(n)), int(_real(d)), _real(v2)
    grown = _grown_norm(n, d, v2, 1.0)
    return _mean(
        settings, lambda rng, k: grown(rng, k) / (d + 1) ** 2 - v2 / d**2, n + d * d, signed=True
    )


def _threshold(settings: Settings, n: Any, d: Any) -> Value:
    """The normalised risk at which the mean step, which is affine in ‖v‖², is zero."""
    n, d, finer = int(_real(n)), int(_real(d)), replace(settings, rtol=settings.rtol / 2)
    grown = _grown_norm(n, d, 1.0, 0.0)
    constant = _mean(finer, _grown_norm(n, d, 0.0, 1.0), n + d * d)
    slope = _mean(finer, lambda rng, k: (d + 1) ** 2 - d * d * grown(rng, k), n + d * d, stream=1)
    return constant / slope


def _wide(n: Any, d: Any, room: int, statistic: Callable[..., np.ndarray]) -> tuple[Any, int]:
    """Draws of statistic(rng, A, G) for n×d standard Gaussian A, and their size."""
    n, d = int(_real(n)), int(_real(d))
    _finite_variance(d - n >= room)

    def draw(rng: Generator, count: int) -> np.ndarray:
        a = rng.standard_normal((count, n, d))
        return statistic(rng, a, np.linalg.inv(a @ a.transpose(0, 2, 1)))

    return draw, n * d


def _trace(settings: Settings, n: Any, d: Any, power: int) -> Value:
    def trace(rng: Generator, a: np.ndarray, g: np.ndarray) -> np.ndarray:
        return np.trace(np.linalg.matrix_power(g, power), axis1=1, axis2=2)

    return _mean(settings, *_wide(n, d, 4 * power, trace))


def _signal_threshold(settings: Settings, n: Any, d: Any, noise_sd: Any, sharp: bool) -> Value:
    """η·√(E‖(AᵀA)⁺x‖²/(E‖v‖² + 1)); if `sharp`, the ρ at which a very narrow feature is neutral."""

    def part(rng: Generator, a: np.ndarray, g: np.ndarray, top: bool) -> np.ndarray:
        v = g @ (a @ rng.standard_normal((len(a), a.shape[2], 1)))
        if not sharp:
            return (v * (g @ v if top else v)).sum(axis=(1, 2)) + (not top)
        b, y, sigma = rng.standard_normal(v.shape), rng.standard_normal(len(a)), 1e-4
        surprise = y - (b * v).sum(axis=(1, 2))
        moved = v + sigma**2 * (g @ b) * surprise[:, None, None]
        return (v * v - moved * moved).sum(axis=(1, 2)) / sigma**2 if top else surprise**2

    top, bottom = (
        _mean(settings, *_wide(n, d, 8, partial(part, top=bool(i))), stream=i) for i in (1, 0)
    )
    return (top / bottom).sqrt() * noise_sd


def _risk(
    settings: Settings,
    design: Design,
    d: Any = None,
    part: Callable[[Problem], Problem] = lambda problem: problem,
    **model: Any,
) -> Value:
    reduce = design.n > _REDUCE_ABOVE
    return by_simulation(design, d, Model.read(design, **model), settings, part, reduce=reduce)


def _isotropic(settings: Settings, n: Any, d: Any = 1, **model: Any) -> Value:
    width = inputs.whole("d", d, 1, 10**6)
    return _risk(settings, Design(n, [Gaussian()] * width), **model)


@dataclass(frozen=True)
class Twin:
    """The prediction stands in `relation` to what `simulate` estimates."""

    simulate: Callable[..., Value]
    relation: str = "=="


APPROXIMATION = "≈"
TWINS: dict[Callable[..., Value], Twin] = {
    analytic.chi2_moment: Twin(_chi2_moment),
    analytic.inverse_chi2_mean: Twin(_chi2_moment),
    analytic.f_moment: Twin(_f_moment),
    analytic.f_mean: Twin(_f_moment),
    analytic.chi2_tail: Twin(partial(_chi2_tail, sign=1)),
    analytic.chi2_cdf: Twin(partial(_chi2_tail, sign=-1)),
    analytic.mixture_pdf: Twin(_pdf),
    analytic.mixture_cdf: Twin(_cdf),
    analytic.mixture_quantile: Twin(_quantile),
    analytic.mixture_map: Twin(_map),
    analytic.mixture_moment: Twin(_entry_moment),
    analytic.norm_moment: Twin(_norm_moment),
    analytic.base_case: Twin(_isotropic),
    analytic.isotropic_risk: Twin(_isotropic),
    analytic.theorem4_step: Twin(_step),
    analytic.theorem4_bound: Twin(_step, ">="),
    analytic.sharp_descent_threshold: Twin(_threshold),
    analytic.descent_threshold: Twin(_threshold, ">="),
    analytic.inverse_z_mean: Twin(partial(_over_residual, of_z=True)),
    analytic.inverse_z_bound: Twin(partial(_over_residual, of_z=True), ">="),
    analytic.residual_ratio_mean: Twin(partial(_over_residual, of_z=False)),
    analytic.residual_ratio_bound: Twin(partial(_over_residual, of_z=False), ">="),
    analytic.theorem6_bound: Twin(partial(_over_residual, d=0, of_z=False), "<="),
    analytic.trace_g_mean: Twin(partial(_trace, power=1)),
    analytic.trace_g2_mean: Twin(partial(_trace, power=2)),
    analytic.signal_threshold: Twin(_signal_threshold),
    analytic.risk: Twin(_risk),
    analytic.bias: Twin(partial(_risk, part=Problem.bias_only)),
    analytic.variance: Twin(partial(_risk, part=Problem.variance_only)),
    analytic.risk_bounds: Twin(_risk),
    analytic.asymptotic_risk: Twin(_risk, APPROXIMATION),
}
