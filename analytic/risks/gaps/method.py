"""Refining the grid until the enclosure has the digits."""

import math

from flint import arb

from ...errors import LimitError
from ...exact import balls
from ...model import Problem
from ...values import Value, accuracy
from . import minors, terms
from .integrals import Integrals
from .plan import CELL, Grid, Planner

NAME = "proved quadrature over a few variances"


def applies(problem: Problem) -> bool:
    finite = problem.d > problem.n + problem.needs_variance or bool(problem.ridge)
    diagonal = problem.cross is None or not problem.cross.any()
    gaussian = 0 < len(problem.gaussians) == len(problem.groups)
    return gaussian and problem.n > 1 and finite and diagonal and problem.is_tested


def enclose(problem: Problem, tiers: list[int], grid: Grid, bits: int) -> arb:
    """bias + noise·V, for any choice of the last three arguments."""
    with balls.precision(bits):
        parts, strong = terms.split(problem, tiers), [tier < terms.FAINT for tier in tiers]
        values, *slopes = Integrals(problem, strong, parts, grid).matrices(bits)
        totals = (
            minors.total(problem, strong, *(part, values, slope))
            for part, slope in zip(parts, slopes, strict=True)
        )
        return sum(totals, arb(0))


def certified(problem: Problem, digits: int | None) -> Value:
    count = digits or 2
    planner = Planner(problem)
    tiers, depth = planner.tiers(), count * math.log(10) + 9
    for _ in range(5):
        grid = planner.grid(depth)
        bits = 16 * math.ceil((depth / math.log(2) + 20 + math.log2(problem.d)) / 16)
        enclosure = enclose(problem, tiers, grid, bits)
        if enclosure.is_finite():
            result = accuracy.from_ball(enclosure, NAME, max(count, 15))
            if accuracy.has_digits(result, count):
                return result
        depth += 10
    raise LimitError("no")


def compute(problem: Problem, digits: int | None) -> Value:
    return certified(problem, digits or 10)
