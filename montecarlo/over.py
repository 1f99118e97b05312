"""V and the bias given the labels, for d > n, at many sizes from one draw."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from . import heavy_tails, pseudoinverse
from . import labels as algebra
from .columns import Columns
from .pseudoinverse import Fit, flipped
from .under import HEAVY_ROOM

# Ratios of the largest variance to the floor, up to which each way keeps enough digits.
_GRAM, _GRAM_WITH_BIAS, _QR, _UPDATE = 1e6, 1e3, 1e10, 1e4
_LONGEST_RUN = 200


def heavy_sizes(columns: Columns, sizes: list[int]) -> set[int]:
    """The sizes at which a row's noise must be integrated out."""
    n, noise, variance, heavy = columns.n, columns.sigma**2, columns.variance, set()
    for d in sizes:
        if not 2 <= d - n <= heavy_tails.MAX_NULLITY:
            continue
        floor, own = columns.floor(d), variance[:d]
        # The integral cannot resolve a column that is both this narrow and this wide.
        if ((noise[:d] < 1e-24 * floor) & (own > 1e20 * floor)).any():
            continue
        # Also under each relation: a mixture's labels all zero, or a row's.
        narrow = [j for j in columns.mixtures if j < d and noise[j] < floor / 10 < own[j] / 100]
        cases = [own, *(np.where(np.arange(d) == j, noise[:d], own) for j in narrow)]
        if (columns.mixtures < d).sum() >= n:
            cases.append(noise[:d])
        if d - n < HEAVY_ROOM or any(heavy_tails.is_heavy(n, seen, own) for seen in cases):
            heavy.add(d)
    return heavy


@dataclass(frozen=True)
class _Run:
    """A fit at size `start`, carried on to size `stop` by rank-one steps."""

    start: int
    stop: int
    ratio: float
    heavy: bool


