"""The public functions for one design at one size."""

from typing import Any, Unpack

from analytic import Design, Value
from analytic.arguments import Arguments, takes_model
from analytic.exact import Number
from analytic.model import OPTIMAL, Model, read_size
from montecarlo.engine import progress

from .request import Request
from .tuning import OptimalRidge, tune


@takes_model()
def risk(
    design: Design,
    d: Number | None = None,
    *,
    method: str = "auto",
    digits: int | None = None,
    rtol: float = 0.01,
    seed: int = 0,
    max_draws: int | None = None,
    executor: Any = None,
    **arguments: Unpack[Arguments],
) -> Value:
    """The risk of any design. "auto" tries "formula", "estimate" and "bounds", in that order.

    `ridge="optimal"` gives the risk at the best penalty, as `optimal_ridge` finds it.
    """
    model = Model.read(design, **arguments)
    request = Request.read(model, method, digits, rtol, seed, max_draws, executor)
    with progress.shown():
        if model.ridge == OPTIMAL:
            return tune(request, design, read_size(design, d)).risk
        return request.one(design, read_size(design, d))


@takes_model(without="ridge")
def optimal_ridge(
    design: Design,
    d: Number | None = None,
    *,
    method: str = "auto",
    digits: int | None = None,
    rtol: float = 0.01,
    seed: int = 0,
    max_draws: int | None = None,
    executor: Any = None,
    **arguments: Unpack[Arguments],
) -> OptimalRidge:
    """The penalty in [0, ∞] with the least risk, as `.ridge`, and that risk, as `.risk`.

    For β ~ N(0, ρ²I) with nothing omitted it is exactly η²/ρ², for any design. Elsewhere the whole
    axis is searched, which needs a formula for the risk. `digits` holds for both results.
    """
    model = Model.read(design, **arguments)
    request = Request.read(model, method, digits, rtol, seed, max_draws, executor)
    with progress.shown():
        return tune(request, design, read_size(design, d), for_penalty=True)
