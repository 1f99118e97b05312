"""Where to put the nodes: a uniform grid in log t, and a circle in z through the saddle."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...exact import Exact
from ...model import Problem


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


def _crossing(decreasing: Callable[[float], float], start: float) -> float:
    """Where a decreasing function passes zero."""
    direction, reach = math.copysign(1.0, decreasing(start)), 0.25
    while decreasing(start + direction * reach) * direction > 0:
        reach *= 2
    low, high = sorted((start, start + direction * reach))
    while high - low > 1e-3:
        middle = (low + high) / 2
        low, high = (middle, high) if decreasing(middle) > 0 else (low, middle)
    return (low + high) / 2


class Spectrum:
    """A problem's distinct variances, in units of a power of ten near the largest."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.unit = Exact(1, max(group.feature.variance for group in problem.groups).magnitude())
        self.variances = [group.feature.variance / self.unit for group in problem.groups]
        self.counts = np.array([group.count for group in problem.groups])
        self._logs = np.array([variance.log() for variance in self.variances])
        self.span = float(np.ptp(self._logs))
        self._saddle = _crossing(lambda u: problem.n - 1.5 - self.counts @ self._shares(u), 0.0)

    def _shares(self, u: float) -> np.ndarray:
        """ts/(1 + ts) at t = exp(u)."""
        return (1 + np.tanh((u + self._logs) / 2)) / 2

    def _curvature(self, u: float) -> float:
        shares = self._shares(u)
        return float(self.counts @ (shares * (1 - shares)))

    def largest_exponent(self) -> float:
        """About n·|log t| over the hump, which is narrow except where d is near n."""
        n = self.problem.n
        return 4 * math.sqrt(n) + n / 2 / math.sqrt(1 + self._curvature(self._saddle))

    def _extent(self, counts: np.ndarray, power: float, depth: float) -> tuple[float, float, float]:
        """The range, and the longest step, for the log-concave t^power·Π(1 + ts)^(−count/2)."""

        def height(u: float) -> float:
            return power * u - float(counts @ np.logaddexp(0, u + self._logs)) / 2

        peak = _crossing(lambda u: power - float(counts @ self._shares(u)) / 2, self._saddle)
        top = height(peak)
        left = _crossing(lambda u: top - depth - height(min(u, peak)), peak)
        right = _crossing(lambda u: height(max(u, peak)) - top + depth, peak)
        # At distance y from the real axis the integrand grows by at most cos(y/2)^(−2·curvature).
        samples = np.append(np.linspace(left, right, 24), peak)
        drops, bends = np.array([(height(u) - top, self._curvature(u) + 0.5) for u in samples]).T
        y = np.geomspace(0.005, 3.0, 60)[:, None]
        growth = (drops - 2 * bends * np.log(np.cos(y / 2))).max(axis=1)
        return left, right, float((2 * np.pi * y[:, 0] / (depth + 2 * growth)).max())

    def grid(self, digits: int, variant: int) -> Grid:
        depth, power = digits * math.log(10) + 3, (self.problem.n - 1) / 2
        leftmost, rightmost = self.counts.copy(), self.counts.copy()
        leftmost[self._logs.argmax()] += 4
        rightmost[self._logs.argmin()] += 0 if self.problem.needs_variance else 2
        extents = [self._extent(leftmost, power, depth), self._extent(rightmost, power + 1, depth)]
        lefts, rights, steps = zip(*extents, strict=True)
        step = min(*steps, self._extent(self.counts, power, depth)[2])
        scale = self._saddle + variant * step / math.pi
        nodes = range(
            math.floor((min(lefts) - scale) / step), math.ceil((max(rights) - scale) / step)
        )

        # The circle aliases coefficients `circle` apart, which Bennett's inequality bounds.
        v = self._curvature(scale) + 0.1
        reach = _crossing(lambda x: depth + 5 - (v + x) * math.log1p(x / v) + x, 0.0)
        circle = 2 * math.ceil(min(reach + 6, self.problem.d + 2) / 2) + 2 * variant
        # |Π(1 + zs)| falls at least as fast as exp(−v(1 − cos θ)), so far arcs are left out.
        angle = math.acos(max(-1.0, 1 - (depth + 10) / max(v - 2, 1e-9)))
        return Grid(scale, step, nodes, circle, range(1, math.ceil(angle / math.pi * circle), 2))
