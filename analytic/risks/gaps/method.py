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


def enclose(problem: Problem, strong: list[bool], grid: Grid, bits: int) -> arb:
    """bias + noise·V, for any choice of the last three arguments."""
    with balls.precision(bits):
        parts = terms.split(problem, strong)
        values, *slopes = Integrals(problem, strong, parts, grid).matrices(bits)
        totals = (
            minors.total(problem, strong, *(part, values, slope))
            for part, slope in zip(parts, slopes, strict=True)
        )
        return sum(totals, arb(0))


def certified(problem: Problem, digits: int | None) -> Value:
    count = digits or 2
    planner = Planner(problem)
    strong, depth = planner.strong(), count * math.log(10) + 12
    for _ in range(5):
        grid = planner.grid(depth)
        bits = 64 * math.ceil((depth / math.log(2) + 24 + math.log2(problem.d+problem.n)) / 64)
        enclosure = enclose(problem, strong, grid, bits)
        LOG.append((grid.cells*CELL, round(grid.step,3), round(depth - enclosure.rel_accuracy_bits()*math.log(2),1)))
        if enclosure.is_finite():
            result = accuracy.from_ball(enclosure, NAME, max(count, 15))
            if accuracy.has_digits(result, count):
                return result
        depth += 10
    raise LimitError("no")
LOG=[]

def compute(problem: Problem, digits: int | None) -> Value:
    return certified(problem, digits or 10)
