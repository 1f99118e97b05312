"""A formula at two precisions, and against an identity or plain Arb where there is one."""

from collections.abc import Callable
from decimal import Context, Decimal
from typing import Any

from flint import arb, ctx

import analytic
from analytic import Design, Gaussian, Value

from .. import designs
from ..designs import MAX_FEATURES, MAX_SAMPLES
from ..judging import ball, has_digits, holds, point, require
from ..request import MAX_EXPONENT, Request
from .registry import family


def twice(
    request: Request,
    digits: tuple[int, int],
    function: Callable[..., Value],
    *arguments: Any,
    **keywords: Any,
) -> Value:
    """The finer of two answers, given the usual and the largest `digits`."""
    usual, limit = digits
    fewer = request.size(1, usual, limit - 1)
    more = min(limit, fewer + request.rng.randint(3, 12))
    rough, fine = (request.ask(function, *arguments, **keywords, digits=k) for k in (fewer, more))
    has_digits(rough, fewer, fine)
    has_digits(fine, more, rough)
    return fine


def _order(request: Request, highest: int) -> str:
    size = request.size(0, 8, highest - 1)
    return request.signed(f"{size}{request.pick('', '.5', f'.{request.rng.randint(1, 999):03}')}")


def _shifted(number: str, by: str | int) -> str:
    """The sum, exact up to 2,000 digits."""
    return str(Context(2000, Emin=-(10**8), Emax=10**8).add(Decimal(number), Decimal(by)))


def _df(request: Request) -> str:
    return request.pick(str(request.size(1, 300, 10**12)), request.scale(4, 1000))


@family(60, "two precisions, and a recurrence")
def chi2_moments(request: Request) -> None:
    df, order = _df(request), _order(request, 20_000)
    nc = request.pick(request.scale(), request.scale(3), df, "0")
    found = twice(request, (60, 10_000), analytic.chi2_moment, df, order, nc)
    require(found.is_infinite == (Decimal(df) <= -2 * Decimal(order)), f"{found} at {order}")
    if not found.is_infinite:  # E_k[X^r] = k·E_{k+2}[X^(r−1)] + λ·E_{k+4}[X^(r−1)]
        first, second = (
            request.ask(analytic.chi2_moment, _shifted(df, k), _shifted(order, -1), nc)
            for k in (2, 4)
        )
        with ctx.workprec(200):
            holds(found, arb(df) * ball(first) + arb(nc) * ball(second))


@family(25, "two precisions")
def f_moments(request: Request) -> None:
    nc, nc2 = (request.pick(request.scale(), request.scale(3), 0) for _ in range(2))
    arguments = _df(request), _df(request), _order(request, 20_000), nc
    twice(request, (60, 10_000), analytic.f_moment, *arguments, nc2=nc2)


@family(60, "two precisions, and Arb's erfc and Γ")
def tails(request: Request) -> None:
    df, nc = request.pick("1", _df(request), _df(request)), request.pick(request.scale(12), "0")
    mean, x = Decimal(_shifted(df, nc)), request.scale(12)
    if request.chance(0.6) and abs(mean.adjusted()) < 1000:  # where the methods meet
        x = _shifted(str(mean), f"{mean.sqrt() * Decimal(request.signed(request.scale(2, 3))):.3e}")
    upper = request.chance(0.5)
    function = analytic.chi2_tail if upper else analytic.chi2_cdf
    found = twice(request, (40, 1000), function, df, x, nc)
    with ctx.workprec(600):
        if df == "1" and arb(x) > 0:
            a, b = (arb(x) / 2).sqrt(), (arb(nc) / 2).sqrt()
            near, far = (a - b if upper else b - a).erfc(), (a + b).erfc()
            holds(found, (near + far if upper else near - far) / 2)
        elif nc == "0" and arb(x) > 0 and arb(df) < 10**4:
            gamma = arb.gamma_upper if upper else arb.gamma_lower
            holds(found, gamma(arb(x) / 2, arb(df) / 2, regularized=1))


