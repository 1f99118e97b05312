"""Arithmetic and order on Values: exact where it can be, else by intervals rounded outward."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from mpmath import libmp

from ..errors import InputError, LimitError, UndecidedError
from ..exact import (
    DEFAULT_DIGITS,
    ONE,
    ROUNDED,
    ZERO,
    Exact,
    Interval,
    Number,
    Raw,
    balls,
    inputs,
    rounding,
)
from ..expressions import MAX_EXACT_BITS, Form, algebra, apply, holding, substitution, symbolic
from . import value as result

_OPERATIONS = {
    "+": (operator.add, libmp.mpi_add),
    "-": (operator.sub, libmp.mpi_sub),
    "*": (operator.mul, libmp.mpi_mul),
    "/": (operator.truediv, libmp.mpi_div),
}
_STRONGEST_FIRST = ["exact", "certified", "bounded", "converged", "estimated"]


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


def rounded(number: Number) -> result.Value:
    """A float with the error of its rounding. Zero and infinity may be underflow and overflow."""
    if rounding.is_infinite(number):
        return result.Value._make(result.Kind.BOUNDED, None, rounding.overflow(number), ROUNDED, 15)
    pair = rounding.centre_and_error(number)
    return result.Value._make(result.Kind.CONVERGED, None, pair, ROUNDED, 15)


def operand(number: Number, name: str = "an operand") -> result.Value:
    """A number in arithmetic: a short float is the decimal as typed, and a long one is rounded."""
    if not rounding.is_float(number) or rounding.is_infinite(number):
        return result.Value(number, name)
    exact = rounding.typed(number)
    return rounded(rounding.narrowed(number)) if exact is None else result.Value(exact)


def _form(value: result.Value, beside_unknowns: bool = False) -> Form:
    import sympy

    if value.is_infinite:
        return value.exact
    if value._exact is not None:
        return value._exact
    if not beside_unknowns:
        return holding.hold(value)
    if value.method != ROUNDED:
        raise UndecidedError(f"{value} has an error, which a symbolic Value cannot carry")
    return sympy.Float(value.value, precision=54)  # not 53, so that it never counts as typed


def _is_unreal(form: Form) -> bool:
    import sympy

    if form.has(sympy.nan, sympy.zoo):
        return True
    return form.has(sympy.I) and algebra.is_small(form) and form.is_extended_real is False


def _of_form(form: Form, name: str, method: str, digits: int) -> result.Value:
    if type(form) is not Exact:
        if _is_unreal(form):
            raise InputError(f"{name} must be a real number; got {symbolic.brief(form)}")
        if form.is_Number:
            return operand(form, name)._labelled(method, digits)
        if (leaves := holding.held(form)) and not holding.has_unknowns(form):

            def enclose(*arguments: Any) -> Interval:
                *ends, bits = arguments
                return symbolic.enclose(form, bits, dict(zip(leaves, ends, strict=True)))

            return _by_intervals(enclose, *leaves.values())
    return result.Value._make(result.Kind.EXACT, form, None, method, digits)


def _leaves(expression: Any, values: Mapping[Any, result.Value]) -> dict[Any, result.Value]:
    """The Value of each float in an expression, and of each symbol that has one."""
    import sympy

    floats = {number: operand(number) for number in expression.atoms(sympy.Float)}
    return floats | holding.held(expression) | dict(values)


def of_formula(expression: Any, values: Mapping[Any, result.Value], name: str) -> result.Value:
    """A SymPy expression at these values of its symbols."""
    import sympy

    if not isinstance(expression, sympy.Expr) or expression.is_Matrix:
        raise InputError(f"{name} must be a real number; got {inputs.brief(expression)}")
    leaves = _leaves(expression, values)
    if expression.free_symbols - leaves.keys() or any(v.is_symbolic for v in leaves.values()):
        exact = {leaf: v.exact for leaf, v in leaves.items() if v._exact is not None}
        form = expression.xreplace(exact)
    else:
        form = substitution.substitute(expression, {leaf: _form(v) for leaf, v in leaves.items()})
        if type(form) is not Exact and not form.free_symbols and algebra.is_unreal(form):
            raise InputError(f"{name} must be a real number; got {symbolic.brief(form)}")
    return _of_form(form, name, "given", DEFAULT_DIGITS)


def holds(condition: Any, values: Mapping[Any, result.Value]) -> bool:
    """Whether a SymPy condition holds at these values of its symbols."""
    forms = {leaf: _form(value) for leaf, value in _leaves(condition, values).items()}
    return substitution.truth(condition, forms)


def whole_part(name: str, x: result.Value) -> int:
    """The floor or the ceiling."""
    if x.is_infinite:
        raise OverflowError(f"{x} has no {name}")
    form = None if x.is_symbolic else apply(name, _form(x))
    if type(form) is not Exact:
        raise UndecidedError(f"the {name} of {x} is not known")
    return int(form)


def _exactly(form: Form, *sources: result.Value) -> result.Value:
    digits = max(source.digits for source in sources)
    return _of_form(form, "the result", "arithmetic", digits)


def _applied(name: str, *values: result.Value) -> result.Value:
    unknowns = any(value.is_symbolic for value in values)
    return _exactly(apply(name, *(_form(value, unknowns) for value in values)), *values)


def _by_intervals(function: Callable[..., Interval], *values: result.Value) -> result.Value:
    kinds = result.Kind
    kind = max(kinds.CERTIFIED, *(v.kind for v in values), key=_STRONGEST_FIRST.index)
    doubts = {v.method for v in values if not v.is_proved}
    method = ROUNDED if doubts == {ROUNDED} else "arithmetic"
    if any(v.kind is kinds.BOUNDED for v in values):
        if doubts - {ROUNDED}:
            raise UndecidedError(
                f"proved bounds do not combine with a number that is only {kind}; "
                "use .lower and .upper"
            )
        kind = kinds.BOUNDED
    digits, bits = max(v.digits for v in values), max(v._bits for v in values) + 32
    pair = low, high = function(*(v._ends(bits, errors=1) for v in values), bits)
    if kind is not kinds.BOUNDED:
        middle = pair
        if kind is not kinds.CERTIFIED:
            middle = function(*((v._centre(bits),) * 2 for v in values), bits)
        centre = libmp.mpi_mid(middle, bits)
        below, above = libmp.mpf_sub(centre, low, 64, "c"), libmp.mpf_sub(high, centre, 64, "c")
        pair = centre, (below if libmp.mpf_gt(below, above) else above)
    return result.Value._make(kind, None, pair, method, digits)


def _is_zero(number: result.Value) -> bool:
    return type(number._exact) is Exact and not number._exact


def combine(symbol: str, left: Number, right: Number) -> result.Value:
    a, b = operand(left), operand(right)
    exactly, by_ends = _OPERATIONS[symbol]
    if symbol == "/" and _is_zero(b):
        raise ZeroDivisionError(f"{a} is divided by zero")
    if type(a._exact) is Exact and type(b._exact) is Exact:
        return _exactly(exactly(a._exact, b._exact), a, b)
    if a.is_infinite or b.is_infinite:
        return _with_infinity(symbol, a, b)
    if symbol == "/" and not b.is_symbolic and b.lower <= 0 <= b.upper:
        raise UndecidedError(f"cannot divide by {b}, which may be zero")
    unknowns = a.is_symbolic or b.is_symbolic
    if (a._exact is not None and b._exact is not None) or (
        unknowns and ROUNDED in (a.method, b.method)
    ):
        x, y = _form(a, unknowns), _form(b, unknowns)
        if symbol in "-/":
            y = apply("Mul", -ONE, y) if symbol == "-" else apply("Pow", y, -ONE)
        return _exactly(apply("Add" if symbol in "+-" else "Mul", x, y), a, b)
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
    return result.Value(outcome)._labelled("arithmetic", max(a.digits, b.digits))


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
    return _applied(name, x)


def absolute(x: result.Value) -> result.Value:
    if x._exact is None:
        return _by_intervals(libmp.mpi_abs, x)
    return _exactly(abs(x._exact), x) if type(x._exact) is Exact else _applied("Abs", x)


def _real_power(base: Interval, exponent: Interval, bits: int) -> Interval:
    return _on_ends("exp", libmp.mpi_mul(_on_ends("log", base, bits), exponent, bits), bits)


def power(base: result.Value, exponent: result.Value) -> result.Value:
    number, order = base._exact, exponent._exact
    if base.is_symbolic or exponent.is_symbolic or base.is_infinite or exponent.is_infinite:
        return _applied("Pow", base, exponent)
    rational = type(number) is Exact and type(order) is Exact
    whole = type(order) is Exact and order.is_integer and abs(order) < 2**64
    if whole and order < 0:
        return 1 / power(base, -exponent)
    size = (number.mantissa.height_bits() * abs(order)) if rational else ZERO
    if whole and rational and size < MAX_EXACT_BITS:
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
        return _applied("Pow", base, exponent)
    if whole:
        return _by_intervals(lambda x, bits: libmp.libmpi.mpi_pow_int(x, int(order), bits), base)
    return _by_intervals(_real_power, base, exponent)


def less(a: result.Value, b: result.Value, *, strict: bool) -> bool:
    if type(a._exact) is Exact and type(b._exact) is Exact:
        return a._exact < b._exact if strict else not b._exact < a._exact
    if a.is_symbolic or b.is_symbolic:
        low, high = a.exact, b.exact
        if not (a.is_infinite or b.is_infinite):
            low, high = 0, algebra.masked((b - a).exact)
        relation = low < high if strict else low <= high
        if relation.is_Relational:
            raise UndecidedError(
                f"{a.exact} {'<' if strict else '<='} {b.exact} depends on its symbols"
            )
        return bool(relation)
    x, y = a, b
    if a._exact is not None and b._exact is not None and not (a.is_infinite or b.is_infinite):
        x, y = a - b, result.Value(0)  # the difference is enclosed to its own size
    bits = max(a._bits, b._bits)
    (x_low, x_high), (y_low, y_high) = x._ends(bits), y._ends(bits)
    passes, fails = (libmp.mpf_lt, libmp.mpf_ge) if strict else (libmp.mpf_le, libmp.mpf_gt)
    if passes(x_high, y_low) or fails(x_low, y_high):
        return bool(passes(x_high, y_low))
    raise UndecidedError(
        f"{a} and {b} overlap, so their order is unknown; more digits or draws may settle it"
    )
