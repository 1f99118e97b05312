"""From a design to independent features, with the error that a covariance's eigenbasis brings.

docs/derivations.md derives the bound.
"""

from dataclasses import dataclass, replace

from flint import arb

from ..covariance import QUICK_SIZE, Covariance, Eigenbasis
from ..errors import LimitError, warn
from ..exact import ONE, ZERO, Exact, balls
from ..values import Kind, Value, accuracy
from .design import Design
from .features import Gaussian
from .law import Law
from .problem import Problem
from .reading import Model
from .scope import LEAST_SQUARES, Scope

SCOPE = Scope((Gaussian,), LEAST_SQUARES)
DEFAULT_DIGITS = 10
_BITS = 128
_MAX_GROWTH = 10**6
ROUGH_DIGITS = 3  # a large matrix is refined unasked only to reach so many
_NULL_DIGITS = 60  # how far to look for a part of β outside the null space, beyond the digits asked


def _square(numbers: tuple[Exact, ...]) -> Exact:
    return sum((x * x for x in numbers), ZERO)


@dataclass(frozen=True)
class Rotated:
    """Independent features and a model, whose risk R stands for the design's.

    That lies between (√R − √slip)²/(1 + relative) and (√R + √slip)²·(1 + relative), before scaling.
    """

    features: tuple[Law, ...]
    model: Model
    relative: Exact = ZERO
    slip: Exact = ZERO

    def widen(self, result: Value, problem: Problem, *, proved: bool = False) -> Value:
        """The result with the error of the eigenbasis added."""
        if not self.relative or result.is_infinite or result == 0 == self.slip:
            return result
        with balls.precision(_BITS):
            shift, factor = balls.ball(self.slip * problem.scale).sqrt(), balls.ball(self.relative)
            low, high = (abs(balls.from_raw(end._mpf_)) for end in (result.lower, result.upper))
            size = low.max(high)
            moved = shift * (2 * size.sqrt() + shift)
            error = (moved + (size + moved) * factor).upper()
            if proved:
                fallen = (low.sqrt() - shift).lower().max(0) ** 2 / (1 + factor)
                ends = balls.ends(fallen)[0], balls.ends(high + error)[1]
                return Value.make(Kind.BOUNDED, None, ends, "proved bounds", result.digits)
            blur = accuracy.from_ball(arb(0, error), "", result.digits, Kind.CONVERGED)
        return (result + blur).labelled(result.method)

    def deliver(self, result: Value, problem: Problem, digits: int | None) -> Value:
        """Widened, and held to `digits`, but for what a matrix too large to refine takes away."""
        if digits is not None:
            result = accuracy.deliver(result, digits, result.method)
        widened = self.widen(result, problem)
        if widened is not result and not accuracy.has_digits(widened, digits or 1):
            warn(
                f"this covariance's eigenbasis cannot be trusted to {digits or 1} digit(s) of the "
                f"result, {widened}. Design.from_variances takes eigenvalues as exact"
            )
        return widened


def _in_basis(matrix: Covariance, basis: Eigenbasis, n: int, model: Model) -> Rotated | None:
    """None if the basis is too coarse to bound anything."""
    values, error, beta, slip = basis.values, basis.whole.error, None, ZERO
    if model.beta is not None:
        gap = min((abs(x - y) for x in _nearest(basis) for y in values), default=None)
        if gap is not None and gap <= 2 * error:
            return None
        angle = ZERO if gap is None else 3 * error / gap
        beta, error = matrix.rotated(model.beta, basis), error + 3 * values[0] * angle**2
        slip = sum(values, ZERO) * _square(model.beta) * (basis.whole.slip + angle) ** 2
    if values[-1] <= error:
        return None
    growth = (n * len(values) + 12) * error / (values[-1] - error)
    if growth > _MAX_GROWTH:
        return None
    relative = growth * (1 + growth) if growth <= 1 else Exact(1, int(growth) + 1)  # ≥ e^growth − 1
    variances = values + [ZERO] * (len(matrix.variances) - len(values))
    features = tuple(map(Gaussian.from_variance, variances))
    return Rotated(features, replace(model, beta=beta), relative, slip)


def _nearest(basis: Eigenbasis) -> list[Exact]:
    """The dropped eigenvalues that may be nearest to a kept one."""
    least, dropped = basis.values[-1], sorted(basis.dropped)
    return [x for x in dropped if x < least][-1:] + [x for x in dropped if x >= least]


def _reaches(rotated: Rotated, digits: int) -> bool:
    """Whether the widening leaves so many digits, whatever the risk turns out to be."""
    goal, variances = Exact(1, -digits - 1), [f.variance for f in rotated.features if f.variance]
    least = variances[-1] ** 2 / variances[0] * _square(rotated.model.beta or ()) / len(variances)
    return rotated.relative <= goal and rotated.slip <= least * goal**2


def rotate(
    design: Design, model: Model, digits: int, *, insist: bool = False, proved: bool = False
) -> Rotated:
    """Aim at `digits` digits of the risk. Where that is slow, settle for few unless `insist`."""
    matrix = design.covariance
    if matrix is None:
        return Rotated(design.features, model)
    SCOPE.require("the rotation of a covariance", (), model)
    if matrix.is_diagonal:
        beta = None if model.beta is None else matrix.rotated(model.beta, None)
        return Rotated(design.features, replace(model, beta=beta))
    if matrix.rank <= design.n:  # the risk then turns on the rank alone
        return Rotated(design.features, model)
    aim = digits if insist or len(design) <= QUICK_SIZE else min(digits, ROUGH_DIGITS)
    best, spread = None, matrix.variances[0] / matrix.variances[matrix.rank - 1]
    for basis in matrix.bases(proved=proved):
        best = _in_basis(matrix, basis, design.n, model) or best
        slow_next = basis.whole.polished or basis.whole.digits
        if best is not None and _reaches(best, aim if slow_next else digits):
            return best
        if (basis.whole.digits or 0) > aim + 2 * max(ONE, spread).magnitude() + _NULL_DIGITS:
            break
    if best is None:
        raise LimitError(
            f"this covariance's eigenbasis is not known well enough for a risk: it has "
            f"{len(design):,} rows, and its smallest eigenvalue is {float(1 / spread):.1e} of its "
            "largest, or ties with one that the rank drops. Use Design.from_variances"
        )
    return best
