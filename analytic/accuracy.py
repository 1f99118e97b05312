"""Delivering the digits that were asked for, or saying why not."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb
from mpmath import libmp, mp

from . import balls, inputs
from .errors import LimitError
from .value import Kind, Value

_GUARDS = (56, 200, 800, 3200, 12800)


def from_ball(enclosure: arb, method: str, digits: int, kind: Kind = Kind.CERTIFIED) -> Value:
    pair = balls.to_raw(enclosure.mid()), balls.to_raw(enclosure.rad())
    return Value._make(kind, None, pair, method, digits)


def certify(enclose: Callable[[int], arb], digits: int, method: str) -> Value:
    """Raise the precision until `enclose(goal)`, which aims at `goal` bits, has the digits."""
    needed = balls.bits_for(digits) + 10  # so that the last digit can usually be printed
    for guard in _GUARDS:
        with balls.precision(needed + guard):
            enclosure = enclose(needed + guard // 8)
            if enclosure.is_finite() and enclosure.rel_accuracy_bits() >= needed:
                return from_ball(enclosure, method, digits)
    raise LimitError(
        f"the {method} did not reach {digits} digits with {needed + guard:,} bits of precision: "
        "an argument is too extreme"
    )


def is_float(number: Any) -> bool:
    """Whether this is a floating-point number of Python, NumPy, mpmath or SymPy."""
    inexact = isinstance(number, numbers.Real) and not isinstance(number, numbers.Rational)
    return inexact or bool(getattr(number, "is_Float", False))


def _spacing(number: Any) -> float:
    if isinstance(number, np.floating):
        return float(np.finfo(number).eps)
    return 2.0 ** (1 - getattr(number, "_prec", mp.prec if hasattr(number, "_mpf_") else 53))


def rounded_float(number: Any) -> Value:
    """A float that other code computed, taken to be right in all but its last three digits."""
    value = Value(number, "a result")
    if value.is_infinite or value == 0:
        return value
    epsilon = max(2.0**-52, _spacing(number))
    error = (abs(value) * epsilon * 256).upper._mpf_
    return Value._make(Kind.CONVERGED, None, (value.value._mpf_, error), "floating point", 15)


def has_digits(value: Value, digits: int) -> bool:
    """Whether error ≤ 10^-digits·|value|."""
    if value.kind is Kind.EXACT:
        return True
    if value.kind is Kind.BOUNDED:
        return False
    centre, error = value._pair
    return bool(
        libmp.mpf_le(libmp.mpf_mul(error, libmp.from_int(10**digits)), libmp.mpf_abs(centre))
    )


def deliver(value: Value, digits: int | None, method: str) -> Value:
    """Label a finished result, and hold it to `digits` if they were asked for."""
    count = inputs.digit_count(digits)
    if digits is not None and not has_digits(value, count):
        raise LimitError(f"digits={count} cannot be reached here: the result is {value}")
    return value._labelled(method, count)
