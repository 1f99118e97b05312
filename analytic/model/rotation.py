"""From a design to a Problem, in an eigenbasis that is refined until the result has its digits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from ..covariance import QUICK_SIZE, Covariance, Eigenbasis
from ..errors import LimitError, warn
from ..exact import ONE, ZERO, Exact
from ..values import Value, accuracy
from . import regression
from .design import Design
from .features import Gaussian
from .law import Law
from .problem import Problem
from .reading import Model
from .rotated import Rotated, closeness
from .scope import LEAST_SQUARES, RIDGE, SHIFT, Scope

SCOPE = Scope((Gaussian,), LEAST_SQUARES | RIDGE | SHIFT)
DEFAULT_DIGITS = 10
ROUGH_DIGITS = 3  # a large matrix is refined unasked only to reach so many
_NULL_DIGITS = 60  # how far to look for a part of β outside the null space, beyond the digits asked


def _square(numbers: Iterable[Exact]) -> Exact:
    return sum((x * x for x in numbers), ZERO)


def _posed(
    n: int,
    features: Sequence[Law],
    d: int,
    model: Model,
    relative: Exact = ZERO,
    slip: Exact = ZERO,
) -> Rotated:
    return Rotated(Problem.of(n, features, d, model), relative, slip, source=(features, model))


def _turned(matrix: Covariance, basis: Eigenbasis, n: int, model: Model) -> Rotated | None:
    """Where only a fixed β has to be rotated. None if the basis is too coarse."""
    if (near := closeness(basis, n, directed=model.beta is not None)) is None:
        return None
    values, relative, slip, size = basis.values, near.relative, ZERO, len(matrix.matrix)
    if model.beta is not None:
        # With a penalty, scaling the samples moves Π by a quarter of the share.
        angle = near.angle + near.share * bool(model.penalty)
        slip = sum(values, ZERO) * _square(model.beta) * angle**2
        model = replace(model, beta=matrix.rotated(model.beta, basis))
    features = list(map(Gaussian.from_variance, values + [ZERO] * (size - len(values))))
    return _posed(n, features, size, model, relative, slip)


def _promises(rotated: Rotated, digits: int) -> bool:
    """Whether the widening leaves so many digits, if the risk is at least its likely least."""
    goal, groups = Exact(1, -digits - 1), rotated.problem.groups
    if rotated.relative > goal or not (rotated.slip and groups):
        return rotated.relative <= goal
    variances, signal = [g.feature.variance for g in groups], sum((g.signal for g in groups), ZERO)
    return (
        rotated.slip <= min(variances) ** 2 / max(variances) * signal / rotated.problem.d * goal**2
    )


def rotations(
    design: Design, d: int, model: Model, digits: int, *, insist: bool = False, proved: bool = False
) -> Iterator[tuple[Rotated, int]]:
    """Ever closer problems, each with the digits at which to settle for it.

    The aim is `digits` digits of the risk. Where that is slow, few will do unless `insist`.
    """
    n, matrix = design.n, design.covariance
    if matrix is None:
        yield _posed(n, design.laws, d, model), 0
        return
    SCOPE.require("the rotation of a covariance", (), model)
    lists = model.test_covariance is not None or isinstance(model.signal_sd, tuple)
    if matrix.is_diagonal:
        if lists or d < len(design):
            yield _posed(n, list(map(Gaussian.from_variance, matrix.diagonal)), d, model), 0
        else:
            beta = None if model.beta is None else matrix.rotated(model.beta, None)
            yield _posed(n, design.laws, d, replace(model, beta=beta)), 0
        return
    block = matrix.leading(d)
    general = lists or (model.omitted_signal and any(model.squares(len(design))[d:]))
    if not general:
        model = replace(model, beta=None if model.beta is None else model.beta[:d])
        if not block.rank or (block.rank <= n and not model.penalty):  # only the rank then counts
            yield _posed(n, list(map(Gaussian.from_variance, block.variances)), d, model), 0
            return
    aim = digits if insist or d <= QUICK_SIZE else min(digits, ROUGH_DIGITS)
    scales = [x for x in (*block.variances, model.penalty) if x] or [ONE]
    spread, pending, found = max(scales) / min(scales), None, False
    for basis in block.bases(proved=proved):
        if general and d <= QUICK_SIZE and not basis.whole.digits:
            continue  # Arb is quick here, and saves computing the risk twice
        rotated = (
            regression.in_basis(matrix, d, basis, n, model)
            if general
            else _turned(block, basis, n, model)
        )
        wanted = aim if basis.whole.polished or basis.whole.digits else digits
        if rotated is not None:
            found, pending = True, rotated
            if _promises(rotated, wanted):
                yield rotated, wanted
                pending = None
        if (basis.whole.digits or 0) > aim + 2 * spread.magnitude() + _NULL_DIGITS:
            break
    if pending is not None:
        yield pending, 0
    if not found:
        raise LimitError(
            f"this covariance's eigenbasis is not known well enough for a risk: it has {d:,} rows, "
            "and its smallest eigenvalue is too small, or ties with one that the rank drops, or "
            "the noise or the test covariance cannot be told from zero. Use Design.from_variances"
        )


def evaluate(
    design: Design,
    d: int,
    model: Model,
    digits: int | None,
    compute: Callable[[Problem], Value],
    *,
    biased: bool = True,
) -> Value:
    """`compute` with the eigenbasis's error, held to `digits` but for what that error takes away.

    Without `biased` the result has no bias in it, so the rotation of β does not reach it.
    """
    for rotated, wanted in rotations(
        design, d, model, digits or DEFAULT_DIGITS, insist=bool(digits)
    ):
        result = compute(rotated.problem)
        if digits is not None:
            result = accuracy.deliver(result, digits, result.method)
        widened = (rotated if biased else replace(rotated, slip=ZERO, drift=ZERO)).widen(result)
        if widened is result or accuracy.has_digits(widened, wanted):
            break
        if not accuracy.has_digits(result, wanted + 1) and widened.error < 2 * result.error:
            break  # the formula's own error is what is left
    if widened is not result and not accuracy.has_digits(widened, digits or 1):
        warn(
            f"this covariance's eigenbasis cannot be trusted to {digits or 1} digit(s) of the "
            f"result, {widened}. Design.from_variances takes eigenvalues as exact"
        )
    return widened