class Over:
    """One draw of V for each size, then one of the bias for each. `signal` is E β_j².

    With `reduce`, the largest set of equal Gaussians is rotated into as few rows as the other
    features need. Then V = offset + (1 + offset)·V′, and the bias is unchanged.
    """

    def __init__(
        self, columns: Columns, sizes: list[int], signal: np.ndarray, heavy: set[int], reduce: bool
    ) -> None:
        n, first = columns.n, sizes[0]
        common = Counter(columns.sigma[:first][columns.mu[:first] == 0].tolist()).most_common(1)
        base = np.zeros(sizes[-1], dtype=bool)
        if common and not heavy:
            base[:first] = (columns.mu[:first] == 0) & (columns.sigma[:first] == common[0][0])
        k, others = int(base.sum()), int((~base).sum())
        held = len(columns.mixtures) + others
        self._rows = held if reduce and 0 < held < n and k - n + held >= 2 else n
        self._freedom = k - n + self._rows
        self._kept = min(self._freedom, self._rows)
        self._offset = (n - self._rows) / (self._freedom - 1) if self._rows < n else 0.0

        def arranged(values: np.ndarray) -> np.ndarray:
            return np.concatenate(
                [np.full(self._kept, values[base].sum() / max(k, 1)), values[~base]]
            )

        self._signal, self._has_bias = arranged(signal), bool(signal.any())
        self._columns = Columns(self._rows, arranged(columns.sigma), arranged(columns.mu), 0.0)
        self._unused_bias = (
            (self._freedom - self._kept) * self._signal[0] * self._columns.variance[0]
        )
        self._sizes = np.array(sizes) - k + self._kept
        self._runs = self._plan([(d - k + self._kept, d in heavy, columns.floor(d)) for d in sizes])
        self._integrated = range(n if n <= 8 else 4)
        width = len(self._signal)
        self.entries = n * len(columns.mixtures) + max(
            width * (width if run.heavy or run.ratio > _QR else self._rows + run.stop - run.start)
            for run in self._runs
        )
        self.work = 2e-8 * (self._rows * width + n * len(columns.mixtures))
        self.work += sum(map(self._price, self._runs))

    def _plan(self, sizes: list[tuple[int, bool, float]]) -> list[_Run]:
        variance, runs, start, reach = self._columns.variance, list[_Run](), 0, 0.0
        for d, heavy, floor in sizes:
            if not heavy and d - start <= _LONGEST_RUN and variance[start:d].max(initial=0) < reach:
                runs[-1] = replace(runs[-1], stop=d)
            else:
                runs.append(_Run(d, d, variance[:d].max() / floor, heavy))
                start, reach = d, 0.0 if heavy else _UPDATE * floor
        return runs

    def _price(self, run: _Run) -> float:
        n, d, steps = self._rows, run.start, run.stop - run.start
        work = 2e-6 + 1e-8 * n * d + 1.5e-10 * (n * n * d + 4 * steps * run.stop * (n + steps))
        if run.heavy or run.ratio > _QR:
            work += 1e-5 + 2e-8 * d * d + 3e-10 * d * (d - n) ** 2
        return work + run.heavy * len(self._integrated) * (
            1e-5 + (d - n) * (4e-6 + 3e-9 * d * (d - n))
        )

    def __call__(self, rng: np.random.Generator, labels: np.ndarray) -> np.ndarray:
        columns, count = self._columns, len(labels)
        width = len(columns.sigma) - self._kept
        rotated, noise = algebra.with_noise(
            rng, labels, width, compress=self._rows < labels.shape[1]
        )
        if self._freedom > self._kept:
            base = flipped(algebra.wishart_root(rng, count, self._freedom, self._rows))
        else:
            base = rng.standard_normal((count, self._rows, self._kept))
        noise = np.concatenate([base, noise], axis=2) if self._kept else noise
        matrix, means = noise * columns.sigma, np.zeros(noise.shape)
        if rotated.size:
            means[:, :, columns.mixtures] = rotated
            matrix += means * columns.mu

        variances, biases = np.zeros((2, count, len(columns.sigma) + 1))
        for run in self._runs:
            d, s = run.start, columns.variance[: run.start]
            if run.heavy or run.ratio > _QR or d == self._rows:
                parts = means[:, :, :d], noise[:, :, :d], columns.mu[:d], columns.sigma[:d]
                fit = pseudoinverse.by_basis(*parts)
            elif run.ratio > (_GRAM_WITH_BIAS if self._has_bias else _GRAM):
                fit = pseudoinverse.by_qr(matrix[:, :, :d])
            else:
                fit = pseudoinverse.by_gram(matrix[:, :, :d])
            if run.heavy:
                given = noise[:, :, :d], columns.sigma[:d], s
                rows = [heavy_tails.integrated_row(fit, row, *given) for row in self._integrated]
                variances[:, d] = self._rows * np.mean(rows, axis=0)
            else:
                variances[:, d] = ((fit.inverse * np.sqrt(s)[:, None]) ** 2).sum(axis=(1, 2))
            if self._has_bias:
                biases[:, d] = fit.bias(s, self._signal[:d])
            if run.stop > d:
                steps = self._steps(fit, matrix[:, :, d : run.stop])
                for totals, step in zip((variances, biases), steps, strict=False):
                    totals[:, d + 1 : run.stop + 1] = totals[:, d, None] + step.cumsum(axis=1)
        variances = self._offset + (1 + self._offset) * variances[:, self._sizes]
        return np.concatenate([variances, biases[:, self._sizes] + self._unused_bias], axis=1)

    def _steps(self, fit: Fit, new: np.ndarray) -> list[np.ndarray]:
        """What each new column adds to V and to the bias. It adds one null vector, w."""
        d, added = fit.inverse.shape[1], new.shape[2]
        s, signal = self._columns.variance[: d + added, None], self._signal[: d + added, None]
        reached = fit.inverse @ new
        lower = np.linalg.inv(np.linalg.cholesky(flipped(reached) @ reached + np.eye(added)))
        w = np.concatenate([-reached @ flipped(lower), flipped(lower)], axis=1)
        weighted = w * s
        overlap, order = flipped(w) @ weighted, 2 * np.tri(added) - np.eye(added)
        lost = flipped(w[:, :d]) @ fit.inverse
        cross = ((flipped(weighted[:, :d]) @ fit.inverse) * lost).sum(axis=2)
        steps = [(overlap * (lost @ flipped(lost)) * order).sum(axis=2) - 2 * cross]
        if self._has_bias:
            cross = (weighted[:, :d] * fit.unseen(w[:, :d] * (signal[:d] - signal[0]))).sum(axis=1)
            steps.append((overlap * (flipped(w) @ (w * signal)) * order).sum(axis=2) + 2 * cross)
        return steps
