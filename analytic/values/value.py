"""The one result type."""

from __future__ import annotations

import math
import warnings
from enum import StrEnum
from typing import Any, Self, cast

from flint import arb
from mpmath import libmp, mp

from ..errors import CalculatorError, InputError, UndecidedError
from ..exact import DEFAULT_DIGITS, Exact, Interval, Number, Raw, balls, inputs
from ..expressions import holding, substitution, symbolic
from . import arithmetic, display

STANDARD_ERRORS = 4


class Kind(StrEnum):
    """How far a Value can be trusted. Each kind equals its string."""

    EXACT = "exact"
    CERTIFIED = "certified"
    BOUNDED = "bounded"
    CONVERGED = "converged"
    ESTIMATED = "estimated"

    def __repr__(self) -> str:
        return repr(self.value)


def _exact_form(number: Number, name: str) -> Any:
    """An Exact, or ±inf as a float."""
    if type(number) is Exact:
        return number
    try:
        return inputs.rational(name, number)
    except InputError:
        if str(number).lower().lstrip("+-") in ("inf", "infinity", "oo"):
            return -math.inf if str(number).startswith("-") else math.inf
        raise


class Value:
    """A number, with how far it can be trusted. `Value(x)` is the exact number x.

    `.kind` says what `.error`, `.lower` and `.upper` promise, and `.method` how it was found.
    Arithmetic carries the error along; an order comparison answers only when it is settled.
    """

    # `_pair` is (lower, upper) for a bounded Value and (value, error) for other inexact ones.
    __slots__ = ("_exact", "_pair", "digits", "kind", "method")
    _op_priority = 100.0  # makes SymPy leave `expression + value` to us
    kind: Kind
    method: str
    digits: int
    _exact: Any
    _pair: Interval

    def __new__(cls, number: Number, name: str = "a Value") -> Self:
        if isinstance(number, cls):
            return number
        if isinstance(number, arb):
            if not number.is_finite():
                raise InputError(f"{name} must be finite; got {number}")
            if not number.is_exact():
                pair = balls.to_raw(number.mid()), balls.to_raw(number.rad())
                return cls._make(Kind.CERTIFIED, None, pair, "given", DEFAULT_DIGITS)
        if symbolic.is_sympy(number) and not getattr(number, "is_Number", False):
            return cast(Self, arithmetic.of_formula(number, {}, name))
        return cls._make(Kind.EXACT, _exact_form(number, name), None, "given", DEFAULT_DIGITS)

    @classmethod
    def _make(cls, kind: Kind, exact: Any, pair: Any, method: str, digits: int) -> Self:
        value, put = object.__new__(cls), object.__setattr__
        put(value, "kind", kind)
        put(value, "_exact", exact)
        put(value, "_pair", pair)
        put(value, "method", method)
        put(value, "digits", digits)
        return value

    @classmethod
    def estimate(cls, value: Number, error: Number, method: str = "simulation") -> Self:
        """An estimated Value, from a mean and its standard error."""
        centre = cls(inputs.rational("value", value)).value._mpf_
        spread = cls(inputs.nonnegative("error", error)).upper._mpf_
        return cls._make(Kind.ESTIMATED, None, (centre, spread), method, DEFAULT_DIGITS)

    @classmethod
    def between(cls, lower: Number, upper: Number, method: str = "proved bounds") -> Self:
        """A bounded Value, from a proved lower and a proved upper bound."""
        low, high = (cls._point(end) for end in (lower, upper))
        if not (low.is_proved and high.is_proved) or low.lower > high.upper:
            raise InputError(f"lower and upper must be proved and in order; got {low} and {high}")
        pair = low.lower._mpf_, high.upper._mpf_
        return cls._make(Kind.BOUNDED, None, pair, method, DEFAULT_DIGITS)

    @classmethod
    def _point(cls, number: Number) -> Self:
        """An mpf as it stands, since its exponent may be too long to write out as a rational."""
        if isinstance(number, mp.mpf) and not mp.isnan(number):
            return cls._make(Kind.BOUNDED, None, (number._mpf_,) * 2, "given", DEFAULT_DIGITS)
        return cls(number, "an end")

    def _labelled(self, method: str, digits: int | None = None) -> Self:
        if self.kind is Kind.BOUNDED and not self.is_proved:
            method = self.method  # which is all that marks these ends as unproved
        return self._make(self.kind, self._exact, self._pair, method, digits or self.digits)

    def __setattr__(self, name: str, content: object) -> None:
        raise AttributeError("a Value is immutable")

    def __delattr__(self, name: str) -> None:
        raise AttributeError("a Value is immutable")

    @classmethod
    def _of_tree(cls, tree: Any, method: str, digits: int) -> Self:
        return cls._make(Kind.EXACT, substitution.from_tree(tree), None, method, digits)

    def __reduce__(self) -> tuple[Any, ...]:
        if symbolic.is_sympy(self._exact):
            return self._of_tree, (substitution.tree_of(self._exact), self.method, self.digits)
        return self._make, (self.kind, self._exact, self._pair, self.method, self.digits)

    @property
    def is_proved(self) -> bool:
        """Whether `.lower` and `.upper` are proved."""
        return self.kind not in (Kind.CONVERGED, Kind.ESTIMATED) and self.method != inputs.ROUNDED

    @property
    def is_infinite(self) -> bool:
        return type(self._exact) is float

    @property
    def is_symbolic(self) -> bool:
        return bool(getattr(self._exact, "free_symbols", None))

    @property
    def exact(self) -> Any:
        """The SymPy expression of an exact Value."""
        if self._exact is None:
            raise UndecidedError(f"{self} has no exact form; use .lower and .upper, or .value")
        import sympy

        return sympy.sympify(self._exact, strict=True)

    @property
    def _bits(self) -> int:
        return balls.bits_for(self.digits) + 32

    def _ends(self, bits: int, errors: int = STANDARD_ERRORS) -> Interval:
        """An enclosure; for an estimate, `errors` standard errors to each side."""
        if self.is_symbolic:
            raise UndecidedError(f"{self} is symbolic, so has no one number; use .exact")
        if self._exact is not None:
            return arithmetic.exact_ends(self._exact, bits)
        if self.kind is Kind.BOUNDED:
            return self._pair
        centre, error = self._pair
        if self.kind is Kind.ESTIMATED:
            error = libmp.mpf_mul(error, libmp.from_int(errors))
        return libmp.mpf_sub(centre, error, bits, "f"), libmp.mpf_add(centre, error, bits, "c")

    def _centre(self, bits: int) -> Raw:
        if self.kind is Kind.BOUNDED:
            raise UndecidedError(f"{self} is not one number; use .lower and .upper")
        if self._exact is None:
            return self._pair[0]
        return libmp.mpf_pos(libmp.mpi_mid(self._ends(bits + 32), bits + 32), bits, "n")

    @property
    def value(self) -> Any:
        return mp.make_mpf(self._centre(self._bits))

    @property
    def error(self) -> Any:
        if self.kind is Kind.BOUNDED:
            return mp.make_mpf(libmp.mpf_shift(libmp.mpi_delta(self._pair, self._bits), -1))
        return mp.make_mpf(libmp.fzero if self._exact is not None else self._pair[1])

    @property
    def lower(self) -> Any:
        return mp.make_mpf(self._ends(self._bits)[0])

    @property
    def upper(self) -> Any:
        return mp.make_mpf(self._ends(self._bits)[1])

    def __float__(self) -> float:
        result = libmp.to_float(self._centre(53), rnd="n")
        if math.isinf(result) and not self.is_infinite:
            raise OverflowError(f"{self} is too large for a float; use .value")
        return result

    def _mpmath_(self, precision: int, rounding: str) -> Any:
        return mp.make_mpf(self._centre(max(precision, self._bits)))

    def _sympy_(self) -> Any:
        import sympy

        if (symbol := holding.entering(self)) is not None:
            return symbol
        if self._exact is not None:
            return self.exact
        bits = libmp.dps_to_prec(max(1, display.known_digits(self)))
        # With 53 bits it could pass for a decimal that was typed.
        return sympy.Float(self.value, precision=bits + (bits == 53))

    def _whole(self, name: str) -> int:
        """Without this, `math.floor` would round the Value to a float first."""
        try:
            return arithmetic.whole_part(name, self)
        except UndecidedError:
            centre = Value(self.value)
            holding.note(holding.GUESSED)
            warnings.warn(f"the {name} of {self} is in doubt", stacklevel=3)
            return arithmetic.whole_part(name, centre)

    def __floor__(self) -> int:
        return self._whole("floor")

    def __ceil__(self) -> int:
        return self._whole("ceiling")

    def __repr__(self) -> str:
        return display.describe(self)

    def _repr_latex_(self) -> str:
        return display.describe_latex(self)

    def __format__(self, spec: str) -> str:
        return display.format_value(self, spec)

    def __add__(self, other: Number) -> Value:
        return arithmetic.combine("+", self, other)

    def __radd__(self, other: Number) -> Value:
        return arithmetic.combine("+", other, self)

    def __sub__(self, other: Number) -> Value:
        return arithmetic.combine("-", self, other)

    def __rsub__(self, other: Number) -> Value:
        return arithmetic.combine("-", other, self)

    def __mul__(self, other: Number) -> Value:
        return arithmetic.combine("*", self, other)

    def __rmul__(self, other: Number) -> Value:
        return arithmetic.combine("*", other, self)

    def __truediv__(self, other: Number) -> Value:
        return arithmetic.combine("/", self, other)

    def __rtruediv__(self, other: Number) -> Value:
        return arithmetic.combine("/", other, self)

    def __pow__(self, other: Number) -> Value:
        return arithmetic.power(self, arithmetic.operand(other, "the exponent"))

    def __rpow__(self, other: Number) -> Value:
        return arithmetic.power(arithmetic.operand(other, "the base"), self)

    def __neg__(self) -> Value:
        return self * -1

    def __pos__(self) -> Value:
        return self

    def __abs__(self) -> Value:
        return arithmetic.absolute(self)

    def sqrt(self) -> Value:
        return self ** "1/2"

    def exp(self) -> Value:
        return arithmetic.monotone("exp", self)

    def log(self) -> Value:
        return arithmetic.monotone("log", self)

    def __lt__(self, other: Number) -> bool:
        return arithmetic.less(self, Value(other), strict=True)

    def __le__(self, other: Number) -> bool:
        return arithmetic.less(self, Value(other), strict=False)

    def __gt__(self, other: Number) -> bool:
        return arithmetic.less(Value(other), self, strict=True)

    def __ge__(self, other: Number) -> bool:
        return arithmetic.less(Value(other), self, strict=False)

    def __bool__(self) -> bool:
        return self != 0 if self._exact is not None else abs(self) > 0

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            return False
        try:
            that = Value(other)
        except CalculatorError:
            return False
        if self._exact is None and (holding.is_held(self) or holding.is_held(that)):
            return self is that  # or SymPy's cache takes two that look alike for one number
        same_form = self.kind is that.kind and type(self._exact) is type(that._exact)
        return same_form and bool(self._exact == that._exact) and self._pair == that._pair

    def __hash__(self) -> int:
        return hash(self._pair if self._exact is None else self._exact)
