"""How coarsely numbers were rounded, judged by their digits, and which variances are only that."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..exact import Exact, Runs, inputs

EPS, EPS32 = float(np.finfo(float).eps), float(np.finfo(np.float32).eps)
NEGLIGIBLE = 1e-5  # the largest share of the top variance that a stated rank may drop unasked
_SAMPLE = 500  # entries that stand for a long list
_STRIDE = 2**31 - 1  # a prime, so that the sample does not keep to a diagonal
_TYPED_DIGITS = 3  # people type so many digits; more were printed by a program
_MANY_ENTRIES, _MANY_VARIANCES = 6, 3
_LONGEST = 10**6  # round-off grows with the length of a list, but not with multiplicities
_GAP = 100  # between the variances that count and those that are round-off


def share(number: Exact, factor: float) -> Exact:
    """The product, with a factor of ours that is not to count as a user's rounded float."""
    return number * inputs.rational("a factor", factor)


def _digits(number: Exact) -> tuple[int, int] | None:
    """The count of significant digits and the place of the last; None for 0 or an exact ratio."""
    decimal = number.decimal() if number else None
    return None if decimal is None else (len(decimal[0]), decimal[1])


def _length(number: Exact) -> int:
    """Its digits, without the noise that arithmetic leaves on a typed float, as in 1e-15**2."""
    decimal = number.decimal() if number and not number.exponent else None
    if decimal is None:
        return 0
    return len(f"{float('0.' + decimal[0]):.14e}".split("e")[0].rstrip("0")) - 1


def is_printed(number: Exact) -> bool:
    """Whether it has the digits of a computed number, unlike 1e-30, 0.125 or 1/3."""
    return _length(number) > _TYPED_DIGITS


def _printed(numbers: Iterable[Exact], many: int) -> set[Exact]:
    """Those that a program printed. Three digits are a sign of that only in `many` numbers."""
    three = {x for x in numbers if _length(x) >= _TYPED_DIGITS}
    return three if len(three) >= many else set(filter(is_printed, three))


def _is_float32(number: Exact, place: int) -> bool:
    """Whether it is a float32 to all the digits that it has."""
    if not -45 < number.magnitude() < 38:
        return number.magnitude() < 0
    size = float(number)
    return abs(size - float(np.float32(size))) <= max(10.0**place, EPS * abs(size))


