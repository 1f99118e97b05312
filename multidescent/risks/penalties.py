"""What is known of the best penalty before any risk is taken. See docs/derivations.md."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from analytic import Design, Gaussian, Mixture, Value
from analytic.covariance import Shift
from analytic.exact import ONE, ZERO, Exact, inputs
from analytic.model import LEAST_SQUARES, RIDGE, SHIFT, Law, Model, Problem, Scope

ANY_LAW = Scope((Law,), LEAST_SQUARES | RIDGE | SHIFT)
SYMMETRIC = Scope((Gaussian, Mixture), LEAST_SQUARES | RIDGE | SHIFT)


def _driving(design: Design, d: int, model: Model) -> int:
    """How many features drive the response."""
    return len(design) if model.omitted_signal else d


def _ratio(noise: Exact, signal: Exact) -> Value:
    if signal:
        return Value(noise / signal).labelled("the penalty of the posterior mean")
    if noise:
        return Value(math.inf).labelled("there is no signal to fit")
    return Value(0).labelled("every penalty has the same risk")


def known_penalty(design: Design, d: int, model: Model) -> Value | None:
    """Noise over signal, where the risk is that of an isotropic Gaussian β."""
    squares = model.squares(len(design))[: _driving(design, d, model)]
    if len(set(squares[:d])) == 1 and not any(squares[d:]) and not (model.beta and squares[0]):
        return _ratio(model.noise_sd**2, squares[0])
    if design.covariance is not None or SYMMETRIC.obstacle(design.features):
        return None
    problem = Problem.of(design.n, design.features, d, replace(model, ridge=ONE))
    crossed = problem.cross is not None and any(problem.cross.flat)
    if crossed or any(group.linear for group in problem.groups):
        return None
    signals = {group.signal / group.count for group in problem.groups} or {ZERO}
    return _ratio(problem.noise, signals.pop()) if len(signals) == 1 else None


def falls_steeply(design: Design, d: int, model: Model) -> bool:
    """Whether the slope at 0 may be −∞, however faint the noise: V's is, for |n − d| ≤ 3."""
    omitted = model.squares(len(design))[d : _driving(design, d, model)]
    if design.covariance is None:
        rank = sum(not law.is_zero for law in design.features[:d])
    else:
        rank = design.covariance.leading(d).rank
    return bool(model.noise_sd or any(omitted)) and abs(design.n - rank) <= 3


class FarEnd(NamedTuple):
    """As λ grows, the risk is `limit` − 2n·`gain`/λ + O(1/λ²), up to the scale of `gain`."""

    limit: Value
    gain: Exact


def _times(matrix: Any, vector: list[Exact]) -> list[Exact]:
    """By a diagonal, or by the symmetric part of a matrix."""
    if not isinstance(matrix, np.ndarray):
        return [x * y for x, y in zip(matrix, vector, strict=True)]
    live, exact = np.flatnonzero(list(map(bool, vector))), np.frompyfunc(_entry, 1, 1)
    twice = exact(matrix[:, live]) + exact(matrix[live].T)
    return [_dot(row, [vector[j] for j in live]) / 2 for row in twice]


def _entry(number: Any) -> Exact:
    return inputs.rational("an entry", number)


def _dot(left: Any, right: Any) -> Exact:
    return sum((x * y for x, y in zip(left, right, strict=True)), ZERO)


def far_end(design: Design, d: int, model: Model) -> FarEnd:
    """The limit is E βᵀTβ, and the gain is E (Tβ)·(Σβ) over the fitted coordinates."""
    size, used = len(design), _driving(design, d, model)
    squares = model.squares(size)[:used] + [ZERO] * (size - used)
    limit = gain = ZERO
    if any(squares):
        own: Any = [law.variance for law in design.features]
        own = own if design.covariance is None else design.covariance.source
        test = own if model.test_covariance is None else model.test_covariance
        test = test.source if isinstance(test, Shift) else test
        if model.beta is not None:
            beta = [*model.beta[:used], *[ZERO] * (size - used)]
            seen, felt = _times(test, beta), _times(own, beta)
            limit, gain = _dot(beta, seen), _dot(seen[:d], felt[:d])
        elif isinstance(test, np.ndarray) or isinstance(own, np.ndarray):
            for j in (j for j in range(used) if squares[j]):
                unit = [ONE if k == j else ZERO for k in range(size)]
                seen, felt = _times(test, unit), _times(own, unit)
                limit += squares[j] * seen[j]
                gain += squares[j] * _dot(seen[:d], felt[:d])
        else:
            seen = _times(test, squares)
            limit, gain = sum(seen, ZERO), _dot(seen[:d], own[:d])
    scale = ONE / d**2 if model.normalized else ONE
    return FarEnd(Value(limit * scale).labelled("the risk of predicting 0"), gain)


def spectrum_range(design: Design, d: int) -> tuple[float, float]:
    """log₁₀ of two penalties that have the nonzero eigenvalues of AᵀA well between them."""
    n, whole = design.n, design.covariance is None or d == len(design)
    laws = [law for law in design.features[: d if whole else None] if not law.is_zero]
    if not laws:
        return 0.0, 0.0
    wide = np.array([law.variance.log() for law in laws])
    narrow = sorted(min(part.variance for part in law.components).log() for law in laws)
    # Above the threshold, the features past the n widest act together, as a penalty does.
    least = np.logaddexp.reduce(narrow[: max(1, len(laws) - n + 1) if whole else 1])
    count = min(d, len(laws))
    edge = 2 * math.log((abs(n - count) + 1) / max(n, count)) + math.log(max(1, n - count))
    most = np.logaddexp(math.log(n) + wide.max(), np.logaddexp.reduce(wide))
    return float(least + edge) / math.log(10) - 1.5, float(most) / math.log(10) + 1
