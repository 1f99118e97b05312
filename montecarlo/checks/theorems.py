"""The twins of the paper's closed forms."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from analytic import Gaussian, Mixture, Value

from ..engine import Settings
from .distributions import norm_powers
from .means import as_float, mean_of, need_finite_variance


def over_residual(settings: Settings, n: Any, d: Any, sigma: Any = None, *, of_z: bool) -> Value:
    """E[1/z] or E[y²/bᵀ(I − P)b], where P keeps the first d coordinates."""
    n, d, feature = (
        int(as_float(n)),
        int(as_float(d)),
        Gaussian() if sigma is None else Mixture(sigma),
    )
    inverse = norm_powers(feature, n - d, -1)

    def draw(rng: Generator, count: int) -> np.ndarray:
        top = (feature.draw(rng, (count, d if of_z else 1)) ** 2).sum(axis=1)
        return of_z + top * inverse(rng, count)

    return mean_of(settings, draw, 8 + d)


def _grown_norm(n: int, d: int, v2: float, y_sd: float) -> Callable[[Generator, int], np.ndarray]:
    """Draws of ‖([A, b]ᵀ)⁺[x; y]‖² for Gaussian (b, y), given A = [I; 0] and x = (√v2, 0, ...)."""
    need_finite_variance(n - d > 4)

    def draw(rng: Generator, count: int) -> np.ndarray:
        b, target = rng.standard_normal((count, n)), np.zeros((count, d + 1, 1))
        target[:, 0], target[:, d] = math.sqrt(v2), y_sd * rng.standard_normal((count, 1))
        gram = np.tile(np.eye(d + 1), (count, 1, 1))
        gram[:, d, :d] = gram[:, :d, d] = b[:, :d]
        gram[:, d, d] = (b * b).sum(axis=1)
        return (target * np.linalg.solve(gram, target)).sum(axis=(1, 2))

    return draw


def step(settings: Settings, n: Any, d: Any, v2: Any) -> Value:
    n, d, v2 = int(as_float(n)), int(as_float(d)), as_float(v2)
    grown = _grown_norm(n, d, v2, 1.0)
    return mean_of(
        settings, lambda rng, k: grown(rng, k) / (d + 1) ** 2 - v2 / d**2, n + d * d, signed=True
    )


def threshold(settings: Settings, n: Any, d: Any) -> Value:
    """The normalised risk at which the mean step, which is affine in ‖v‖², is zero."""
    n, d, finer = int(as_float(n)), int(as_float(d)), replace(settings, rtol=settings.rtol / 2)
    grown = _grown_norm(n, d, 1.0, 0.0)
    constant = mean_of(finer, _grown_norm(n, d, 0.0, 1.0), n + d * d)
    slope = mean_of(finer, lambda rng, k: (d + 1) ** 2 - d * d * grown(rng, k), n + d * d, stream=1)
    return constant / slope


def _wide(n: Any, d: Any, room: int, statistic: Callable[..., np.ndarray]) -> tuple[Any, int]:
    """Draws of statistic(rng, A, G) for n×d standard Gaussian A, and their size."""
    n, d = int(as_float(n)), int(as_float(d))
    need_finite_variance(d - n >= room)

    def draw(rng: Generator, count: int) -> np.ndarray:
        a = rng.standard_normal((count, n, d))
        return statistic(rng, a, np.linalg.inv(a @ a.transpose(0, 2, 1)))

    return draw, n * d


def trace(settings: Settings, n: Any, d: Any, power: int) -> Value:
    def of_gram(rng: Generator, a: np.ndarray, g: np.ndarray) -> np.ndarray:
        return np.trace(np.linalg.matrix_power(g, power), axis1=1, axis2=2)

    return mean_of(settings, *_wide(n, d, 4 * power, of_gram))


def signal_threshold(settings: Settings, n: Any, d: Any, noise_sd: Any, sharp: bool) -> Value:
    """η·√(E‖(AᵀA)⁺x‖²/(E‖v‖² + 1)); if `sharp`, the ρ at which a very narrow feature is neutral."""

    def part(rng: Generator, a: np.ndarray, g: np.ndarray, top: bool) -> np.ndarray:
        v = g @ (a @ rng.standard_normal((len(a), a.shape[2], 1)))
        if not sharp:
            return (v * (g @ v if top else v)).sum(axis=(1, 2)) + (not top)
        b, y, sigma = rng.standard_normal(v.shape), rng.standard_normal(len(a)), 1e-4
        surprise = y - (b * v).sum(axis=(1, 2))
        moved = v + sigma**2 * (g @ b) * surprise[:, None, None]
        return (v * v - moved * moved).sum(axis=(1, 2)) / sigma**2 if top else surprise**2

    top, bottom = (
        mean_of(settings, *_wide(n, d, 8, partial(part, top=bool(i))), stream=i) for i in (1, 0)
    )
    return (top / bottom).sqrt() * noise_sd
