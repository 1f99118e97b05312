"""Save against load."""

import tempfile
from pathlib import Path

import numpy as np

import multidescent as md
from analytic import CalculatorError, Design, Gaussian

from .. import designs, penalties
from ..judging import Wrong, require
from ..request import MAX_EXPONENT, Request
from .covariances import gram
from .registry import family


def _round_trip(thing: Design | md.Curve) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "saved.json"
        md.save(thing, path)
        try:
            loaded = md.load(path)
        except CalculatorError as error:
            raise Wrong(f"what save wrote does not load: {error}") from None
    require(loaded == thing, "what is loaded differs from what was saved")


def _covariance(request: Request) -> Design:
    d = request.size(2, 12, 300)
    rank: int | None = request.pick(d, request.rng.randint(1, d))
    matrix = gram(request, d, rank or d, request.whole(0, 6))
    if request.chance(0.3):  # a smooth kernel, whose eigenvalues fall to round-off
        lags = np.subtract.outer(range(d), range(d)) / request.rng.uniform(0.5, 3)
        matrix, rank = np.exp(-(lags**2) / 2), None
    matrix = matrix.astype(request.pick("f4", "f8"))
    if request.chance(0.3):
        matrix[0, 1] = np.nextafter(matrix[0, 1], matrix.dtype.type(0))
    return request.ask(Design.from_covariance, request.whole(1, 100), matrix, rank=rank)


@family(30, "load")
def saved_designs(request: Request) -> None:
    if request.chance(0.5):
        return _round_trip(_covariance(request))
    features = []
    for _ in range(request.size(1, 6, 1000)):
        ratio = f"{request.whole(1, 10**30)}/{request.whole(1, 10**30)}"
        laws = Gaussian(request.scale()), Gaussian.from_variance(ratio), Gaussian(0)
        features += [request.pick(designs.mixture(request), *laws)] * request.size(1, 5, 1000)
    _round_trip(request.ask(Design, request.whole(1, designs.MAX_SAMPLES), features))


@family(15, "load")
def saved_curves(request: Request) -> None:
    method = request.pick("formula", "bounds", "estimate")
    limit = designs.SIMULATED if method == "estimate" else MAX_EXPONENT
    design = request.pick(
        lambda: designs.one_mixture(request, limit, 5000, 10_000),
        lambda: designs.one_feature(request, limit, 5000),
        lambda: designs.scales(request, 2, 50, 100),
    )()
    options = {"rtol": 0.05, "max_draws": 2000} if method == "estimate" else {}
    sizes = range(max(1, len(design) - request.size(0, 2, 4999)), len(design) + 1)
    model = designs.model(request, design, limit)
    _round_trip(request.ask(md.curve, design, sizes, method=method, **model, **options))


@family(5, "load")
def saved_ridge_curves(request: Request) -> None:
    design = request.pick(penalties.gaussians, penalties.single_integral)(request)
    model = penalties.model(request, design, ridge=False)
    ridges = sorted({penalties.penalty(request, design) for _ in range(request.size(1, 2, 50))})
    method = request.pick("formula", "bounds")
    _round_trip(request.ask(md.ridge_curve, design, ridges, method=method, **model))
