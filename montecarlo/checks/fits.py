"""The twin of a risk for a design with a GaussianMixture, which the estimator does not draw.

It fits each drawn A, and integrates out the noise, β, the omitted features and the test point. It
uses no symmetry. The column with the rarest events is drawn by importance.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from analytic import Design, Value
from analytic.covariance import Shift
from analytic.exact import ONE, Exact
from analytic.model import LEAST_SQUARES, MIXTURES, RIDGE, SHIFT, Model, Scope

from ..engine import Settings, averaging
from .labels import Counts
from .means import Unchecked, as_float, mean_of, need_finite_variance

SCOPE = Scope(MIXTURES, LEAST_SQUARES | RIDGE | SHIFT)
_TAME = 30  # the most for E b², or any component's, over the least σ², in a column drawn plainly
_MAX_SPREAD = 10**6  # of the variances, up to which AAᵀ can be inverted in float64
_MAX_ENTRIES = 10**6


def _floats(numbers: Any) -> np.ndarray:
    return np.array([as_float(x) for x in numbers])


def _wildness(law: Any) -> Exact:
    return max(m * m + v for _, m, v in law.components) / law.noise_variance


def _inverse(gram: np.ndarray, ridge: float) -> np.ndarray:
    """Of gram + ridge·I, on the correlation scale."""
    gram = gram + ridge * np.eye(gram.shape[1])
    roots = np.sqrt(gram.diagonal(axis1=1, axis2=2))
    units = roots[:, :, None] * roots[:, None, :]
    return np.linalg.inv(gram / units) / units


class _Fit:
    """β is `factor` times a standard normal vector, or is its one column."""

    def __init__(self, design: Design, d: int, model: Model, part: str) -> None:
        width = len(design) if model.omitted_signal else d
        laws, self.n, self.part = design.features[:width], design.n, part
        if obstacle := SCOPE.obstacle(laws, model):
            raise Unchecked(f"no twin handles {obstacle}")
        self.fitted = [j for j in range(d) if not laws[j].is_zero]
        self.laws, self.ridge = [laws[j] for j in self.fitted], as_float(model.penalty)
        self._check(model)
        self.wild = max(range(len(self.laws)), key=lambda j: _wildness(self.laws[j]))
        self.counts = Counts(self.laws[self.wild], self.n, -2, 1)
        self.entries = 2 * self.n * width + width**2 + self.counts.entries
        self.entries += self.n**2 * (part == "training_error")
        if self.entries > _MAX_ENTRIES:
            raise Unchecked("one draw is too large")
        means, variances = _floats(x.mean for x in laws), _floats(x.variance for x in laws)
        sizes = _floats([model.sizes] * width if isinstance(model.sizes, Exact) else model.sizes)
        self.factor = np.diag(sizes[:width]) if model.beta is None else sizes[:width, None]
        self.offset = means[d:] @ self.factor[d:]
        self.noise = as_float(model.noise_sd) ** 2 + variances[d:] @ sizes[d:width] ** 2
        if (given := model.test_covariance) is None:
            self.test = np.diag(variances) + np.outer(means, means)
        elif isinstance(given, Shift):
            self.test = given.floats[:width, :width]
        else:
            self.test = np.diag(_floats(given[:width]))
        noisy = part in ("risk", "variance") and (self.noise or self.offset.any())
        need_finite_variance(bool(self.ridge) or not noisy or abs(self.n - len(self.laws)) >= 4)

    def _check(self, model: Model) -> None:
        if not self.laws:
            raise Unchecked("there is nothing to average: the fit is zero")
        if sum(_wildness(law) > _TAME for law in self.laws) > 1:
            raise Unchecked("no twin samples the rare events of several narrow mixtures together")
        if len(self.laws) >= max(2, self.n):
            noises = sorted((law.noise_variance for law in self.laws), reverse=True)
            widest = max(_wildness(law) * law.noise_variance for law in self.laws)
            if widest > _MAX_SPREAD * (noises[min(self.n, len(noises) - 1)] + model.penalty):
                raise Unchecked("the scales lie too far apart for a fit in float64")

    def _seen(self, errors: np.ndarray) -> np.ndarray:
        """tr(T·eeᵀ), for errors in all coordinates or in the fitted ones."""
        whole = errors.shape[1] == len(self.test)
        test = self.test if whole else self.test[np.ix_(self.fitted, self.fitted)]
        return (errors * (test @ errors)).sum(axis=(1, 2))

    def __call__(self, rng: Generator, count: int) -> np.ndarray:
        n, d, ridge = self.n, len(self.laws), self.ridge
        columns = [law.draw(rng, (count, n)) for law in self.laws]
        columns[self.wild], weights = self.counts.column(rng, count)
        turned = np.stack(columns, axis=1)
        a = turned.transpose(0, 2, 1)
        if d <= n:
            inverse = _inverse(turned @ a, ridge)
            gain, shrink = inverse @ turned, ridge * inverse
        else:
            gain = turned @ _inverse(a @ turned, ridge)
            shrink = np.eye(d) - gain @ a
        missed = shrink @ self.factor[self.fitted]
        if self.part == "training_error":
            left = np.eye(n) - a @ gain if d < n else ridge * _inverse(a @ turned, ridge)
            signal = a @ missed if d < n else left @ a @ self.factor[self.fitted]
            signal = signal + left.sum(axis=2, keepdims=True) * self.offset
            return weights * ((signal**2).sum((1, 2)) + self.noise * (left**2).sum((1, 2))) / n
        errors = np.zeros((count, *self.factor.shape))
        if self.part != "variance":
            errors -= self.factor
            errors[:, self.fitted] = -missed
        if self.part == "bias":
            return weights * self._seen(errors)
        errors[:, self.fitted] += gain.sum(axis=2, keepdims=True) * self.offset
        return weights * (self._seen(errors) + self.noise * self._seen(gain))


def mean_loss(settings: Settings, design: Design, d: int, model: Model, part: str) -> Value:
    """`part` is "risk", "bias", "variance" or "training_error"."""
    fit = _Fit(design, d, model, part)
    if not fit(averaging.generator(settings.seed), 8).any():
        raise Unchecked("there is nothing to average: the loss is 0 whatever is drawn")
    found = mean_of(settings, fit, fit.entries)
    return (found * (ONE / d**2 if model.normalized else ONE)).labelled(found.method)
