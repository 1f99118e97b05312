"""Random expressions in one variable, and their value in several arithmetics."""

import math
import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from flint import arb, fmpq

from analytic import Value

from .request import Request

X = sympy.Symbol("x")
Arithmetic = Mapping[type, Callable[..., Any]]


def _ball_power(base: arb, power: arb) -> arb:
    if power.is_integer() and power > 0:  # Arb's own power is nan on a ball that holds 0
        return math.prod([base] * int(power.unique_fmpz()))
    return base**power


BALLS: Arithmetic = {
    sympy.Rational: lambda p, q: arb(fmpq(p, q)),
    sympy.Pow: _ball_power,
    sympy.Abs: abs,
    sympy.Max: arb.max,
    sympy.Min: arb.min,
    sympy.log: arb.log,
    sympy.exp: arb.exp,
}
VALUES: Arithmetic = {
    sympy.Rational: lambda p, q: Value(Fraction(p, q)),
    sympy.Pow: operator.pow,
    sympy.Abs: abs,
    sympy.Max: max,
    sympy.Min: min,
    sympy.log: Value.log,
    sympy.exp: Value.exp,
}


def evaluate(expression: sympy.Expr, x: Any, arithmetic: Arithmetic) -> Any:
    """SymPy only holds the tree: it computes nothing here."""
    if expression == X:
        return x
    if expression.is_Rational:
        return arithmetic[sympy.Rational](int(expression.p), int(expression.q))
    if expression is sympy.E:
        return arithmetic[sympy.exp](arithmetic[sympy.Rational](1, 1))
    parts = [evaluate(part, x, arithmetic) for part in expression.args]
    if expression.is_Add or expression.is_Mul:
        return reduce(operator.add if expression.is_Add else operator.mul, parts)
    return arithmetic[expression.func](*parts)


def _ratio(request: Request) -> sympy.Rational:
    return sympy.Rational(request.whole(1, 12), request.whole(1, 12))


def draw(request: Request, depth: int) -> sympy.Expr:
    """Real for x > 0 wherever it is finite, and rich in differences that cancel."""
    if not depth:
        return _ratio(request) * X
    a = draw(request, depth - 1)

    def b() -> sympy.Expr:
        return draw(request, request.rng.randrange(depth))

    def size(e: sympy.Expr) -> sympy.Expr:
        return sympy.Abs(e, evaluate=False)

    return request.pick(
        lambda: a + b(),
        lambda: a * b(),
        lambda: size(a - b()),
        lambda: size(sympy.log(1 + size(a)) - b()),
        lambda: sympy.Max(a, b(), evaluate=False),
        lambda: sympy.Min(a, b(), evaluate=False),
        lambda: sympy.log(1 + size(a)),
        lambda: sympy.log(size(a), evaluate=False),
        lambda: sympy.exp(request.pick(1, -1) * a) - request.pick(1, 0),
        lambda: sympy.Pow(1 + size(a), _ratio(request), evaluate=False) - 1,
        lambda: sympy.sqrt(1 + size(a)) - sympy.sqrt(size(a), evaluate=False),
        lambda: a / (1 + size(b())),
    )()
