"""Calling a user's function so that no error is lost inside it.

A Value that enters SymPy travels as a symbol. One that is irrational, where a rational parameter
is needed, is rounded, and a second call measures what the rounding can do.
"""

import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeAlias

from mpmath import libmp

from analytic import HypothesisError, LimitError, UndecidedError, Value
from analytic.errors import warn
from analytic.exact import Exact, Numeral, decimal_beyond, inputs, is_float, on_irrational
from analytic.expressions import algebra, holding, is_sympy
from analytic.values import Kind, arithmetic, has_digits, operand, rounded_float

Call: TypeAlias = Callable[[dict[str, Any]], list[Any]]

_MOST_HELD = 12  # SymPy's algebra on more symbols, such as a matrix of them, can take hours
_DELICATE = Exact(1, -4)  # two digits of SymPy's `evalf` rest on about five of an argument
_SPARE_DIGITS = 20
_LEAST_DIGITS = 9  # that a parameter must have, for its effect to be linear in its error
_SYMPY = "a result came from SymPy"
_NUDGE = 16  # in errors of the parameter


def read(result: Any, name: str) -> Value:
    """A float that a function computed is rounded, so it cannot prove anything."""
    value = rounded_float(result) if is_float(result) else Value(result, name)
    if is_sympy(result) or is_sympy(value.exact_form):
        holding.note(_SYMPY)
    return value


def truth(answer: Any) -> bool:
    """What a hypothesis returned."""
    if not is_sympy(answer):
        return bool(answer)
    holding.note(_SYMPY)
    return arithmetic.holds(answer, {})


def _is_delicate(value: Value) -> bool:
    """Whether SymPy may misjudge a sign that turns on this exact number."""
    exact = value.exact_form
    if type(exact) is Exact:
        whole = Numeral.at(exact, 0).number if exact.exponent <= 0 else exact
        return 0 < abs(exact - whole) < _DELICATE
    return not (value.is_infinite or value.is_symbolic or algebra.signs_agree(exact))


def _decimal(number: Any, digits: int) -> Exact:
    return Numeral.of(decimal_beyond(number._mpf_, digits + 10, 1), digits).number


@dataclass
class _Run:
    """One call, and what was done to the Values inside it."""

    digits: int
    holds: bool = True
    nudges: bool = False
    holds_all: bool = False
    rounded: bool = False
    notes: set[str] = field(default_factory=set)
    symbols: dict[Any, Any] = field(default_factory=dict)

    def __call__(self, function: Callable[[], list[Any]]) -> list[Any]:
        token = on_irrational.set(self._round)
        try:
            with holding.held_by(self if self.holds else None):
                return function()
        finally:
            on_irrational.reset(token)

    def has(self, value: Value) -> bool:
        return (id(value),) in self.symbols

    def symbol_for(self, value: Value) -> Any:
        exact = value.kind is Kind.EXACT
        if exact and not (self.holds_all or _is_delicate(value)):
            return None
        # Two inexact Values that look alike may still be different numbers.
        key = value if exact else (id(value),)
        if key not in self.symbols:
            signs = {"positive": value.lower > 0, "negative": value.upper < 0}
            known = {name: True for name, holds in signs.items() if holds and exact}
            self.symbols[key] = holding.hold(value, **known)
        if len(self.symbols) > _MOST_HELD:
            raise TypeError("too many Values for SymPy to carry as symbols")
        return self.symbols[key]

    def _round(self, number: Any) -> Exact | None:
        value = operand(number)
        if type(value.exact_form) is Exact:
            return value.exact_form
        if value.is_symbolic or value.is_infinite or value.kind is Kind.ESTIMATED:
            return None
        if not (is_float(number) or has_digits(value, _LEAST_DIGITS)):
            return None
        self.rounded, digits = True, self.digits + _SPARE_DIGITS
        centre = _decimal(value.labelled(value.method, digits).value, digits)
        if not self.nudges:
            return centre
        step = max(abs(centre) * Exact(1, -self.digits), _NUDGE * _decimal(value.error, 3))
        # Steps of unlike size and sign, lest their effects cancel as those of a common scale do.
        mark = zlib.crc32(repr(centre).encode())
        return centre + step * (-1) ** (mark % 2) * (1 + Exact(mark) / 2**32)


def _unproved(value: Any, other: Any) -> Any:
    """The result of one call, with its distance from that of another added to its error."""
    numbers = all(isinstance(x, Value) and not x.is_symbolic for x in (value, other))
    if not numbers or value.is_infinite or other.is_infinite:
        if value != other and not isinstance(value, str):
            raise UndecidedError("the result turns on how an irrational parameter is rounded")
        return value
    if Kind.BOUNDED in (value.kind, other.kind):
        low, high = min(value.lower, other.lower), max(value.upper, other.upper)
        return Value.make(Kind.BOUNDED, None, (low._mpf_, high._mpf_), inputs.ROUNDED, value.digits)
    if value.kind is Kind.ESTIMATED:  # its own error is by far the larger
        return value
    gap = libmp.mpf_abs(libmp.mpf_sub(value.value._mpf_, other.value._mpf_, 64, "u"))
    last_place = libmp.mpf_shift(libmp.mpf_abs(value.value._mpf_), -value.bits)
    gap = libmp.mpf_add(gap, last_place, 64, "u")
    blur = Value.make(Kind.CONVERGED, None, (libmp.fzero, gap), "", value.digits)
    return (value + blur).labelled(value.method)


def _differ(first: Any, second: Any) -> bool:
    if not (isinstance(first, Value) and isinstance(second, Value)):
        return isinstance(first, bool) and first != second
    numbers = not (first.is_symbolic or second.is_symbolic)
    return (
        numbers and second.is_proved and (first.upper < second.lower or second.upper < first.lower)
    )


def _rechecked(results: list[Any], call: Call, point: dict[str, Any], digits: int) -> list[Any]:
    """Call again with every parameter as a symbol, so that Arb takes the signs that SymPy took."""
    values = {name: Value(x) if type(x) is int else x for name, x in point.items()}
    if not any(isinstance(x, Value) for x in values.values()):
        return results
    run = _Run(digits, holds_all=True)
    try:
        with warnings.catch_warnings(action="ignore"):
            again = run(partial(call, values))
            differs = run.symbols and not run.rounded and any(map(_differ, results, again))
    except Exception:  # it needs plain numbers, as `range` does
        return results
    return again if differs else results


def carefully(call: Call, point: dict[str, Any], digits: int) -> list[Any]:
    """The results of `call(point)`, which calls the user's function and reads what that returns."""
    run, function = _Run(digits), partial(call, point)
    try:
        results = run(function)
    except (HypothesisError, LimitError, UndecidedError):
        raise
    except Exception:
        if not run.symbols:
            raise
        # It needs SymPy to see plain numbers, as `float` and `if` do.
        lost = any(not isinstance(key, Value) for key in run.symbols)
        run = _Run(digits, holds=False)
        results = [_unproved(result, result) for result in run(function)]
        if lost:
            warn(
                "a Value lost its error inside SymPy, so the error of the result may be too "
                "small; use the Value's own arithmetic"
            )
    if holding.GUESSED in run.notes:
        results = [_unproved(result, result) for result in results]
    elif _SYMPY in run.notes and run.holds and not run.rounded:
        return _rechecked(results, call, point, digits)
    if run.rounded:
        others = _Run(digits, run.holds, nudges=True)(function)
        results = [_unproved(*pair) for pair in zip(results, others, strict=True)]
    return results
