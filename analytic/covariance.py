"""A full covariance matrix, rotated to its eigenbasis with the error of doing so."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import mpmath
import numpy as np

from . import inputs
from .errors import InputError, LimitError
from .exact import ZERO, Exact

MAX_SIZE = 4000
MAX_PRECISE_SIZE = 120
_EPS = float(np.finfo(float).eps)
_NEGLIGIBLE = 1e-5  # the largest share of the top eigenvalue that a stated rank may drop


@dataclass(frozen=True)
class Eigenbasis:
    """Eigenvalues, largest first, and β along them. `error` is relative to the largest."""

    variances: list[Exact]
    beta: tuple[Exact, ...] | None
    error: Exact


def _read(matrix: Any) -> tuple[np.ndarray, float]:
    """The entries, as float64 or as Exact, and the relative size of their round-off."""
    rows = matrix.tolist() if hasattr(matrix, "rows") else matrix  # SymPy's and mpmath's matrices
    source = np.asarray(rows) if hasattr(rows, "__array__") else np.array(rows, dtype=object)
    if source.ndim != 2 or source.shape[0] != source.shape[1] or not source.size:
        raise InputError(f"covariance must be a square matrix; got shape {source.shape}")
    if len(source) > MAX_SIZE:
        raise LimitError(
            f"covariance must have at most {MAX_SIZE:,} rows; got {len(source):,}. "
            "Pass its eigenvalues to Design.from_variances"
        )
    if source.dtype == object and all(type(entry) is float for entry in source.flat):
        source = source.astype(float)
    if source.dtype.kind == "f" and source.itemsize <= 8 and np.isfinite(source).all():
        printed = source if source.itemsize == 8 else source.astype(str)
        return printed.astype(float), float(np.finfo(source.dtype).eps)
    exact = [inputs.rational(f"covariance{list(at)}", x, 150) for at, x in np.ndenumerate(source)]
    return np.array(exact, dtype=object).reshape(source.shape), _EPS


class Covariance:
    """A symmetric positive semidefinite matrix whose rank is beyond doubt."""

    def __init__(self, matrix: Any, rank: int | None) -> None:
        self.source, roundoff = _read(matrix)
        self.matrix = self._symmetric(self.source.astype(float), roundoff)
        size, diagonal = len(self.matrix), np.diag(self.matrix)
        self.is_diagonal = np.count_nonzero(self.matrix) == np.count_nonzero(diagonal)
        if self.is_diagonal:
            order = np.argsort(-diagonal, kind="stable")
            values, self.vectors, noise = diagonal[order], np.eye(size)[:, order], 0.0
        else:
            values, self.vectors = (part[..., ::-1] for part in np.linalg.eigh(self.matrix))
            noise = 4 * size * roundoff * float(abs(values).max())
        self.rank = self._rank(values, rank, noise)
        self._values = np.where(np.arange(size) < self.rank, values, 0.0)
        doubtful = self.rank > 0 and values[self.rank - 1] <= noise
        self.variances = (self.precise(None, 40) if doubtful else self.rough(None)).variances

    @staticmethod
    def _symmetric(matrix: np.ndarray, roundoff: float) -> np.ndarray:
        diagonal = np.diag(matrix)
        if (diagonal < 0).any():
            at = int(diagonal.argmin())
            raise InputError(
                "covariance must be positive semidefinite; "
                f"got the negative variance {diagonal[at]} at [{at}, {at}]"
            )
        scale = np.outer(np.sqrt(diagonal), np.sqrt(diagonal))
        excess = abs(matrix - matrix.T) - 4 * len(matrix) * roundoff * scale
        if (excess > 0).any():
            i, j = np.unravel_index(excess.argmax(), excess.shape)
            raise InputError(
                f"covariance must be symmetric; got {matrix[i, j]} at [{i}, {j}] "
                f"and {matrix[j, i]} at [{j}, {i}]"
            )
        return (matrix + matrix.T) / 2

    def _rank(self, values: np.ndarray, stated: int | None, noise: float) -> int:
        slack = noise if stated is None else max(noise, _NEGLIGIBLE * values[0])
        if values[-1] < -slack:
            raise InputError(
                f"covariance must be positive semidefinite; got the eigenvalue {values[-1]:.6g}"
            )
        most, clear = int(self.matrix.any(axis=0).sum()), int((values > noise).sum())
        if stated is None:
            if clear < most:
                raise InputError(
                    f"covariance has {most - clear} eigenvalue(s) of round-off size, within "
                    f"{noise:.1e} of zero, and the risk turns on whether they are zero. "
                    f"State the rank: rank={clear} if they are"
                )
            return most
        rank = inputs.whole("rank", stated, 0, most)
        if rank < most and values[rank] > slack:
            raise InputError(
                f"rank must not drop an eigenvalue far above round-off; got rank={rank}, "
                f"which drops {values[rank]:.6g}"
            )
        return rank

    def rough(self, beta: Sequence[Exact] | None) -> Eigenbasis:
        """The float64 decomposition, which for a diagonal matrix is exact."""
        if self.is_diagonal:
            order = self.vectors.argmax(axis=0)
            variances = [inputs.rational("covariance", self.source[i, i]) for i in order]
            kept = variances[: self.rank] + [ZERO] * (len(order) - self.rank)
            return Eigenbasis(kept, None if beta is None else tuple(beta[i] for i in order), ZERO)
        vectors, values = self.vectors[:, : self.rank], self._values[: self.rank]
        residual = np.linalg.norm((self.matrix @ vectors - vectors * values) / values[0], axis=0)
        turned = None
        if beta is not None:
            unit = max(map(abs, beta)) or Exact(1)
            along = self.vectors.T @ np.array([float(b / unit) for b in beta])
            turned = tuple(inputs.rational("beta", b) * unit for b in along)
        variances = [inputs.rational("covariance", v) for v in self._values]
        return Eigenbasis(variances, turned, inputs.rational("error", residual.max() + _EPS))

    def precise(self, beta: Sequence[Exact] | None, digits: int) -> Eigenbasis:
        """The decomposition of the exact entries, to `digits` digits of the largest eigenvalue."""
        size = len(self.matrix)
        if size > MAX_PRECISE_SIZE:
            raise LimitError(
                f"eigenvalues beyond float64's accuracy are found for at most {MAX_PRECISE_SIZE} "
                f"rows; got {size}. Ask for fewer digits, or use Design.from_variances"
            )
        context = mpmath.MPContext()
        context.dps = digits + 10
        rows = [[context.mpf(inputs.rational("covariance", x)) for x in row] for row in self.source]
        matrix = context.matrix(rows)
        values, vectors = context.eigsy((matrix + matrix.T) / 2)
        order = sorted(range(size), key=lambda i: -values[i])
        if values[order[self.rank - 1]] <= values[order[0]] * context.mpf(10) ** (5 - digits):
            raise InputError(f"rank must not count an eigenvalue of zero or less; got {self.rank}")
        variances = [inputs.rational("covariance", str(values[i])) for i in order[: self.rank]]
        turned = None
        if beta is not None:
            along = vectors.T * context.matrix([context.mpf(b) for b in beta])
            turned = tuple(inputs.rational("beta", str(along[i])) for i in order)
        return Eigenbasis(variances + [ZERO] * (size - self.rank), turned, Exact(1, -digits))

    def proved_error(self) -> float:
        """A bound on the 2-norm distance to a matrix with the rough eigenvalues, over the largest.

        It is the residual, the loss of orthogonality, and the rounding of both in float64.
        """
        if self.is_diagonal:
            return 0.0
        size, q, top = len(self.matrix), self.vectors, self._values[0]
        values = np.einsum("ij,ij->j", q, self.matrix @ q) / top
        values[: self.rank] = self._values[: self.rank] / top
        residual = np.linalg.norm(self.matrix / top - (q * values) @ q.T)
        skew = np.linalg.norm(q.T @ q - np.eye(size))
        return float(2 * (residual + skew) + 4 * (size + 2) * size * _EPS)

    def square_root(self) -> np.ndarray:
        """A matrix R with RᵀR the covariance."""
        return (self.vectors * np.array([math.sqrt(v) for v in self.variances])).T

    def __eq__(self, other: object) -> bool:
        same_shape = isinstance(other, Covariance) and self.source.shape == other.source.shape
        return same_shape and self.rank == other.rank and bool((self.source == other.source).all())  # type: ignore[attr-defined]

    def __hash__(self) -> int:
        return hash((self.matrix.tobytes(), self.rank))
