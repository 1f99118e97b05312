"""Quantiles, finite mixtures, SciPy's laws and a user's rows."""

import itertools
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq, fmpq_mat
from scipy import stats

import analytic
import montecarlo
from analytic import Design, Gaussian, GaussianMixture, Value

from .. import designs, penalties
from ..judging import agrees, has_digits, holds, overlap, require
from ..request import Request
from .registry import family


def _settings(request: Request) -> dict[str, Any]:
    return {"rtol": 0.05, "seed": request.rng.randrange(10**6), "max_draws": 50_000}


def _level(request: Request) -> float:
    tail = 0.5 / request.whole(1, 3 if request.quick else 100)
    return request.pick(tail, 1 - tail)


def _components(request: Request) -> tuple[list[Fraction], ...]:
    count, depth = request.size(2, 4, 30), request.size(1, 30, 3000)
    weights = [Fraction(request.decimal(-request.whole(1, 12), 0)) for _ in range(count)]
    means = [Fraction(request.pick("0", request.signed(request.scale(3, 30)))) for _ in weights]
    sigmas = [Fraction(request.decimal(-depth, 1)) for _ in weights]
    return [weight / sum(weights) for weight in weights], means, sigmas


def _ball(x: Fraction) -> arb:
    return arb(x.numerator) / x.denominator


@family(8, "the sum over its components, in plain Arb")
def finite_mixture_law(request: Request) -> None:
    parts, digits = _components(request), request.size(1, 40, 300)
    law, (_, mean, sigma) = GaussianMixture(*parts), request.pick(*zip(*parts, strict=True))
    x = mean + sigma * Fraction(request.signed(request.decimal(-2, 2)))
    with ctx.workprec(8 * digits + 200):
        rows = [(_ball(w), _ball((x - m) / s), _ball(s)) for w, m, s in zip(*parts, strict=True)]
        pdf = sum(w * (-z * z / 2).exp() / s for w, z, s in rows) / (2 * arb.pi()).sqrt()
        cdf = sum(w * (-z / arb(2).sqrt()).erfc() / 2 for w, z, _ in rows)
    holds(request.ask(analytic.mixture_pdf, law, x, digits=digits), pdf)
    holds(request.ask(analytic.mixture_cdf, law, x, digits=digits), cdf)


@family(8, "more digits, and the bounds")
def finite_mixture_risk(request: Request) -> None:
    law, d = GaussianMixture(*_components(request)), request.size(1, 8, 300)
    n = request.pick(d + 1 + request.size(1, 40, 10**5), request.rng.randint(1, max(1, d - 2)))
    design, digits = Design(n, [Gaussian()] * (d - 1) + [law]), request.size(1, 20, 100)
    model = designs.model(request, design, 30)
    value = request.ask(analytic.risk, design, **model, digits=digits)
    has_digits(value, digits, request.ask(analytic.risk, design, **model, digits=digits + 9))
    overlap(value, request.ask(analytic.risk_bounds, design, **model))


@family(8, "the quantile of χ²")
def quantile_of_chi2(request: Request) -> None:
    size, law, p = request.size(1, 30, 3000), Gaussian(request.scale(30, 60)), _level(request)
    design = request.pick(Design(size, [law]), Design(1, [law] * size))
    estimate = request.ask(montecarlo.risk_quantile, design, p=p, **_settings(request))
    agrees(request, estimate, Value(1 / stats.chi2.isf(p, size)))


@family(8, "the features reversed")
def quantile_reversed(request: Request) -> None:
    design = request.pick(
        lambda: designs.mixed(request, 40, 30), lambda: designs.scales(request, 30, 60, 30)
    )()
    model, p = designs.model(request, design, 30), _level(request)
    estimate = request.ask(montecarlo.risk_quantile, design, p=p, **model, **_settings(request))
    if "beta" in model:
        model["beta"] = model["beta"][::-1]
    design = Design(design.n, design.features[::-1])
    other = request.ask(montecarlo.risk_quantile, design, p=p, **model, **_settings(request))
    overlap(estimate, other)  # on a jump of the law, the miss is not normal


@family(8, "the formula for Gaussians")
def scipy_normal(request: Request) -> None:
    design = penalties.gaussians(request)
    model = penalties.model(request, design)
    laws = [stats.norm(scale=float(x) ** 0.5) for x in penalties.variances(design)]
    estimate = request.ask(montecarlo.risk, Design(design.n, laws), **model, **_settings(request))
    agrees(request, estimate, request.ask(analytic.risk, design, **model, digits=5))


def _inverse(gram: fmpq_mat) -> fmpq_mat:
    """The pseudoinverse of a symmetric matrix, by a basis B of its range: B(BᵀGB)⁻¹Bᵀ."""
    echelon, rank = gram.rref()
    if not rank:
        return gram
    basis = fmpq_mat(echelon.tolist()[:rank])
    return basis.transpose() * (basis * gram * basis.transpose()).inv() * basis


def _all_losses(rows: list[list[int]], n: int, ridge: fmpq) -> list[Fraction]:
    """V for each training set, in rationals."""
    data, losses, d = fmpq_mat(rows), [], len(rows[0])
    penalty = fmpq_mat(d, d, [ridge * (i == j) for i in range(d) for j in range(d)])
    for chosen in map(fmpq_mat, map(list, itertools.product(rows, repeat=n))):
        gains = data * _inverse(chosen.transpose() * chosen + penalty) * chosen.transpose()
        losses.append(Fraction(str(sum(x * x for x in gains.entries()) / len(rows))))
    return sorted(losses)


@family(8, "every training set, in rationals")
def few_rows(request: Request) -> None:
    count, n, reach = request.whole(2, 4), request.whole(1, 4), 2 if request.quick else 14
    units = [10 ** (request.whole(1, reach) - 1) for _ in range(request.whole(1, 5))]
    rows = [[unit * request.rng.randint(-2, 2) for unit in units] for _ in range(count)]
    rows[0][0], ridge = 1, request.pick(0, request.pick(*units) ** 2)
    design, losses = Design.from_data(n, rows), _all_losses(rows, n, fmpq(ridge))
    known = np.array(losses, dtype=float)
    for loss in np.unique(request.ask(montecarlo.losses, design, draws=300, ridge=ridge)):
        require(abs(known - loss).min() <= 1e-6 * loss, f"no training set has the loss {loss}")
    p = round(_level(request), 3)
    found = request.ask(montecarlo.risk_quantile, design, p=p, ridge=ridge, **_settings(request))
    ends = [losses[int(p * len(losses) + side)] for side in (-1e-9, 1e-9)]
    overlap(found, Value.between(*ends))
    if ridge:
        mean = request.ask(montecarlo.risk, design, ridge=ridge, **_settings(request))
        agrees(request, mean, Value(sum(losses) / len(losses)))
