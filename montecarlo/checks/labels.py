"""How many of a column's entries come from each component, sampled with the rare counts."""

import math

import numpy as np
from numpy.random import Generator

from analytic import Value
from analytic.model import AnyMixture

from .means import Unchecked, as_float

_STRIDE = 0.1  # in log t
_NEGLIGIBLE = 20  # in the logarithm of a tilt's worth
_MOST_PROPOSALS = 300


def shapes(law: AnyMixture) -> np.ndarray:
    """The weights, the means and the σ, if they are within the range of a simulation."""
    rows = [(w, m, Value(v).sqrt()) for w, m, v in law.components]
    return np.array([list(map(as_float, row)) for row in rows]).T


class Counts:
    """Weighted draws for a mean that grows at most like ‖b‖^2r, for r between `low` and `high`.

    ‖b‖^−2a is an integral of t^a·exp(−t‖b‖²) over log t, and given t the labels are iid. So the
    proposal is an even mix of those multinomials, the law's own, and some that show a rare
    component a few times. Any mix gives the right mean.
    """

    def __init__(self, law: AnyMixture, n: int, low: float, high: float) -> None:
        self.n, (self.weights, self.means, self.sigmas) = n, shapes(law)
        rows, seen = [self.weights, *self._tilts(-low)], max(1.0, high)
        for i in np.flatnonzero(n * self.weights < seen):
            rows.append((n * self.weights + seen * np.eye(len(self.means))[i]) / (n + seen))
        self._chances = np.array(rows)
        self._log_ratios = np.log(self._chances / self.weights).T

    def _tilts(self, a: float) -> list[np.ndarray]:
        """The labels' laws under exp(−t‖b‖²), at each t that matters and gives a new one."""
        from scipy.special import logsumexp

        if a <= 0:
            return []
        n, squares, variances = self.n, self.means**2, self.sigmas**2
        first = math.log(a / (n * (squares + variances).max()))
        logs = np.arange(first, math.log(10 * (1 + a) / variances.min()), _STRIDE)[:, None]
        with np.errstate(over="ignore"):
            log_q = np.logaddexp(0, logs + np.log(2 * variances))
            masses = np.log(self.weights) - log_q / 2 - np.exp(logs - log_q) * squares
        masses = np.maximum(masses, -1e200)
        totals = logsumexp(masses, axis=1, keepdims=True)
        worth = (a * logs + n * totals)[:, 0]
        # Against the earlier ones only, since a penalty may damp the later.
        matters = worth > np.maximum.accumulate(worth) - _NEGLIGIBLE
        kept = [self.weights]
        for row in np.exp(np.maximum(masses - totals, -300))[matters]:
            if n * ((np.sqrt(row) - np.sqrt(kept[-1])) ** 2).sum() > 0.5:
                kept.append(row / row.sum())
        if len(kept) > _MOST_PROPOSALS:
            raise Unchecked("there are too many strata")
        return kept[1:]

    @property
    def entries(self) -> int:
        """About the numbers that one draw takes."""
        return 2 * len(self.weights) + len(self._chances) // 2

    def draw(self, rng: Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The counts, a row for each draw, and the logarithms of the draws' weights."""
        counts = rng.multinomial(self.n, rng.choice(self._chances, count))
        logs = counts @ self._log_ratios
        top = logs.max(axis=1)
        return counts, -top - np.log(np.exp(logs - top[:, None]).mean(axis=1))

    def column(self, rng: Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Entries, in the order of their components, and the draws' weights."""
        counts, logs = self.draw(rng, count)
        labels = np.repeat(np.tile(np.arange(len(self.weights)), count), counts.ravel())
        entries = self.means[labels] + self.sigmas[labels] * rng.standard_normal(len(labels))
        return entries.reshape(count, self.n), np.exp(logs)
