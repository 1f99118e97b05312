"""The kernel of losses for a design."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analytic import Design
from analytic.covariance import Shift
from analytic.exact import ONE, Exact
from analytic.model import Model

from ..engine import costs
from .places import Kernel, Place
from .rows import rows_kernel


@dataclass(frozen=True)
class _Direct:
    """By one SVD at each place, for features of one scale."""

    design: Design
    model: Model
    places: Sequence[Place]

    @property
    def units(self) -> list[Exact]:
        return [ONE / p.d**2 if self.model.normalized else ONE for p in self.places]

    @property
    def work(self) -> float:
        return sum(costs.plain_draw(p.n, p.d, p.n * p.d) for p in self.places)

    @property
    def batch(self) -> int:
        return costs.batch(max(p.n for p in self.places) * len(self.design))

    def __call__(self, rng: np.random.Generator, count: int) -> np.ndarray:
        design, model, shape = self.design, self.model, (count, max(p.n for p in self.places))
        if design.data is not None:
            rows = design.data.rows
            x, test = rows[rng.integers(len(rows), size=shape)], rows.T @ rows / len(rows)
        else:
            x = np.stack([law.draw(rng, shape) for law in design.features], axis=2)
            mean = np.array([float(law.mean) for law in design.features])
            test = np.diag([float(law.variance) for law in design.features]) + np.outer(mean, mean)
        if (given := model.test_covariance) is not None:
            test = given.floats if isinstance(given, Shift) else np.diag([float(t) for t in given])
        sizes = np.array([float(x) for x in np.broadcast_to(np.array(model.sizes), len(design))])
        factor, columns = np.diag(sizes) if model.beta is None else sizes[:, None], []
        for n, d, ridge in self.places:
            left, s, right = np.linalg.svd(x[:, :n, :d], full_matrices=False)
            gains = np.where(s > 1e-12 * s[:, :1], s / (s * s + float(ridge)), 0)
            fit = right.transpose(0, 2, 1) * gains[:, None] @ left.transpose(0, 2, 1)
            w = len(design) if model.omitted_signal else d
            miss = np.tile(-factor[:w], (count, 1, 1))
            miss[:, :d] += fit @ x[:, :n, :w] @ factor[:w]
            noise = float(model.noise_sd) ** 2 * (test[:d, :d] @ fit * fit).sum(axis=(1, 2))
            columns.append(noise + (test[:w, :w] @ miss * miss).sum(axis=(1, 2)))
        return np.stack(columns, axis=1)


def kernel_for(design: Design, model: Model, places: Sequence[Place]) -> Kernel:
    """Each place's penalty stands in for the model's."""
    if design.data is not None:
        return rows_kernel(design, model, places)
    return _Direct(design, model, places)
