"""A covariance's first d coordinates, with any signal and test covariance, in their eigenbasis.

β is F times a standard normal vector, or F's one column. With U the kept eigenvectors, and the rest
regressed out, the fit aims at G = Uᵀ(F₁ + Σ₁₁⁺Σ₁₂F₂), and errs by U(G − ΠG) − F. All is computed
in balls, whose radii become the error of the risk, since the norm of Π is at most 1.
"""

from typing import Any

import numpy as np
from flint import arb, arb_mat

from ..covariance import Covariance, Eigenbasis, Shift
from ..exact import ONE, ZERO, Exact, balls, decimal_beyond, inputs
from .features import Gaussian
from .problem import Group, Problem
from .reading import Model
from .rotated import Rotated, closeness

_FLOAT_DIGITS = 20  # to work with, where the basis is in float64


def _balls(entries: Any) -> np.ndarray:
    return np.frompyfunc(lambda x: balls.ball(inputs.rational("an entry", x, 10**7)), 1, 1)(entries)


def _times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    a, b = (arb_mat(*x.shape, x.ravel().tolist()) for x in (left, right))
    return np.array((a * b).entries(), dtype=object).reshape(len(left), right.shape[1])


def _total(entries: np.ndarray) -> arb:
    return sum(entries.flat, arb(0))


def _above(size: arb) -> Exact:
    return decimal_beyond(balls.ends(size)[1], 10, 1)


def _split(entries: np.ndarray, digits: int) -> tuple[np.ndarray, np.ndarray]:
    """Exact stand-ins, zero where a ball may be, and how far each may be off."""

    def one(x: Any) -> tuple[Exact, arb]:
        near = (
            ZERO if (x := arb(x)).contains(0) else decimal_beyond(balls.to_raw(x.mid()), digits, 1)
        )
        return near, abs(x - balls.ball(near)).upper()

    return np.frompyfunc(one, 1, 2)(entries)


def _factor(model: Model, size: int) -> np.ndarray:
    if model.beta is not None:
        return _balls(np.array(model.beta[:size], dtype=object)[:, None])
    sizes = (
        model.signal_sd[:size] if isinstance(model.signal_sd, tuple) else [model.signal_sd] * size
    )
    return np.diag(_balls(np.array(sizes, dtype=object)))[:, np.flatnonzero(sizes)]


def _test_matrix(model: Model, size: int) -> np.ndarray:
    given = model.test_covariance
    if isinstance(given, Shift):
        return _balls(given.exact[:size, :size])
    return np.diag(_balls(np.array(given[:size], dtype=object)))


def _regressed(
    matrix: Covariance, frame: np.ndarray, values: list[Exact], share: Exact, rest: np.ndarray
) -> tuple[np.ndarray, arb]:
    """UᵀΣ₁₁⁺Σ₁₂F₂, and the omitted variance ω."""
    d, entries = len(frame), matrix.source
    sigma = (_balls(entries[:, d:]) + _balls(entries[d:].T)) / 2
    pulled = _times(sigma, rest)
    roots = np.array([balls.ball(value).rsqrt() for value in values], dtype=object)[:, None]
    white = _times(frame.T, pulled[:d]) * roots
    # In these units the true inverse is within `share` of the identity.
    lengths = [_total(abs(column) * abs(column)).upper().sqrt() for column in white.T]
    solved = white + np.array([arb(0, (balls.ball(share) * x).upper()) for x in lengths])
    explains_all = len(values) == matrix.rank
    return solved * roots, arb(0) if explains_all else _total(rest * pulled[d:]) - _total(
        white * solved
    )


def _variance_bound(problem: Problem, least: Exact) -> Exact | None:
    """Of the fit's error in any one direction, for unit noise; None if that is infinite."""
    n, d = problem.n, problem.d
    limits = [1 / (4 * problem.ridge)] if problem.ridge else []
    limits += [min(n, d) / least / (abs(n - d) - 1)] if abs(n - d) > 1 else []
    return min(limits, default=None)


def in_basis(matrix: Covariance, d: int, basis: Eigenbasis, n: int, model: Model) -> Rotated | None:
    """None if the basis, that of the leading block, is too coarse."""
    if (near := closeness(basis, n, directed=True)) is None:
        return None
    digits, values, relative = (
        (basis.whole.digits or _FLOAT_DIGITS) + 10,
        basis.values,
        near.relative,
    )
    with balls.precision(balls.bits_for(digits)):
        frame = matrix.leading(d).frame(basis) + arb(0, balls.ball(near.angle).upper())
        factor = _factor(model, len(matrix.matrix) if model.omitted_signal else d)
        aim, omitted, left_out = _times(frame.T, factor[:d]), arb(0), factor[d:]
        if any(x != 0 for x in left_out.flat):
            shift, omitted = _regressed(matrix, frame, values, near.share, left_out)
            aim = aim + shift
        signal, constant = np.array([_total(row * row) for row in aim], dtype=object), omitted
        tests, linear, cross = _balls(np.array(values, dtype=object)), 0 * signal, np.zeros((0, 0))
        reach, length = _total(tests), _total(signal)
        if shifted := model.test_covariance is not None:
            test = _test_matrix(model, len(factor))
            miss = np.concatenate([_times(frame, aim) - factor[:d], -left_out])
            if len(values) == d and not any(x != 0 for x in left_out.flat):
                miss = 0 * miss
            weighted, turned = _times(test, miss), _times(frame.T, _times(test[:d, :d], frame))
            tests, cross = turned.diagonal(), turned * _times(aim, aim.T)
            np.fill_diagonal(cross, arb(0))
            linear = np.array(
                [-2 * _total(x) for x in aim * _times(frame.T, weighted[:d])], dtype=object
            )
            constant, reach = _total(miss * weighted), _total(test.diagonal())
            length += _total(miss * miss)

        parts = (signal, tests, linear, cross, np.array([constant, omitted]))
        (signal, signal_off), (tests, tests_off), (linear, linear_off), (cross, cross_off), ends = (
            _split(part, digits) for part in parts
        )
        (fixed, omega), (fixed_off, omega_off) = ends
        noise, drift = model.noise_sd**2 + omega, fixed_off
        groups = tuple(
            Group(Gaussian.from_variance(s), 1, b, tau if shifted else None, x)
            for s, b, tau, x in zip(values, signal, tests, linear, strict=True)
        )
        scale = ONE / d**2 if model.normalized else ONE
        problem = Problem(n, groups, noise, fixed, scale, model, cross if cross.any() else None)
        if problem.d > n or problem.ridge:
            drift += _total(signal_off) * reach + length * _total(tests_off)
            drift += _total(linear_off) + 2 * _total(cross_off)
        if problem.ridge:  # scaling the samples moves Π by a quarter of the share
            drift += 2 * balls.ball(near.share) * reach * length
        if (doubt := _above(omega_off)) and noise <= 2 * doubt:
            return None
        offs = list(map(_above, tests_off)) if shifted else [ZERO] * len(tests)
        shares = [off / tau for tau, off in zip(tests, offs, strict=True) if tau]
        for share in (doubt and doubt / noise, max(shares, default=ZERO)):
            if 2 * share > 1:
                return None
            relative += 2 * share * (1 + relative)
        spill = noise * sum((off for tau, off in zip(tests, offs, strict=True) if not tau), ZERO)
        if spill and not problem.is_infinite:
            if (most := _variance_bound(problem, values[-1])) is None:
                return None
            spill *= most
        return Rotated(problem, relative, ZERO, _above(drift), spill)
