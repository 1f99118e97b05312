"""Negative moments from Laplace transforms, by a trapezoid rule with a proved error.

For W, S ≥ 0 and M(t) = E[W exp(−tS)],  E[W S^−a] = ∫ t^(a−1) M(t) dt / Γ(a).
The rule runs in log t. Since |M(t)| ≤ M(Re t), its relative error with step h is at most
2/(cos(y)^a·(exp(2πy/h) − 1)) for every y < π/2. Since M decreases, a run of nodes is bracketed
by its two ends; runs are split until the brackets are negligible, so no hump can be missed.
"""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

from flint import arb

from .. import progress
from ..errors import LimitError
from ..exact import balls
from ..model import Feature

_LEAF = 12
_MAX_WORK = 6e7  # evaluations of one feature's transform at 128 bits: about five minutes


def whole_chi2_moment(df: Any, order: int, nc: Any, scale: Any) -> Any:
    """E‖m + √scale·w‖^(2·order) for w ~ N(0, I_df) and ‖m‖² = nc, in any arithmetic."""
    total = power = scale**0
    for i in range(1, order + 1):
        power = power * nc * (order - i + 1) / i
        total = total * scale * (df + 2 * i - 2) + power
    return total


def moment_of_sum(moments: Sequence[Any], n: int) -> Any:
    """The highest moment of a sum of n iid terms, from a term's moments of order 0, 1, ..."""
    sums = [moments[0] ** n]
    for j in range(1, len(moments)):
        terms = (
            (n * math.comb(j - 1, i - 1) - math.comb(j - 1, i)) * moments[i] * sums[j - i]
            for i in range(1, j + 1)
        )
        sums.append(sum(terms) / moments[0])
    return sums[-1]


class Entry:
    """One entry b of a feature's column, in ball arithmetic and in units of a given variance."""

    def __init__(self, feature: Feature, unit: arb | int = 1) -> None:
        self.noise = balls.ball(feature.noise_variance) / unit
        self.spacing = balls.ball(feature.mu) ** 2 / unit
        self.variance = self.noise + 2 * self.spacing / 3
        # t^(1/2 + j)·E[b^2j exp(−tb²)] has a log-derivative of at most (1 + 2j)·slack/t².
        self.slack = (1 + self.spacing / self.noise) / self.noise

    def laplace(self, t: arb) -> arb:
        """φ(t) = E exp(−tb²)."""
        q = 1 + 2 * t * self.noise
        return (1 + 2 * (-t * self.spacing / q).exp()) * q.rsqrt() / 3

    def moments(self, t: arb, order: int) -> list[arb]:
        """E[b^2j exp(−tb²)] for j = 0, ..., order. Tilting a mixture gives a mixture."""
        q = 1 + 2 * t * self.noise
        middle = q.rsqrt() / 3
        sides = 2 * middle * (-t * self.spacing / q).exp()
        noise, spacing = self.noise / q, self.spacing / (q * q)
        return [
            middle * whole_chi2_moment(1, j, 0, noise)
            + sides * whole_chi2_moment(1, j, spacing, noise)
            for j in range(order + 1)
        ]

    def column(self, t: arb, n: int, order: int) -> arb:
        """E[R^order exp(−tR)] for R = b_1² + ... + b_n²."""
        return moment_of_sum(self.moments(t, order), n) if order else self.laplace(t) ** n


def _step(a: float, goal: int) -> tuple[float, float]:
    """The longest step h that meets the goal, and the half-width y of its strip."""
    angles = [math.pi / 2 * f for k in range(1, 14) for f in (2.0**-k, 1 - 2.0**-k)]
    budget = (goal + 3) * math.log(2)
    return max((2 * math.pi * y / (budget - a * math.log(math.cos(y))), y) for y in angles)


def work(a: float, goal: int, terms: float = 1) -> float:
    """About how much work `negative_moment` is, when the transform has so many terms."""
    nodes = (goal * (1 / (1 + a) + 0.2) + 20 / math.sqrt(1 + a)) / _step(a, goal)[0]
    return nodes * terms * (1 + (goal / 400) ** 1.6)


