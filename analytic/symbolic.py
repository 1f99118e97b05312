"""Proved enclosures of constant SymPy expressions."""

from __future__ import annotations

import math
from typing import Any

from flint import arb

from . import balls, inputs
from .errors import InputError, UndecidedError

_SAME_NAME = (
    "exp log gamma erf erfc sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh zeta floor"
)
_FUNCTIONS = {name: name for name in _SAME_NAME.split()} | {
    "loggamma": "lgamma",
    "ceiling": "ceil",
    "Abs": "__abs__",
}
_CONSTANTS = {"Pi": arb.pi, "Exp1": arb.const_e, "EulerGamma": arb.const_euler}


def is_sympy(thing: object) -> bool:
    """True for SymPy's objects, without the cost of importing it."""
    return hasattr(thing, "free_symbols")


def _evaluate(expression: Any) -> arb:
    if expression.is_Rational or expression.is_Float:
        return balls.ball(inputs.rational("a constant", expression, 10**8))
    name, parts = type(expression).__name__, [_evaluate(part) for part in expression.args]
    if name == "Add":
        return sum(parts, arb(0))
    if name == "Mul":
        return math.prod(parts, start=arb(1))
    if name == "Pow":
        return parts[0] ** parts[1]
    if name == "RisingFactorial":
        return ((parts[0] + parts[1]).lgamma() - parts[0].lgamma()).exp()
    if name in _CONSTANTS:
        return _CONSTANTS[name]()
    if name in _FUNCTIONS and len(parts) == 1:
        return getattr(parts[0], _FUNCTIONS[name])()
    raise InputError(f"{name} cannot be evaluated with a proved error; it is in {expression}")


def enclose(expression: Any, bits: int) -> balls.Interval:
    """Ends that agree to `bits` bits, unless the expression is a zero in disguise."""
    for guard in (32, 256, 2048, 16384):
        with balls.precision(bits + guard):
            enclosure = _evaluate(expression)
            if enclosure.rel_accuracy_bits() >= bits or (guard > 2048 and enclosure.is_finite()):
                return balls.ends(enclosure)
    raise UndecidedError(f"{inputs.brief(expression)} does not evaluate to a finite real number")
