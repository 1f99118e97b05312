"""The formulas with a penalty or a test covariance: two precisions, limits and identities."""

from fractions import Fraction
from typing import Any

import numpy as np

import analytic
from analytic import Design, Gaussian, Value

from .. import penalties
from ..judging import overlap
from ..request import Request
from .covariances import rotation
from .formulas import twice
from .registry import family

_TINY = Fraction(1, 10**24)


def _near(found: Value, limit: Value, share: Fraction) -> None:
    """`limit` is the risk of a problem that differs by at most this share."""
    ends = Value.between(limit.lower, limit.upper)
    overlap(found, ends * Value.between(1 - share, 1 + share))


def _padded(model: dict[str, Any], design: Design, count: int) -> dict[str, Any]:
    """For `count` more features, which have no signal and which the test point lacks."""
    tests = np.array(model.get("test_covariance", penalties.variances(design)), dtype=object)
    larger = np.zeros([size + count for size in tests.shape], dtype=object)
    larger[tuple(map(slice, tests.shape))] = tests
    name = "beta" if "beta" in model else "signal_sd"
    signal = model.get(name, 0)
    signal = signal if isinstance(signal, list) else [signal] * len(design)
    return {**model, "test_covariance": larger.tolist(), name: signal + [0] * count}


def _function(request: Request) -> Any:
    return request.pick(analytic.risk, analytic.risk, analytic.risk, analytic.training_error)


@family(10, "two precisions")
def ridge_spectra(request: Request) -> None:
    design = penalties.gaussians(request)
    model, digits = penalties.model(request, design), (1 if request.quick else 10, 40)
    twice(request, digits, _function(request), design, **model)


@family(10, "two precisions")
def certified_ridge(request: Request) -> None:
    design = penalties.single_integral(request)
    model, digits = penalties.model(request, design), (3 if request.quick else 20, 300)
    twice(request, digits, _function(request), design, **model)


@family(10, "the certified formula for d = 1")
def ridge_columns(request: Request) -> None:
    """A second feature, far fainter than the penalty, sends one column to the quadrature."""
    design = Design(request.size(2, 30, 1000), [Gaussian(request.scale(3, 100))])
    model, function = penalties.model(request, design, ridge=True), _function(request)
    faint = Gaussian.from_variance(model["ridge"] * _TINY / design.n)
    wider = Design(design.n, [*design.features, faint])
    found = request.ask(function, wider, **_padded(model, design, 1))
    _near(found, request.ask(function, design, **model), 100 * _TINY)


@family(10, "the formula without a penalty")
def vanishing_ridge(request: Request) -> None:
    design = penalties.gaussians(request, gap=4, fewest=1)
    model = {**penalties.model(request, design, ridge=False), "noise_sd": 1}
    ridge = min(*penalties.variances(design), Fraction(1)) * _TINY**2
    found = request.ask(analytic.risk, design, **model, ridge=ridge)
    _near(found, request.ask(analytic.risk, design, **model), Fraction(1, 10**15))


@family(5, "many weak features, unpenalised")
def ridge_as_features(request: Request) -> None:
    design = penalties.gaussians(request, fewest=1)
    model, count = penalties.model(request, design, ridge=True), 300 if request.quick else 5000
    if np.ndim(model.get("test_covariance")) == 2:
        del model["test_covariance"]
    found = request.ask(analytic.risk, design, **model)
    weak = [Gaussian.from_variance(model.pop("ridge") / count)] * count
    wider = Design(design.n, [*design.features, *weak])
    limit = request.ask(analytic.risk, wider, **_padded(model, design, count))
    _near(found, limit, Fraction(8 * (design.n + 2), count))


@family(10, "the signal and the test point exchanged")
def exchanged_biases(request: Request) -> None:
    """EΠ_jk² is symmetric, though the formula treats j and k differently."""
    design = penalties.gaussians(request, fewest=1)
    ridge, pair = penalties.penalty(request, design), [penalties.sizes(request, len(design))]
    pair.append(penalties.sizes(request, len(design)))
    first, second = (
        request.ask(analytic.bias, design, ridge=ridge, beta=u, test_covariance=[x * x for x in w])
        for u, w in (pair, pair[::-1])
    )
    overlap(first, second)


@family(10, "a diagonal test covariance")
def turned_tests(request: Request) -> None:
    """Turning features of equal variance among themselves changes no law."""
    counts = [request.whole(2, 2 if request.quick else 5) for _ in range(2)]
    levels = [Fraction(1), Fraction(request.scale(1 if request.quick else 10, 30))]
    d, q = sum(counts), np.zeros((sum(counts),) * 2, dtype=object)
    for block, count in zip((slice(counts[0]), slice(counts[0], d)), counts, strict=True):
        q[block, block] = rotation(request, [Fraction(1)] * count, graded=False)
    variances = [s for s, count in zip(levels, counts, strict=True) for _ in range(count)]
    design = Design.from_variances(request.whole(1, d + 3), variances)
    beta, tests = penalties.sizes(request, d), penalties.sizes(request, d)
    model = {"noise_sd": 0, "ridge": request.pick(0, *[penalties.penalty(request, design)] * 3)}
    turned = {"beta": list(q @ beta), "test_covariance": ((q * tests) @ q.T).tolist()}
    found = request.ask(analytic.risk, design, **model, **turned)
    overlap(found, request.ask(analytic.risk, design, **model, beta=beta, test_covariance=tests))


@family(5, "a faint feature in place of a zero")
def unfitted_features(request: Request) -> None:
    """A coefficient that the fit leaves at zero still meets the others in a full covariance."""
    d, n = request.whole(1, 2 if request.quick else 6), request.whole(1, 8)
    laws = [Gaussian(request.scale(1 if request.quick else 4, 10)) for _ in range(d)]
    ridge = penalties.penalty(request, Design(n, laws))
    tests = (np.array(penalties.full(request, d + 1)) + np.eye(d + 1, dtype=int)).tolist()
    beta = [request.pick(-2, -1, 1, 3) for _ in range(d + 1)]
    model = {"noise_sd": 0, "ridge": ridge, "beta": beta, "test_covariance": tests}
    found, limit = (
        request.ask(analytic.risk, Design(n, [*laws, Gaussian.from_variance(s)]), **model)
        for s in (0, ridge * _TINY)
    )
    _near(found, limit, Fraction(1, 10**15))


@family(10, "the bias, and the design transposed")
def training_errors(request: Request) -> None:
    """AᵀA and AAᵀ have the same eigenvalues, but for zeros."""
    design = penalties.gaussians(request, fewest=1)
    n, d, model = design.n, len(design), {"ridge": penalties.penalty(request, design)}
    if request.chance(0.6):  # λ²·tr G² = n − d + tr Π²
        bias = request.ask(analytic.bias, design, **model, signal_sd=1, test_covariance=[1] * d)
        return overlap(n * request.ask(analytic.training_error, design, **model), bias + (n - d))
    first, second = (
        rows * request.ask(analytic.training_error, each, **model, noise_sd=0, signal_sd=1)
        for rows, columns in ((n, d), (d, n))
        for each in [Design(rows, design.features[:1] * columns)]
    )
    overlap(first, second)
