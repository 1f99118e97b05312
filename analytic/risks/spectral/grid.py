"""Where to put the nodes: a uniform grid in log t, and a circle in z through the saddle."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...exact import ONE, Exact
from ...model import Problem

_ROUGH = 0.02  # of the range, by which it may be too long
_NEAR_ONE = 10  # decades within which a signal is not worth rescaling
_FINER = 2  # digits by which the second grid is better


@dataclass(frozen=True)
class Grid:
    """t = exp(step·k) for k in `steps`, and z = exp(iπk/`circle`) for k in `arcs`.

    Both are in units in which every variance is multiplied by exp(`log_scale`).
    """

    log_scale: float
    step: float
    steps: range
    circle: int
    arcs: range


def _crossing(decreasing: Callable[[float], float], start: float, share: float = 0.0) -> float:
    """Where a decreasing function passes zero, or beyond by this `share` of the way there."""
    direction, reach = math.copysign(1.0, decreasing(start)), 0.25
    while decreasing(start + direction * reach) * direction > 0:
        reach *= 2
    low, high = sorted((start, start + direction * reach))
    while high - low > max(1e-3, share * abs((low + high) / 2 - start)):
        middle = (low + high) / 2
        low, high = (middle, high) if decreasing(middle) > 0 else (low, middle)
    return high if direction > 0 else low


class Column(list[Any]):
    """Exact numbers, converted to float64 once for all the grids."""

    @classmethod
    def of(cls, numbers: list[Exact], unit: Exact) -> "Column":
        return cls(numbers if unit == 1 else (number / unit for number in numbers))

    @cached_property
    def floats(self) -> np.ndarray:
        return np.array([float(number) for number in self])


class Spectrum:
    """A problem's distinct variances and its penalty, in units of a power of ten near the largest.

    With `squared_trace`, the grid is for E tr(AAᵀ + λ)⁻² in place of the risk.
    """

    def __init__(self, problem: Problem, squared_trace: bool = False) -> None:
        self.problem, self.squared_trace, groups = problem, squared_trace, problem.groups
        logs = np.array([group.feature.variance.log() for group in groups])
        power = round(logs.max() / math.log(10))
        self.unit, self._logs = Exact(1, power), logs - power * math.log(10)
        self.variances = Column.of([group.feature.variance for group in groups], self.unit)
        self.ridge = problem.ridge / self.unit
        self._log_ridge = self.ridge.log()
        self.counts = Column(group.count for group in groups)
        self.span = float(np.ptp([*self._logs, *[self._log_ridge] * bool(self.ridge)]))

    @cached_property
    def signal_unit(self) -> Exact:
        signals = {id(group.signal): group.signal for group in self.problem.groups}.values()
        power = round(max(signal.log() for signal in signals) / math.log(10))
        return Exact(1, power) if abs(power) > _NEAR_ONE else ONE

    @cached_property
    def signals(self) -> Column:
        return Column.of([group.signal for group in self.problem.groups], self.signal_unit)

    @property
    def levels(self) -> list[float]:
        """Where the circle may pass, as the count of variances above 1/|z|, the likeliest first.

        Across a wide gap of scale, the terms cancel unless the circle lies on the right side of it.
        """
        n = self.problem.n
        return [n + 0.5, n - 0.5, n - 1.5] if self.ridge else [n - 1.5, n - 0.5, n + 0.5]

    def _penalty(self, u: Any) -> Any:
        """λt at t = exp(u)."""
        return np.exp(np.minimum(u + self._log_ridge, 700))

    def _above(self, counts: np.ndarray, u: float) -> float:
        """t·L′(t), which counts the variances above 1/t."""
        return float(counts @ self._shares(u) + self._penalty(u))

    def _shares(self, u: float) -> np.ndarray:
        """ts/(1 + ts) at t = exp(u)."""
        return (1 + np.tanh((u + self._logs) / 2)) / 2

    def _curvature(self, u: float) -> float:
        shares = self._shares(u)
        return float(self.counts.floats @ (shares * (1 - shares)))

    def largest_exponent(self, saddle: float) -> float:
        """About n·|log t| over the hump, which is narrow except where d is near n."""
        n, bend = self.problem.n, self._curvature(saddle) + self._penalty(saddle)
        return 4 * math.sqrt(n) + n / 2 / math.sqrt(1 + bend)

    def _extent(
        self, counts: np.ndarray, power: float, depths: tuple[float, float], start: float
    ) -> list[list[float]]:
        """For each depth, the range and the longest step for t^power·exp(−L(t)/2)."""

        def height(u: float) -> float:
            x = u + self._logs
            damping = np.maximum(x, 0) + np.log1p(np.exp(-abs(x)))  # quicker than logaddexp
            return power * u - float(counts @ damping + self._penalty(u)) / 2

        peak = _crossing(lambda u: power - self._above(counts, u) / 2, start)
        top, depth = height(peak), depths[1]
        left = _crossing(lambda u: top - depth - height(min(u, peak)), peak, _ROUGH)
        right = _crossing(lambda u: height(max(u, peak)) - top + depth, peak, _ROUGH)
        # At distance y from the real axis the integrand grows by at most cos(y/2)^(−2·curvature),
        # and by exp(λt(1 − cos y)/2), which sets in near the right end.
        edge = right - np.linspace(0, min(5, right - peak), 8 * bool(self.ridge))
        samples = np.concatenate([np.linspace(left, right, 24), [peak], edge])
        drops, bends = np.array([(height(u) - top, self._curvature(u) + 0.5) for u in samples]).T
        y = np.geomspace(0.005, 1.3 if self.ridge else 3.0, 60)[:, None]
        lift = self._penalty(samples) * (1 - np.cos(y)) / 2 - 2 * bends * np.log(np.cos(y / 2))
        growth = (drops + lift).max(axis=1)
        coarse, fine = (float((2 * np.pi * y[:, 0] / (x + 2 * growth)).max()) for x in depths)
        # The coarser is shorter too, so that truncation shows. The logarithm is concave.
        inner = [
            x + (depth - depths[0]) / (power - self._above(counts, x) / 2) for x in (left, right)
        ]
        return [[*inner, coarse], [left, right, fine]]

    def grids(self, digits: int, level: float) -> list[Grid]:
        """Two grids that share no node, so that their rounding differs too. The second is finer."""
        problem, counts = self.problem, self.counts.floats
        saddle = _crossing(lambda u: level - self._above(counts, u), 0.0)
        depth, power = digits * math.log(10) + 5, (problem.n - 1) / 2
        leftmost, rightmost = counts.copy(), counts.copy()
        leftmost[self._logs.argmax()] += 4
        rightmost[self._logs.argmin()] += 0 if problem.needs_variance or self.ridge else 2
        shapes = [(leftmost, power), (rightmost, power + 1), (counts, power)]
        shapes += [(rightmost, power + 2)] * self.squared_trace
        finer = depth + _FINER * math.log(10)
        extents = [self._extent(*shape, (depth, finer), saddle) for shape in shapes]
        found = []
        for variant, reached in enumerate((depth, finer)):
            lefts, rights, steps = zip(*(extent[variant] for extent in extents), strict=True)
            scale = saddle + variant * (step := min(steps)) / math.pi
            first, last = (min(lefts) - scale) / step, (max(rights) - scale) / step
            nodes = range(math.floor(first), math.ceil(last) + 1)
            found.append(Grid(scale, step, nodes, *self._circle(scale, reached, variant)))
        return found

    def _circle(self, scale: float, depth: float, variant: int) -> tuple[int, range]:
        # The circle aliases coefficients `circle` apart, which Bennett's inequality bounds.
        v = self._curvature(scale) + self._penalty(scale) + 0.1
        reach = _crossing(lambda x: depth + 5 - (v + x) * math.log1p(x / v) + x, 0.0) + 6
        degree = math.inf if self.ridge else self.problem.d + 2
        circle = 2 * math.ceil(min(reach, degree) / 2) + 2 * variant
        # |exp L(z)| falls at least as fast as exp(−v(1 − cos θ)), so far arcs are left out.
        angle = math.acos(max(-1.0, 1 - (depth + 10) / max(v - 2, 1e-9)))
        return circle, range(1, math.ceil(angle / math.pi * circle), 2)
