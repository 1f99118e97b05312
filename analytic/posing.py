"""From a design to a Problem, with the error that a covariance's eigenvalues bring along."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from .design import Design
from .exact import ZERO, Exact
from .features import Feature, Gaussian
from .model import Model
from .value import Kind, Value

if TYPE_CHECKING:
    from .covariance import Eigenbasis

_SENSITIVITY = 8  # a generous bound on |d log risk/d log Σ|


def relative_error(basis: Eigenbasis, n: int) -> Exact:
    """How far the eigenvalues' error can move a risk. The tail past n sets the scale."""
    kept = [variance for variance in basis.variances if variance]
    if len(kept) <= n:
        return ZERO
    tail = kept[min(n + 1, len(kept) - 1) :]
    return _SENSITIVITY * basis.error * kept[0] * len(tail) / sum(tail, ZERO)


def independent(
    design: Design, model: Model, digits: int, *, insist: bool = True
) -> tuple[tuple[Feature, ...], Model, Eigenbasis | None]:
    """Independent features and a model with the same risk, to `digits` digits if `insist`."""
    matrix = design._covariance
    if matrix is None:
        return design.features, model, None
    from .covariance import MAX_PRECISE_SIZE

    basis = matrix.rough(model.beta)
    doubtful = basis.variances != matrix.variances
    coarse = doubtful or relative_error(basis, design.n) > Exact(1, -digits - 1)
    if coarse and (insist or len(design) <= MAX_PRECISE_SIZE):
        spread = matrix.variances[0] / matrix.variances[matrix.rank - 1]
        basis = matrix.precise(model.beta, digits + spread.magnitude() + 10)
    features = tuple(Gaussian.from_variance(variance) for variance in basis.variances)
    return features, replace(model, beta=basis.beta), basis


def widen(result: Value, basis: Eigenbasis | None, n: int, scale: Exact) -> Value:
    """The result with the error of the eigenbasis added."""
    if basis is None or result.is_infinite or not (relative := relative_error(basis, n)):
        return result
    error = Value(abs(result).upper) * relative
    if basis.beta is not None:  # the rotation of β errs in proportion to all of β
        slip = sum((b * b for b in basis.beta), ZERO) * basis.variances[0] * scale
        slip = slip * len(basis.beta) * basis.error**2
        error += 2 * (Value(abs(result).upper) * slip).sqrt() + slip
    zero = Value(0).value._mpf_
    blur = Value._make(Kind.CONVERGED, None, (zero, error.upper._mpf_), "", result.digits)
    return (result + blur)._labelled(result.method)
