"""Verdicts, and arithmetic on Values, against plain Arb."""

import math
from typing import Any

import sympy
from flint import arb, ctx

import multidescent as md
from analytic import UndecidedError, Value

from .. import expressions
from ..expressions import BALLS, VALUES, X, evaluate
from ..judging import holds, require
from ..request import Request
from .registry import family

_BITS = (300, 3000, 30_000)


def _sharp(expression: sympy.Expr, x: str) -> arb | None:
    """Its value to 200 bits, if plain Arb finds it and it is not zero."""
    for bits in _BITS:
        with ctx.workprec(bits):
            try:
                found = evaluate(expression, arb(x), BALLS)
            except KeyError:  # SymPy has rewritten it with a function that is not in the table
                return None
        if found.is_finite() and found != 0 and found.rel_accuracy_bits() > 200:
            return found
    return None


def _draw(request: Request) -> tuple[sympy.Expr, str, arb]:
    """An expression, a point, and the value there."""
    for _ in range(5):
        expression = expressions.draw(request, request.size(1, 2, 4))
        x = request.pick(request.scale(60), request.decimal(-30, -5))  # where 1 + x is rounded
        if X in expression.free_symbols and (found := _sharp(expression, x)) is not None:
            return expression, x, found
    return X, "2", arb(2)


def _claim(request: Request) -> tuple[sympy.Expr, sympy.Expr, str, bool]:
    """Two sides, a point, and whether the left is the smaller there."""
    left, x, value = _draw(request)
    right = expressions.draw(request, request.whole(0, 2))
    if request.chance(0.6) and abs(abs(value).log()) < 2000:  # a near miss
        right = sympy.Rational(value.str(request.whole(1, 50), radius=False))
    gap = _sharp(sympy.Add(right, sympy.Mul(-1, left, evaluate=False), evaluate=False), x)
    return (left, right, x, bool(gap > 0)) if gap is not None else (X, X / 2, x, False)


def _settled(row: Any, true: bool) -> None:
    if row.verdict not in ("proved", "refuted"):
        raise UndecidedError(f"the verdict is {row.verdict}")
    require((row.verdict == "proved") == true, f"{row.verdict}, but Arb finds it {true}")


@family(60, "plain Arb")
def verdicts(request: Request) -> None:
    left, right, x, smaller = _claim(request)
    relation = request.pick("<", "<=", ">", ">=")
    claim = sympy.Rel(left, right, relation, evaluate=False)
    _settled(request.ask(md.verify, claim, x=x).rows[0], smaller == ("<" in relation))


@family(15, "plain Arb")
def hypotheses(request: Request) -> None:
    left, right, x, smaller = _claim(request)
    hypothesis = sympy.Lt(left, right, evaluate=False)
    claim = md.Claim(X <= 2 * X, hypotheses={str(hypothesis): hypothesis})
    verdict = request.ask(md.verify, claim, x=x).rows[0].verdict
    if verdict == "undecided":
        raise UndecidedError("the hypothesis is undecided")
    require(verdict == ("proved" if smaller else "inapplicable"), f"{verdict}; Arb has {smaller}")


@family(10, "the rule for rounded numbers")
def rounded_verdicts(request: Request) -> None:
    """Floats that underflow, overflow or round alike may support a claim, but never settle it."""
    a = request.signed(request.decimal(request.pick(-20, 2), 4))
    b = repr(float(a) + request.pick(1, -1) * float(request.decimal(-3, 0)) * abs(float(a)))

    def exp(power: str) -> float:
        return math.exp(float(power)) if float(power) < 709 else math.inf

    def sides(x: int) -> tuple[float, float]:
        return exp(a), exp(b)

    sides.__name__ = f"exp({a}) <= exp({b})"
    row = request.ask(md.verify, md.Claim(sides), x=1).rows[0]
    certain = row.verdict == "proved" or row.verdict == "refuted" and row.basis != "numerical"
    require(not certain, f"floats gave {row}")
    if row.verdict == "refuted":
        require(arb(a) > arb(b), f"floats refute a true claim: {row}")


@family(30, "plain Arb")
def arithmetic(request: Request) -> None:
    expression, x, truth = _draw(request)

    def on_values(expression: sympy.Expr, x: str) -> Value:
        return evaluate(expression, Value(x), VALUES)

    holds(request.ask(on_values, expression, x), truth)