@family(60, "two precisions, and Arb's erfc")
def mixture_laws(request: Request) -> None:
    sigma, mu = request.scale(), request.pick("1", request.scale())
    law = analytic.Mixture(sigma, mu=mu)

    def cdf(x: arb) -> arb:
        return sum(((k * arb(mu) - x) / arb(sigma) / arb(2).sqrt()).erfc() for k in (-1, 0, 1)) / 6

    x = request.signed(request.pick(request.scale(), request.scale(1), _shifted(mu, sigma)))
    tiny = request.decimal(-request.size(1, 40, MAX_EXPONENT), 0)
    p = request.pick(tiny, _shifted("-" + tiny, 1), _shifted("0.5", request.decimal(-40, -1)))
    function = request.pick(
        analytic.mixture_pdf, analytic.mixture_cdf, analytic.mixture_quantile, analytic.mixture_map
    )
    inverse = function in (analytic.mixture_quantile, analytic.mixture_map)
    argument = p if function is analytic.mixture_quantile else x
    found = twice(request, (40, 1000 if inverse else 10_000), function, law, argument)
    with ctx.workprec(600):
        if function is analytic.mixture_cdf:
            holds(found, cdf(arb(x)))
        elif inverse:
            share = arb(p) if argument is p else (-arb(x) / arb(2).sqrt()).erfc() / 2
            outside = cdf(point(found.lower)) > share or cdf(point(found.upper)) < share
            require(not outside, f"the distribution function at {found} is not {share.str(20)}")


@family(40, "two precisions")
def norm_moments(request: Request) -> None:
    law = request.pick(
        designs.mixture(request), designs.mixture(request), Gaussian(request.scale())
    )
    order = request.pick("-1", _order(request, 100), "-" + _order(request, 20_000).lstrip("-"))
    n = request.size(1, 300, MAX_SAMPLES)
    twice(request, (40, 10_000), analytic.norm_moment, law, n, order)


def _risk(request: Request, design: Design, digits: tuple[int, int]) -> None:
    function = request.pick(analytic.risk, analytic.risk, analytic.bias, analytic.variance)
    twice(request, digits, function, design, **designs.model(request, design))


@family(40, "two precisions")
def certified_risks(request: Request) -> None:
    design = request.pick(
        lambda: designs.one_mixture(request, MAX_EXPONENT, MAX_FEATURES - 1, MAX_SAMPLES),
        lambda: designs.one_feature(request, MAX_EXPONENT, MAX_FEATURES),
        lambda: designs.one_sample(request, MAX_EXPONENT, MAX_FEATURES),
    )()
    _risk(request, design, (20, 10_000))


@family(15, "two precisions")
def spectra(request: Request) -> None:
    design = designs.scales(request, 2 if request.quick else 10, 1000, MAX_FEATURES)
    _risk(request, design, (3 if request.quick else 10, 300))


@family(15, "the certified formula")
def nudged_spectra(request: Request) -> None:
    """A change far below the digits asked for sends a certified design to the quadrature."""
    n = request.size(2, 8 if request.quick else 1000, MAX_FEATURES // 3)
    base = [Gaussian()] * (n + request.size(0, 8, MAX_FEATURES // 2))
    odd = Gaussian(request.scale(2 if request.quick else 10, 100))
    design = Design(n, [odd, Gaussian(), *base])
    model, digits = designs.model(request, design), request.size(1, 11, 40)
    nudged = Design(n, [odd, Gaussian(_shifted("1", "1e-80")), *base])
    found = request.ask(analytic.risk, nudged, **model, digits=digits)
    has_digits(found, digits, request.ask(analytic.risk, design, **model, digits=digits + 8))


@family(2, "two precisions")
def two_mixtures(request: Request) -> None:
    design = designs.two_mixtures(request, 100_000)
    # Fewer than 7 digits cost as much as 7, and give the same number.
    more = request.size(8, 8, 10)
    rough, fine = (request.ask(analytic.risk, design, digits=k) for k in (7, more))
    has_digits(rough, 7, fine)
    has_digits(fine, more, rough)
