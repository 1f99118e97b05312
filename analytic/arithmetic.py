"""Arithmetic and order on Values: exact where it can be, else by intervals rounded outward."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from mpmath import libmp

from . import balls, symbolic
from . import value as result  # the two modules need each other
from .balls import Interval, Raw
from .errors import InputError, LimitError, UndecidedError
from .exact import ZERO, Exact
from .inputs import Number

_OPERATIONS = {
    "+": (operator.add, libmp.mpi_add),
    "-": (operator.sub, libmp.mpi_sub),
    "*": (operator.mul, libmp.mpi_mul),
    "/": (operator.truediv, libmp.mpi_div),
}
_STRONGEST_FIRST = ["exact", "certified", "bounded", "converged", "estimated"]
_MAX_EXACT_BITS = 10**7


def exact_ends(exact: Any, bits: int) -> Interval:
    if type(exact) is float:
        return (libmp.from_float(exact),) * 2
    if type(exact) is not Exact:
        return symbolic.enclose(exact, bits)
    if exact.exponent:
        with balls.precision(bits + 32):
            return balls.ends(balls.ball(exact))
    top, bottom = exact.numerator, exact.denominator
    return libmp.from_rational(top, bottom, bits, "f"), libmp.from_rational(top, bottom, bits, "c")


def _exactly(number: Any, *sources: result.Value) -> result.Value:
    form = number if type(number) is Exact else result.Value(number, "the result")._exact
    digits = max(source.digits for source in sources)
    return result.Value._make(result.Kind.EXACT, form, None, "arithmetic", digits)


def _by_intervals(function: Callable[..., Interval], *values: result.Value) -> result.Value:
    kinds = result.Kind
    kind = max(kinds.CERTIFIED, *(v.kind for v in values), key=_STRONGEST_FIRST.index)
    if kind is not kinds.BOUNDED and any(v.kind is kinds.BOUNDED for v in values):
        raise UndecidedError(
            f"proved bounds do not combine with a number that is only {kind}; use .lower and .upper"
        )
    digits, bits = max(v.digits for v in values), max(v._bits for v in values) + 32
    pair = low, high = function(*(v._ends(bits, errors=1) for v in values), bits)
    if kind is not kinds.BOUNDED:
        middle = pair
        if kind is not kinds.CERTIFIED:
            middle = function(*((v._centre(bits),) * 2 for v in values), bits)
        centre = libmp.mpi_mid(middle, bits)
        below, above = libmp.mpf_sub(centre, low, 64, "c"), libmp.mpf_sub(high, centre, 64, "c")
        pair = centre, (below if libmp.mpf_gt(below, above) else above)
    return result.Value._make(kind, None, pair, "arithmetic", digits)


def _is_zero(number: result.Value) -> bool:
    return type(number._exact) is Exact and not number._exact


def combine(symbol: str, left: Number, right: Number) -> result.Value:
    a, b = result.Value(left, "an operand"), result.Value(right, "an operand")
    exactly, by_ends = _OPERATIONS[symbol]
    if symbol == "/" and _is_zero(b):
        raise ZeroDivisionError(f"{a} is divided by zero")
    if type(a._exact) is Exact and type(b._exact) is Exact:
        return _exactly(exactly(a._exact, b._exact), a, b)
    if a.is_infinite or b.is_infinite:
        return _with_infinity(symbol, a, b)
    if symbol == "/" and not b.is_symbolic and b.lower <= 0 <= b.upper:
        raise UndecidedError(f"cannot divide by {b}, which may be zero")
    if a._exact is not None and b._exact is not None:
        return _exactly(exactly(a.exact, b.exact), a, b)
    if symbol in "*/" and (_is_zero(a) or _is_zero(b)):
        return _exactly(ZERO, a, b)
    return _by_intervals(by_ends, a, b)


def _with_infinity(symbol: str, a: result.Value, b: result.Value) -> result.Value:
    """Beside infinity a finite number matters only by its sign, and in a sum not at all."""

    def stand_in(number: result.Value) -> float:
        if number.is_infinite:
            return number._exact
        if number.kind == "bounded" and number.error == math.inf:
            raise UndecidedError(f"{number} may be infinite, so {a} {symbol} {b} is not known")
        return 0.0 if symbol in "+-" else float((number > 0) - (number < 0))

    outcome = _OPERATIONS[symbol][0](stand_in(a), stand_in(b))
    if math.isnan(outcome):
        raise InputError(f"{a} {symbol} {b} is undefined")
    return _exactly(outcome, a, b)


def _on_ends(name: str, interval: Interval, bits: int) -> Interval:
    def end(raw: Raw, side: int) -> Raw:
        if raw in (libmp.finf, libmp.fninf) or (name == "log" and raw == libmp.fzero):
            return getattr(libmp, f"mpf_{name}")(raw, bits)
        image = getattr(balls.from_raw(raw), name)()
        if not image.is_finite():
            raise LimitError(f"{name} of {libmp.to_str(raw, 6)} is too large to represent")
        return balls.ends(image)[side]

    with balls.precision(bits):
        return end(interval[0], 0), end(interval[1], 1)


def monotone(name: str, x: result.Value) -> result.Value:
    """exp or log."""
    if name == "log" and not x.is_symbolic and not x > 0:
        raise InputError(f"log needs a positive number; got {x}")
    if x._exact is None:
        return _by_intervals(partial(_on_ends, name), x)
    import sympy

    return _exactly(getattr(sympy, name)(x.exact), x)


def absolute(x: result.Value) -> result.Value:
    if x._exact is None:
        return _by_intervals(libmp.mpi_abs, x)
    return _exactly(abs(x._exact), x)


def _real_power(base: Interval, exponent: Interval, bits: int) -> Interval:
    return _on_ends("exp", libmp.mpi_mul(_on_ends("log", base, bits), exponent, bits), bits)


def power(base: result.Value, exponent: result.Value) -> result.Value:
    number, order = base._exact, exponent._exact
    if base.is_symbolic or exponent.is_symbolic or base.is_infinite or exponent.is_infinite:
        return _exactly(base.exact**exponent.exact, base, exponent)
    rational = type(number) is Exact and type(order) is Exact
    whole = type(order) is Exact and order.is_integer and abs(order) < 2**64
    if whole and order < 0:
        return 1 / power(base, -exponent)
    size = (number.mantissa.height_bits() * abs(order)) if rational else ZERO
    if whole and rational and size < _MAX_EXACT_BITS:
        return _exactly(number ** int(order), base)
    if not whole and (base < 0 or (not exponent > 0 and not base > 0)):
        raise InputError(f"{base} to the power {exponent} is not a real number")
    if rational and order * 2 == 1 and (root := number.rational_sqrt()) is not None:
        return _exactly(root, base)
    # SymPy factorises what it takes a root of, so only small numbers go that way.
    if (
        number is not None
        and order is not None
        and size < 500
        and not getattr(number, "exponent", 0)
    ):
        return _exactly(base.exact**exponent.exact, base, exponent)
    if whole:
        return _by_intervals(lambda x, bits: libmp.libmpi.mpi_pow_int(x, int(order), bits), base)
    return _by_intervals(_real_power, base, exponent)


def less(a: result.Value, b: result.Value, *, strict: bool) -> bool:
    if type(a._exact) is Exact and type(b._exact) is Exact:
        return a._exact < b._exact if strict else not b._exact < a._exact
    if a.is_symbolic or b.is_symbolic:
        relation = a.exact < b.exact if strict else a.exact <= b.exact
        if relation.is_Relational:
            raise UndecidedError(f"{relation} depends on its symbols")
        return bool(relation)
    x, y = a, b
    if a._exact is not None and b._exact is not None and not (a.is_infinite or b.is_infinite):
        x, y = a - b, result.Value(0)  # the difference is enclosed to its own size
    bits = max(a._bits, b._bits)
    (x_low, x_high), (y_low, y_high) = x._ends(bits), y._ends(bits)
    holds, fails = (libmp.mpf_lt, libmp.mpf_ge) if strict else (libmp.mpf_le, libmp.mpf_gt)
    if holds(x_high, y_low) or fails(x_low, y_high):
        return bool(holds(x_high, y_low))
    raise UndecidedError(
        f"{a} and {b} overlap, so their order is unknown; more digits or draws may settle it"
    )
