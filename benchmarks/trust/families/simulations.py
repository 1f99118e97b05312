"""Simulation against a formula, or where there is none against bounds and a second simulation."""

from typing import Any

import analytic
import montecarlo
from analytic import Design, Value

from .. import designs, penalties
from ..designs import SIMULATED
from ..judging import agrees
from ..request import Request
from .registry import family


def simulate(request: Request, design: Design, model: dict[str, Any]) -> Value:
    rtol = 0.03 if request.quick else request.pick(0.03, 0.03, 0.01)
    seed = request.rng.randrange(10**6)
    return request.ask(montecarlo.risk, design, **model, rtol=rtol, seed=seed, max_draws=200_000)


def _against_formula(request: Request, design: Design) -> None:
    model = designs.model(request, design, SIMULATED)
    estimate = simulate(request, design, model)
    agrees(request, estimate, request.ask(analytic.risk, design, **model, digits=5))


@family(20, "the formula")
def simulated_scales(request: Request) -> None:
    design = designs.scales(request, 6 if request.quick else 44, 2 * SIMULATED, 1000)
    _against_formula(request, design)


@family(30, "the formula")
def simulated_mixtures(request: Request) -> None:
    if request.chance(0.05) and not request.quick:
        return _against_formula(request, designs.two_mixtures(request, 1000))
    design = request.pick(
        lambda: designs.one_mixture(request, SIMULATED, 300, 10_000),
        lambda: designs.one_feature(request, SIMULATED, 1000),
        lambda: designs.one_sample(request, SIMULATED, 1000),
    )()
    _against_formula(request, design)


@family(8, "bounds, and the features reversed")
def simulated_without_formula(request: Request) -> None:
    design = designs.mixed(request, SIMULATED, 300)
    model = designs.model(request, design, SIMULATED)
    estimate = simulate(request, design, model)
    agrees(request, estimate, request.ask(analytic.risk_bounds, design, **model))
    if "beta" in model:
        model["beta"] = model["beta"][::-1]
    agrees(request, estimate, simulate(request, Design(design.n, design.features[::-1]), model))


@family(10, "the formula")
def simulated_ridge(request: Request) -> None:
    design = request.pick(
        lambda: penalties.gaussians(request), lambda: penalties.single_integral(request, 30)
    )()
    model = penalties.model(request, design)
    estimate = simulate(request, design, model)
    agrees(request, estimate, request.ask(analytic.risk, design, **model, digits=5))


@family(5, "bounds")
def simulated_ridge_mixtures(request: Request) -> None:
    design = designs.mixed(request, 30, 100)
    model = penalties.model(request, design)
    estimate = simulate(request, design, model)
    agrees(request, estimate, request.ask(analytic.risk_bounds, design, **model))
