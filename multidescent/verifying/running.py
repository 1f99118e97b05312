"""Running claims over their grids."""

from __future__ import annotations

from collections.abc import Mapping
from statistics import NormalDist
from typing import Any

from analytic import InputError
from analytic.exact import inputs
from analytic.values import STANDARD_ERRORS
from montecarlo.engine import read_seed

from ..grids import Point, grids
from .claim import SUPPLIED, Claim
from .judging import Judge
from .proving import general_proof
from .report import Report


def _claims(subject: Any) -> dict[str, Claim]:
    from .. import catalogue

    if subject is None:
        return dict(catalogue.claims())
    found: dict[str, Claim] = {}
    for item in subject if inputs.is_listing(subject) else [subject]:
        claim = catalogue.lookup(item) if isinstance(item, str) else item
        claim = claim if isinstance(claim, Claim) else Claim(claim)
        if found.setdefault(claim.name, claim) is not claim:
            raise InputError(
                f"two claims are named {claim.name!r}; name them with md.Claim(..., name=)"
            )
    if not found:
        raise InputError("verify needs at least one claim; got none")
    return found


def _points(claim: Claim, given: Mapping[str, list[Any]]) -> list[Point]:
    own = {k: v for k, v in given.items() if claim._function.takes_any or k in claim.parameters}
    values = grids.axes(claim.grid, {}) | own
    needed = (name for f in (claim._function, *claim._tests.values()) for name in f.needed)
    if lacking := [name for name in dict.fromkeys(needed) if name not in (*values, *SUPPLIED)]:
        raise InputError(f"{claim.name} needs values for {', '.join(lacking)}")
    return grids.points(values)


def _allowance(rows: int) -> float:
    """Standard errors at which chance upsets all the rows as rarely as four upset one."""
    return -NormalDist().inv_cdf(NormalDist().cdf(-STANDARD_ERRORS) / rows)


def verify(
    claim: Any = None,
    /,
    *,
    grid: Mapping[str, Any] | None = None,
    digits: int | None = None,
    seed: int = 0,
    executor: Any = None,
    check_hypotheses: bool = True,
    **parameters: Any,
) -> Report:
    """Judge a claim at every combination of the listed parameters; others keep their default grid.

    `claim` is a name from `md.claims()`, a Claim, a SymPy relation, a function that returns the
    sides of left <= right, or a list of these. By default it is the whole catalogue.
    """
    claims, given = _claims(claim), grids.axes(grid, parameters)
    known = {name for each in claims.values() for name in each.parameters}
    for name in given:
        if name not in known and not any(each._function.takes_any for each in claims.values()):
            raise grids.unknown_name("parameter", name, known)
    checked = inputs.flag("check_hypotheses", check_hypotheses)
    judge, jobs = Judge(inputs.digit_count(digits), read_seed(seed), checked), []
    for each in claims.values():
        points = _points(each, given)
        errors = _allowance(len(points))
        jobs += [(each, point, index, errors) for index, point in enumerate(points)]
    rows = tuple(grids.run(judge, jobs, executor, "verifying"))
    proofs = {name: proof for name, each in claims.items() if (proof := general_proof(each))}
    return Report(rows, claims, proofs, judge.seed)