def most_terms(a: float, goal: int) -> int:
    """How many terms a transform may have before `negative_moment` refuses it."""
    return int(_MAX_WORK / work(a, goal))


def negative_moment(
    transform: Callable[[arb], arb],
    a: arb,
    goal: int,
    *,
    decay: arb,
    slack: arb,
    damped: bool = False,
    terms: float = 1,
) -> arb:
    """E[W S^−a] from `transform` = M, to about `goal` bits.

    The right tail needs |d log(t^decay·M)/dt| ≤ slack/t², with decay > a. If `damped`, M may
    hold one more factor that decreases, so that the tail is bounded from above alone.
    """
    if work(float(a), goal, terms) > _MAX_WORK:
        raise LimitError(
            f"this integral would take too long at {goal * 3 // 10:,} digits; ask for fewer digits"
        )
    h, y = map(arb, _step(float(a), goal))
    ratio, growth, rise = h.exp(), (a * h).exp(), (a * h).expm1()
    heap: list[tuple[float, int, Any, Any, arb, arb, arb, arb]] = []
    serial, total, size = itertools.count(), arb(0), -math.inf

    def add(i: Any, j: Any, first: arb, last: arb) -> None:
        """Take in the nodes i ≤ k < j, given M at i and at j."""
        nonlocal total, size
        if j - i <= _LEAF:
            t, weight = (h * i).exp(), (a * h * i).exp()
            total += weight * first
            for _ in range(j - i - 1):
                t, weight = t * ratio, weight * growth
                total += weight * transform(t)
            size = max(size, balls.binary_size(total))
            return
        if j == math.inf:
            series = first * (a * h * i).exp() / -((a - decay) * h).expm1()
            drift = slack / (h * i).exp()
            high = series * drift.exp() if drift < 1 else arb.pos_inf()
            low = series * (-drift).exp() if drift < 1 and not damped else arb(0)
        else:
            weight = (a * h * j).exp() / rise
            if i != -math.inf:
                weight *= -(a * h * (i - j)).expm1()
            low, high = last * weight, first * weight
        size = max(size, balls.binary_size(low))
        width = balls.binary_size(high.mid() - low.mid())
        heapq.heappush(heap, (-width, next(serial), i, j, first, last, low, high))

    middle = transform(arb(1))
    add(-math.inf, 0, transform(arb(0)), middle)
    add(0, math.inf, middle, arb(0))
    for _ in progress.track(itertools.count(), "integrating"):
        if -heap[0][0] + len(heap).bit_length() < size - goal - 2:
            break
        if size == math.inf or next(serial) > 4_000_000:
            return arb.nan()
        _, _, i, j, first, last, _, _ = heapq.heappop(heap)
        if i == -math.inf:
            cut = 2 * j - _LEAF
        elif j == math.inf:
            cut = 2 * i + _LEAF
        else:
            cut = i + (j - i) // (2 * _LEAF) * _LEAF
        middle = transform((h * cut).exp())
        add(i, cut, first, middle)
        add(cut, j, middle, last)
    total += sum(low.union(high) for *_, low, high in heap)
    error = 2 / (y.cos() ** a * (2 * arb.pi() * y / h).expm1())
    return h * total * a.rgamma() / (1 + error.union(-error))


def penalised_moment(
    transform: Callable[[arb], arb], power: int, ridge: arb, goal: int, terms: float = 1
) -> arb:
    """E[W/(S + λ)^power] for λ > 0, from `transform` = E[W·exp(−tS)].

    That decreases, so with p = power + 1 the log-derivative of t^p·exp(−λt) times it is at most
    p/t − λ ≤ p²/(4λt²).
    """
    return negative_moment(
        lambda t: (-t * ridge).exp() * transform(t),
        arb(power),
        goal,
        decay=arb(power + 1),
        slack=(power + 1) ** 2 / (4 * ridge),
        damped=True,
        terms=terms,
    )
