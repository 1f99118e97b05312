"""Risks and curves by the best method that applies."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from analytic import Design, InputError, LimitError, NoFormulaError, UndecidedError, Value
from analytic.exact import Number, inputs
from analytic.model import Feature, Model, Problem, read_size
from analytic.risks import bounds, dispatcher, steps
from analytic.values import accuracy
from montecarlo.engine import CLEAR, Settings, progress
from montecarlo.estimator import by_simulation, simulate

from .curves import Curve, sign

METHODS = ("auto", "formula", "estimate", "bounds")
MAX_SIZES = 5000


@dataclass(frozen=True)
class Request:
    """Everything but the design and the size."""

    model: Model
    method: str
    digits: int | None
    settings: Settings

    @classmethod
    def read(cls, model: Model, method: str, digits: int | None, *simulation: Any) -> Request:
        if method not in METHODS:
            raise InputError(f"method must be one of {METHODS}; got {inputs.brief(method)}")
        count = None if digits is None else inputs.digit_count(digits)
        return cls(model, method, count, Settings.read(*simulation))

    @property
    def simulation(self) -> Settings:
        """The settings, tightened to the digits that were asked for."""
        if self.digits is None:
            return self.settings
        if self.digits > 4:
            raise LimitError(
                f"no formula gives {self.digits} digits here, and simulation gives at most 4; "
                "leave digits out"
            )
        return replace(self.settings, rtol=min(self.settings.rtol, 0.99 * 10.0**-self.digits))

    def formula(self, design: Design, d: int) -> Value | None:
        if self.method in ("estimate", "bounds"):
            return None
        try:
            return dispatcher.by_formula(design, d, self.model, self.digits)
        except (NoFormulaError, LimitError):
            if self.method == "formula":
                raise
            return None

    def last_resort(self, design: Design, d: int, refusal: LimitError | None) -> Value:
        if refusal and (self.method == "estimate" or self.digits is not None):
            raise refusal
        return bounds.by_bounds(design, d, self.model, self.digits)

    def delivered(self, estimate: Value) -> Value:
        return accuracy.deliver(estimate, self.digits, estimate.method)

    def one(self, design: Design, d: int) -> Value:
        if (value := self.formula(design, d)) is not None:
            return value
        if self.method == "bounds":
            return self.last_resort(design, d, None)
        try:
            return self.delivered(by_simulation(design, d, self.model, self.simulation))
        except LimitError as refusal:
            return self.last_resort(design, d, refusal)


def _difference(before: Value, after: Value) -> Value | None:
    if before.is_infinite and after.is_infinite:
        return None
    if after.is_infinite or before.is_infinite:  # the other is finite, even if its bounds are not
        return (after if after.is_infinite else -before)._labelled("difference")
    try:
        return (after - before)._labelled(f"difference of {after.kind} and {before.kind}")
    except UndecidedError:
        return None


def _clearest(candidates: Iterable[Value | None]) -> Value | None:
    known = [step for step in candidates if step is not None]
    return min(known, key=lambda s: (sign(s) is None, not s.is_proved, s.error), default=None)


def _step(
    request: Request, design: Design, d: int, values: dict[int, Value], drawn: Value | None
) -> Value | None:
    before, after = values[d], values[d + 1]
    direct = _difference(before, after)
    if before.is_infinite or after.is_infinite or (direct is not None and direct.kind == "exact"):
        return direct
    pair = [Problem.of(design.n, design.features, size, request.model) for size in (d, d + 1)]
    linked = steps.linked_step(pair[0], pair[1], before)
    step = _clearest([linked, direct, drawn])
    if (step is None or sign(step) is None) and "bounded" in (before.kind, after.kind):
        limits = [bounds.best(problem) for problem in pair]
        step, limit = _difference(*limits), steps.bounded_step(*pair)
        if step is not None and limit is not None and limit.upper < step.upper:
            step = Value.between(step.lower, limit)
    return step


def _sharpened(request: Request, design: Design, d: int, step: Value) -> Value:
    """Try again at an unclear step whose ends did not share their draws or lack digits."""
    for level in (1, 2):
        if sign(step, CLEAR) is not None or step.kind == "bounded" or request.settings.rough:
            break
        if step.kind == "estimated":
            finer = replace(
                request, settings=replace(request.settings, rtol=request.settings.rtol / 3**level)
            )
        else:
            finer = replace(request, method="formula", digits=(request.digits or 0) + 40 * level)
        with contextlib.suppress(LimitError, NoFormulaError):
            values = {size: finer.one(design, size) for size in (d, d + 1)}
            again = _clearest([step, _step(finer, design, d, values, None)])
            step = step if again is None else again
    return step


def build_curve(request: Request, design: Design, sizes: Sequence[int]) -> Curve:
    values, drawn = {}, {}
    for d in progress.track(sizes, "curve"):
        if len(sizes) == 1 or request.method == "bounds":
            values[d] = request.one(design, d)
        elif (value := request.formula(design, d)) is not None:
            values[d] = value
    if missing := {d for d in sizes if d not in values}:
        # A neighbour with a formula is drawn too, so that the step to it shares its draws.
        wanted = missing | {
            d for d in values if missing & {d - 1, d + 1} and not values[d].is_infinite
        }
        problems = {d: Problem.of(design.n, design.features, d, request.model) for d in wanted}
        found = simulate(design.features, request.model, problems, request.simulation)
        drawn = found.steps
        for d in missing:
            if d in found.values:
                values[d] = request.delivered(found.values[d])
            else:
                values[d] = request.last_resort(design, d, found.refusals[d])
    known = {}
    for d in sizes:
        if (
            d + 1 in values
            and (step := _step(request, design, d, values, drawn.get(d))) is not None
        ):
            known[d] = step if d in drawn else _sharpened(request, design, d, step)
    ordered = {d: values[d] for d in sizes}
    return Curve(design, request.model, ordered, known, request.method, request.settings.seed)


def _sizes(name: str, sizes: Any) -> list[int]:
    listed = inputs.listing(name, sizes, MAX_SIZES)
    if not listed:
        raise InputError(f"{name} must hold at least one size; got {inputs.brief(sizes)}")
    return sorted({inputs.whole(name, size) for size in listed})


def risk(
    design: Design,
    d: Number | None = None,
    *,
    noise_sd: Number = 1,
    signal_sd: Number = 0,
    beta: Iterable[Number] | None = None,
    omitted_signal: bool = False,
    normalized: bool = False,
    method: str = "auto",
    digits: int | None = None,
    rtol: float = 0.01,
    seed: int = 0,
    max_draws: int | None = None,
    executor: Any = None,
) -> Value:
    """The risk of any design. "auto" tries "formula", "estimate" and "bounds", in that order."""
    model = Model.read(design, noise_sd, signal_sd, beta, omitted_signal, normalized)
    request = Request.read(model, method, digits, rtol, seed, max_draws, executor)
    with progress.shown():
        return request.one(design, read_size(design, d))


def curve(
    design: Design,
    d: Iterable[int] | int | None = None,
    *,
    noise_sd: Number = 1,
    signal_sd: Number = 0,
    beta: Iterable[Number] | None = None,
    omitted_signal: bool = False,
    normalized: bool = False,
    method: str = "auto",
    digits: int | None = None,
    rtol: float = 0.01,
    seed: int = 0,
    max_draws: int | None = None,
    executor: Any = None,
) -> Curve:
    """`risk` at the sizes `d`: a range or a list, or one number for 1 to d; by default all.

    Simulated sizes share their draws, and drawing goes on, within a budget, until each step's sign
    is clear.
    """
    model = Model.read(design, noise_sd, signal_sd, beta, omitted_signal, normalized)
    request = Request.read(model, method, digits, rtol, seed, max_draws, executor)
    sizes = _sizes("d", d if inputs.is_listing(d) else range(1, read_size(design, d) + 1))
    for size in (sizes[0], sizes[-1]):
        read_size(design, size)
    with progress.shown():
        return build_curve(request, design, sizes)


def sample_curve(
    features: Design | Iterable[Feature],
    n: Iterable[int],
    *,
    noise_sd: Number = 1,
    signal_sd: Number = 0,
    beta: Iterable[Number] | None = None,
    normalized: bool = False,
    method: str = "auto",
    digits: int | None = None,
    rtol: float = 0.01,
    seed: int = 0,
    max_draws: int | None = None,
    executor: Any = None,
) -> Curve:
    """`risk` of fixed features at each sample size in `n`, which shows sample-wise descent."""
    sizes = _sizes("n", n)
    design = features if isinstance(features, Design) else Design(sizes[-1], features)
    model = Model.read(design, noise_sd, signal_sd, beta, False, normalized)
    request = Request.read(model, method, digits, rtol, seed, max_draws, executor)
    with progress.shown():
        values = {
            k: request.one(design.with_n(k), len(design)) for k in progress.track(sizes, "curve")
        }
    differences = {k: _difference(values[k], values[k + 1]) for k in sizes if k + 1 in values}
    known = {k: step for k, step in differences.items() if step is not None}
    return Curve(design, model, values, known, method, request.settings.seed, "n")