@dataclass(frozen=True)
class Roundoff:
    """An entry x may be off by `relative`·|x| + `absolute`."""

    relative: float = EPS
    absolute: float = 0.0

    @classmethod
    def of(cls, entries: Any) -> Roundoff:
        """It looks at values alone, so a matrix is judged alike as an array and from a file."""
        picks = np.arange(min(len(entries), _SAMPLE)) * _STRIDE % max(1, len(entries))
        sample = [entries[i] for i in picks]
        numbers = {abs(inputs.rational("an entry", x, 10**7)) for x in sample}
        forms = {x: form for x in numbers if (form := _digits(x))}
        printed = _printed(forms, _MANY_ENTRIES)
        places = sorted(forms[x][1] for x in printed)
        if len(printed) < 2:
            return cls()
        finest, middle = min(place for _, place in forms.values()), places[len(places) // 2]
        if finest == middle == 0 and max(printed) < 2**24:  # whole numbers, such as counts
            return cls()
        top = max(printed).magnitude()
        # "%.6f" ends every entry at one place, and "%.6g" the largest entries sooner.
        absolute = 10.0 ** min(finest, 300) / 2 if middle == finest else 0.0
        fixed = absolute and any(forms[x][1] == finest for x in printed if x.magnitude() == top)
        relative = 0.0 if fixed else 5 * 10.0 ** -min(17, max(forms[x][0] for x in printed))
        single = all(_is_float32(x, place) for x, (_, place) in forms.items())
        return cls(max(relative, EPS32 if single else EPS), absolute)


def _growth(variances: Runs) -> float:
    return 8 * min(len(variances), _LONGEST) ** 0.5


def _round_off(variances: Runs) -> int:
    """How many of the smallest positive variances look like round-off.

    They are computed numbers that differ, a wide gap below the rest, and of the size that
    rounding leaves in an eigenvalue or in the square of a singular value.
    """
    positive = variances.where(variances.values.floats > 0)
    logs = np.sort(positive.values.logs)
    (gaps,) = np.nonzero(np.diff(logs) > math.log(_GAP))
    if not len(gaps) or logs[gaps[0]] - logs[-1] >= math.log(_growth(variances) * EPS32):
        return 0
    rising = positive.where(np.argsort(positive.values.logs))
    unit, shares = min(Roundoff.of(positive).relative, EPS32), logs - logs[-1]
    reach = np.log(_growth(variances) * np.array([unit, EPS32]))
    # float64 may have worked on float32's entries. Then only a gap that dwarfs all else tells.
    width = shares[gaps + 1] - shares[gaps]
    rest = np.maximum(math.log(_GAP**2), np.maximum(shares[gaps] - shares[0], -shares[gaps + 1]))
    stark = (shares[gaps] < reach[1]) & (width > rest) & is_printed(rising[-1])
    below = gaps[(shares[gaps] < reach[0]) | stark]
    if not len(below) or shares[0] < 2 * math.log(EPS / _GAP):
        return 0
    count = int(rising.ends[below[-1]])
    small = rising[: min(count, _SAMPLE)].spread()
    return count if 2 * len(_printed(small, _MANY_VARIANCES)) > len(small) else 0


def doubts(variances: Sequence[Exact]) -> list[str]:
    """What to warn of, where no rank is stated."""
    runs = Runs.of(variances)
    if not (count := _round_off(runs)):
        return []
    rank = len(runs.where(runs.values.floats != 0)) - count
    return [may_be_zero(f"the {count} smallest variance(s)", rank)]


def may_be_zero(subject: str, rank: int) -> str:
    return (
        f"{subject} look like the round-off of the digits given, and the risk turns on whether "
        "they are zero. They were counted. "
        f"State rank={rank} if they are zero, else the full rank"
    )


def check_dropped(dropped: Sequence[Exact], allowed: Exact, rank: int) -> list[str]:
    """Refuse or warn of what a stated rank drops that does not look like round-off."""
    if not (count := len(dropped)):
        return []
    values = Runs.of(dropped).values
    dropped = [values[i] for i in sorted(np.argsort(values.ranks())[[0, -1]])]
    if min(dropped) < -allowed:
        raise InputError(
            f"a covariance must be positive semidefinite; got the eigenvalue "
            f"{float(min(dropped)):.6g}, which is too negative for round-off"
        )
    if max(dropped) > allowed:
        raise InputError(
            f"rank must not drop an eigenvalue far above round-off; got rank={rank}, "
            f"which drops {float(max(dropped)):.6g}"
        )
    return [
        f"rank={rank} drops {count} eigenvalue(s) that do not look like round-off, such as "
        f"{float(max(dropped, key=abs)):.6g}. However small, they can change the risk greatly"
    ]


def ranked(variances: Runs, stated: Any) -> tuple[Runs, list[str]]:
    """The variances with all but the `stated` largest set to zero, and what to warn of."""
    values, counts = variances.values, variances.counts
    rank = inputs.whole("rank", stated, 0, int(counts[values.floats > 0].sum()))
    order, kept = np.argsort(-values.ranks(), kind="stable"), np.empty_like(counts)
    kept[order] = np.diff(np.minimum(np.cumsum(counts[order]), rank), prepend=0)
    top = max(abs(values[order[0]]), abs(values[order[-1]]))
    unit = min(Roundoff.of(variances).relative, EPS32)
    dropped = Runs(values, counts - kept).where(order[kept[order] < counts[order]])
    above, clear = (
        dropped.values.exceeds(share(top, _growth(variances) * x)) for x in (unit, EPS32)
    )
    between = above & ~clear
    clear[between] = [not is_printed(x) for x in dropped.values[between]]
    warnings = check_dropped(dropped.where(clear), share(top, NEGLIGIBLE), rank)
    # Each run becomes the part that is kept, and then zeros.
    parts = values[np.arange(2 * len(values)) // 2]
    parts.floats[1::2] = 0
    if parts.source is not None:
        parts.source[1::2] = None
    return Runs.of(parts, np.column_stack([kept, counts - kept]).ravel()), warnings


def with_rank(variances: Sequence[Exact], stated: Any) -> tuple[list[Exact], list[str]]:
    kept, warnings = ranked(Runs.of(variances), stated)
    return list(kept.spread()), warnings
