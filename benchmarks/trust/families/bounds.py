"""Proved bounds against the formulas that are not proved: elsewhere they are the formula."""

import analytic
import multidescent as md
from analytic import Design, Gaussian

from .. import designs, penalties
from ..judging import overlap
from ..request import Request
from .registry import family


@family(25, "the formula")
def risk_bounds(request: Request) -> None:
    if request.chance(0.05) and not request.quick:
        design = designs.two_mixtures(request, 100_000)
    else:
        design = designs.scales(request, 3 if request.quick else 12, 1000, designs.MAX_FEATURES)
    model = designs.model(request, design)
    limits = request.ask(analytic.risk_bounds, design, **model)
    overlap(limits, request.ask(analytic.risk, design, **model, digits=5))


@family(15, "the difference of two formulas")
def steps(request: Request) -> None:
    start = request.pick(
        lambda: designs.one_mixture(request, 1000, 1000, designs.MAX_SAMPLES),
        lambda: designs.scales(request, 3, 100, 1000),
    )()
    last = Gaussian(request.pick(request.scale(3, 100), request.scale(3, 100), 0))
    design, d = Design(start.n, [*start.features, last]), len(start)
    model = {**designs.model(request, design), "omitted_signal": request.chance(0.3)}
    method = request.pick("bounds", "formula")
    step = request.ask(md.curve, design, [d, d + 1], method=method, **model).step(d)
    before, after = (request.ask(analytic.risk, design, size, **model) for size in (d, d + 1))
    overlap(step, after - before)


@family(15, "the formula")
def ridge_bounds(request: Request) -> None:
    design = penalties.gaussians(request)
    model = penalties.model(request, design)
    limits = request.ask(analytic.risk_bounds, design, **model)
    overlap(limits, request.ask(analytic.risk, design, **model))
