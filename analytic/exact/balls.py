"""Arb's ball arithmetic: its working precision, and conversions that lose nothing."""

import math
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from flint import arb, ctx
from mpmath import libmp

from .rationals import Exact

Raw: TypeAlias = tuple[int, int, int, int]
"""mpmath's raw float, whose functions take their precision as an argument."""
Interval: TypeAlias = tuple[Raw, Raw]

_lock = threading.RLock()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Arb has one precision for the whole process, so threads take turns with it."""
    with _lock:
        found, ctx.prec = ctx.prec, bits
        try:
            yield
        finally:
            ctx.prec = found


def bits_for(digits: int) -> int:
    return math.ceil(digits * math.log2(10))


def ball(number: Exact) -> arb:
    mantissa = arb(number.mantissa)
    return mantissa * arb(10) ** number.exponent if number.exponent else mantissa


def from_raw(raw: Raw) -> arb:
    negative, mantissa, exponent, _ = raw
    return arb((int(-mantissa if negative else mantissa), int(exponent)))


def to_raw(point: arb) -> Raw:
    mantissa, exponent = point.man_exp()
    return libmp.from_man_exp(int(mantissa), int(exponent))


def ends(enclosure: arb) -> Interval:
    return to_raw(enclosure.lower()), to_raw(enclosure.upper())


def binary_size(number: Any) -> float:
    """About log2 of the midpoint's size, for ranking numbers far outside float64."""
    if not number.is_finite():
        return math.inf
    mantissa, exponent = number.mid().man_exp()
    return int(exponent) + mantissa.bit_length() if mantissa else -math.inf


def refined_root(increasing: Callable[[arb], arb], near: arb, goal: int) -> arb:
    """As `positive_root`, but in a few secant steps if `near` is close. Signs prove the result."""
    before, now, width = near.mid(), (near * (1 + 2.0**-40)).mid(), arb(2) ** -goal
    last = increasing(before)
    for _ in range(goal.bit_length() + 4):
        height = increasing(now)
        before, now, last = now, (now - height * (now - before) / (height - last)).mid(), height
        if not now > 0:
            break
        if abs(now / before - 1) < width ** arb(0.75):  # the next step would be far smaller
            low, high = (now * (1 - width)).mid(), (now * (1 + width)).mid()
            if increasing(low) < 0 < increasing(high):
                return low.union(high)
            break
    return positive_root(increasing, goal)


def positive_root(increasing: Callable[[arb], arb], goal: int) -> arb:
    """Enclose the zero of an increasing function on (0, ∞), to `goal` bits if its sign allows."""
    low, high = arb(1) / 2, arb(2)
    for _ in range(30):
        too_high, too_low = not increasing(low) < 0, not increasing(high) > 0
        if not (too_high or too_low):
            break
        low, high = (low * low if too_high else low), (high * high if too_low else high)
    else:
        return arb.nan()
    while binary_size(high - low) > binary_size(low) - goal:
        # Two cuts: one of them may fall so near the zero that its sign is unknown.
        for share in (0.5, 0.375):
            far = high > 4 * low
            cut = (low * (high / low) ** share if far else low + (high - low) * share).mid()
            height = increasing(cut)
            if height < 0 or height > 0:
                low, high = (cut, high) if height < 0 else (low, cut)
                break
        else:
            break
    return low.union(high)
