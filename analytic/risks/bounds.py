"""The tightest proved bounds on a risk: a certified formula, or else inequalities."""

from dataclasses import replace
from typing import Unpack

from ..arguments import Arguments, takes_model
from ..exact import ZERO, Exact, Number, inputs
from ..model import Design, Model, Problem, read_size, rotation
from ..values import Value
from . import dispatcher, inequalities
from .inequalities import assemble, crude_variance, rise_bound

_DIGITS = 10


def _is_proved(problem: Problem) -> bool:
    method = dispatcher.method_for(problem)
    return method is not None and method.PROVED


def tightest_variance(problem: Problem) -> Value:
    """V by a certified formula, or else by bounds, helped by a formula for the wider features."""
    plain = Problem(problem.n, problem.variance_only().groups, model=problem.model)
    if _is_proved(plain):
        return dispatcher.solve(plain, None)
    bounds = crude_variance(plain)
    if problem.d > problem.n and plain.gaussians:
        usual = max(plain.gaussians, key=lambda group: group.count).feature.variance
        narrow = {group for group in plain.gaussians if group.feature.variance < usual}
        core = replace(plain, groups=tuple(group for group in plain.groups if group not in narrow))
        if narrow and core.d >= core.n + 6 and _is_proved(core):
            squares = sum((g.count * g.feature.variance**2 for g in narrow), ZERO)
            upper = dispatcher.solve(core, _DIGITS) + squares * rise_bound(
                core.groups, core.n, Exact(1)
            )
            return Value.between(bounds.lower, min(bounds.upper, upper.upper))
    return bounds


def tightest(problem: Problem, digits: int | None = None) -> Value:
    if dispatcher.settled(problem) is not None or _is_proved(problem):
        return dispatcher.solve(problem, digits)
    inequalities.SCOPE.require("the proved bounds", problem.laws, problem.model)
    return assemble(problem, tightest_variance(problem) if problem.needs_variance else None)


def by_bounds(design: Design, d: Number | None, model: Model, digits: int | None = None) -> Value:
    size, count = read_size(design, d), None if digits is None else inputs.digit_count(digits)
    rotated, _ = next(rotation.rotations(design, size, model, rotation.ROUGH_DIGITS, proved=True))
    result = rotated.widen(tightest(rotated.problem, count), proved=True)
    return result.labelled(result.method, count)


@takes_model()
def risk_bounds(
    design: Design,
    d: Number | None = None,
    *,
    digits: int | None = None,
    **arguments: Unpack[Arguments],
) -> Value:
    """A Value whose `.lower` and `.upper` are proved bounds on `risk`, for any design.

    It is the exact or certified risk, to `digits`, where a formula gives one; else it is bounded.
    """
    model = Model.read(design, **arguments)
    return by_bounds(design, d, model, digits)
