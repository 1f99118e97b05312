"""A full covariance matrix: its rank, and its eigenbasis at each level of precision."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from flint import fmpq_mat

from ..errors import InputError, LimitError, warn
from ..exact import ONE, ZERO, Exact, inputs
from . import eigenvalues, matrices, roundoff
from .eigenvalues import Decomposition
from .recent import Recent
from .roundoff import EPS, EPS32, NEGLIGIBLE, Roundoff, share

QUICK_SIZE = 150  # refined in Arb within a second
MAX_REFINED_SIZE = 1500  # at the first level, in about ten minutes
ANY_DIGITS_SIZE = 120
_PROVED, _MEASURED, _POLISHED = 0, 1, 2  # the levels in float64
_LEVELS = [30 * 2**k for k in range(10)]  # fixed, so that no result depends on earlier calls
_COARSEST = float(np.finfo(np.float16).eps)
_REMEMBERED_SIZE, _remembered = 300, Recent(4)


@dataclass(frozen=True)
class Eigenbasis:
    """The eigenvalues that the rank keeps, largest first, and their places in a decomposition.

    `shared` has what was last rotated into this basis.
    """

    whole: Decomposition
    kept: list[int]
    shared: Recent = field(default_factory=lambda: Recent(4), compare=False)

    @cached_property
    def values(self) -> list[Exact]:
        return [self.whole.values[i] for i in self.kept]

    @cached_property
    def dropped(self) -> list[Exact]:
        return [self.whole.values[i] for i in set(range(len(self.whole.values))) - set(self.kept)]


class Covariance:
    """A symmetric positive semidefinite matrix of known rank. `doubts` are what to warn of.

    A `saved` matrix was accepted once, in a type that may have been as coarse as float16.
    """

    def __init__(self, matrix: Any, rank: int | None, *, saved: bool = False) -> None:
        self.source, epsilon = matrices.read("covariance", matrix)
        epsilon = _COARSEST if saved else epsilon
        self._given = given = Roundoff.of(self.source[self.source.astype(bool)])
        self.matrix = matrices.symmetric("covariance", self.source, given, epsilon)
        size, self._levels = len(self.matrix), dict[int, tuple[Eigenbasis, bool]]()
        self.shared = Recent(1)
        self._block: Covariance | None = None
        self.is_diagonal = np.count_nonzero(self.matrix) == np.count_nonzero(np.diag(self.matrix))
        # Judged against the largest eigenvalue alone, this share of it may be round-off.
        slack = 0.0 if self.is_diagonal else 4 * size * epsilon
        diagonal = [inputs.rational("covariance", x) for x in np.diag(self.source)]
        if self.is_diagonal:
            self._axes = np.array(sorted(range(size), key=diagonal.__getitem__, reverse=True))
            kept, self.doubts = diagonal, roundoff.doubts(diagonal)
            if rank is not None:
                kept, self.doubts = roundoff.with_rank(diagonal, rank)
            values = [kept[i] for i in self._axes if kept[i]]
            self.rank, self.diagonal = len(values), kept
        else:
            (self._axes,) = np.nonzero(self.matrix.any(axis=0))
            self._live = self.matrix[np.ix_(self._axes, self._axes)]
            self._noise, in_noise = matrices.noise(self._live, given)
            self._float = eigenvalues.in_float64(self._live)
            most = len(self._axes)
            self.rank = most if rank is None else inputs.whole("rank", rank, 0, most)
            self.doubts = self._judge(in_noise, slack) if rank is None else []
            floor = share(max(diagonal), (16 * min(given.relative, EPS32)) ** 2)
            constant = sum(self._is_constant(i, diagonal, floor) for i in range(size))
            if rank is None and constant and not self.doubts:
                self.doubts = [roundoff.may_be_zero(f"{constant} variance(s)", most - constant)]
            self._basis = self._resolved(diagonal)
            if rank is not None:
                self.doubts = self._judge_dropped(floor, slack)
            values = self._basis.values
        self.variances = values + [ZERO] * (size - self.rank)
        self.rotates = not self.is_diagonal or bool((self._axes != np.arange(size)).any())

    @classmethod
    def of(cls, matrix: Any, rank: int | None) -> Covariance:
        """A small matrix of floats that was just seen comes back with the work done on it."""
        source, epsilon = entries = matrices.read("covariance", matrix)
        small = source.dtype != object and len(source) <= _REMEMBERED_SIZE
        if not (small and (rank is None or type(rank) is int)):
            return cls(entries, rank)
        return _remembered.get((source.tobytes(), epsilon, rank), lambda: cls(entries, rank))

    def _is_constant(self, i: int, diagonal: list[Exact], floor: Exact) -> bool:
        """Centring a constant column leaves round-off squared, which correlates with nothing."""
        if not (diagonal[i] < floor and roundoff.is_printed(diagonal[i])):
            return False
        scale = np.sqrt(self.matrix[i, i]) * np.sqrt(np.diag(self.matrix))
        lone = (abs(self.matrix[i]) > NEGLIGIBLE * scale).sum() == 1
        return bool(lone) or diagonal[i] < share(max(diagonal), (16 * EPS) ** 2)

    def _judge(self, in_noise: np.ndarray, slack: float) -> list[str]:
        """Refuse or warn of eigenvalues that cannot be told from zero."""
        least, blur = min(self._float.values), share(max(self._float.values), slack)
        if in_noise[0] < -1 and (least < -blur or in_noise[0] < -1000):
            found = f"the eigenvalue {float(least):.6g}" if least < -blur else "one below 0"
            raise InputError(f"covariance must be positive semidefinite; got {found}")
        if not (count := int((in_noise <= 1).sum())):
            return []
        if least <= blur:
            raise InputError(
                f"covariance has {count} eigenvalue(s) of round-off size, and the risk turns on "
                f"whether they are zero. State the rank: rank={self.rank - count} if they are"
            )
        return [roundoff.may_be_zero(f"{count} eigenvalue(s)", self.rank - count)]

    def _round_off(self, whole: Decomposition) -> list[Exact]:
        """What round-off can add to each eigenvalue."""
        return [inputs.rational("noise", x) for x in self._noise @ whole.floats() ** 2]

    def _judge_dropped(self, floor: Exact, slack: float) -> list[str]:
        whole, kept = self._basis.whole, set(self._basis.kept)
        pairs = enumerate(zip(whole.values, self._round_off(whole), strict=True))
        blur = whole.error + floor
        clear = [
            value for i, (value, noise) in pairs if i not in kept and abs(value) > noise + blur
        ]
        return roundoff.check_dropped(
            clear, share(max(whole.values), max(NEGLIGIBLE, slack)), self.rank
        )

    def _choose(self, whole: Decomposition) -> tuple[Eigenbasis, bool]:
        """The rank drops round-off first, which in mixed units need not be what is smallest."""
        values = whole.values
        clear = [value > noise for value, noise in zip(values, self._round_off(whole), strict=True)]
        kept = sorted(range(len(values)), key=lambda i: (clear[i], values[i]), reverse=True)
        kept = sorted(kept[: self.rank], key=values.__getitem__, reverse=True)
        sure = len(kept) == len(values) or all(clear[i] for i in kept)
        return Eigenbasis(whole, kept), sure or whole.error < share(ONE, self._noise.min())

    def _level(self, level: int, make: Callable[[], Decomposition]) -> tuple[Eigenbasis, bool]:
        if level not in self._levels:
            self._levels.setdefault(level, self._choose(make()))
        return self._levels[level]

    def _choices(self, proved: bool) -> Iterator[tuple[Eigenbasis, bool]]:
        """The basis at each level, and whether the rank's choice in it is sure."""
        size, vectors = len(self._live), self._float.vectors

        def block() -> np.ndarray:
            return self.source[np.ix_(self._axes, self._axes)]

        def refine(start: np.ndarray, digits: int) -> Decomposition:
            return eigenvalues.refined(block(), start, digits)

        if proved:
            yield self._level(_PROVED, lambda: eigenvalues.in_float64(self._live, proved=True))
        else:
            yield self._level(_MEASURED, lambda: self._float)
            yield self._level(_POLISHED, lambda: eigenvalues.polished(block(), self._float))
        for digits in _LEVELS:
            if size > ANY_DIGITS_SIZE and size * (digits / _LEVELS[0]) ** 0.5 > MAX_REFINED_SIZE:
                return
            # Each level starts from the one before, whichever levels were asked for earlier.
            found = self._level(digits, partial(refine, vectors, digits))
            yield found
            vectors = found[0].whole.vectors

    def _resolved(self, diagonal: list[Exact]) -> Eigenbasis:
        """The first basis in which the rank's choice is sure, and all that it keeps is positive."""
        margin = 10**6 if len(self._live) <= QUICK_SIZE else 2
        hopeless = min(x for x in diagonal if x) * Exact(1, -40) if any(diagonal) else ZERO
        for basis, sure in self._choices(False):
            whole = basis.whole
            if not self.rank or (sure and basis.values[-1] > margin * whole.error):
                return basis
            if sure and (basis.values[-1] < -whole.error or whole.error < hopeless or not hopeless):
                raise InputError(
                    "covariance must be positive semidefinite, and rank must not count an "
                    f"eigenvalue of zero or less; got the rank {self.rank}"
                )
        raise LimitError(
            f"this covariance's smallest eigenvalues need more precision than {len(self._live):,} "
            "rows allow. Pass its eigenvalues to Design.from_variances"
        )

    def bases(self, *, proved: bool = False) -> Iterator[Eigenbasis]:
        """Ever more precise eigenbases, each made when asked."""
        if self.is_diagonal:
            eye, kept = np.eye(len(self._axes)), list(range(self.rank))
            for digits in _LEVELS:
                if digits not in self._levels:
                    whole = Decomposition(self.variances, eye, ZERO, ZERO, digits)
                    self._levels[digits] = Eigenbasis(whole, kept), True
                yield self._levels[digits][0]
            return
        for basis, sure in self._choices(proved):
            if sure or basis is self._basis:
                yield basis

    def rotated(self, beta: Sequence[Exact], basis: Eigenbasis | None) -> tuple[Exact, ...]:
        """β along the eigenvectors. A diagonal matrix needs no basis."""
        along = [beta[i] for i in self._axes]
        if basis is not None:
            turned = basis.whole.rotated(along)
            along = [turned[i] for i in basis.kept]
        return (*along, *[ZERO] * (len(beta) - len(along)))

    def frame(self, basis: Eigenbasis) -> np.ndarray:
        """The kept eigenvectors as columns, in all the coordinates, as exact floats or balls."""
        vectors = basis.whole.vectors
        frame = np.zeros((len(self.matrix), self.rank), dtype=vectors.dtype)
        frame[self._axes] = vectors[:, basis.kept]
        return frame

    def _exact_rank(self, size: int) -> int:
        block = matrices.exact(self.source[:size, :size])
        return int(fmpq_mat([[x.shifted(0) for x in row] for row in block]).rank())

    def _leading_rank(self, size: int) -> tuple[int, list[str]]:
        """The rank of a leading block, and what to warn of."""
        live = np.flatnonzero(self.matrix[:size, :size].any(axis=0))
        most = min(self.rank, len(live))
        dropped = min(len(live), int(self.matrix.any(axis=0).sum()) - self.rank)
        if dropped:
            in_noise = matrices.noise(self.matrix[np.ix_(live, live)], self._given)[1]
            dropped = min(dropped, int((in_noise <= 1).sum()))
        if (clear := len(live) - dropped) >= most:
            return most, []
        if self._exact_rank(len(self.matrix)) == self.rank:  # so the entries have no round-off
            return self._exact_rank(size), []
        return clear, [
            f"the first {size} coordinates are taken to have rank {clear}, since their other "
            "eigenvalues look like round-off, and the risk turns on that. To state the rank, pass "
            "the leading block to Design.from_covariance"
        ]

    def leading(self, size: int) -> Covariance:
        """The block of the first coordinates. It warns if its rank is in doubt."""
        if size == len(self.matrix):
            return self
        if (known := self._block) is None or len(known.matrix) != size:
            rank, doubts = self._leading_rank(size)
            known = Covariance(self.source[:size, :size], rank, saved=True)
            known.doubts, self._block = doubts, known
        for doubt in known.doubts:
            warn(doubt)
        return known

    def square_root(self) -> np.ndarray:
        """A matrix R with RᵀR the covariance."""
        root, scales = np.zeros(self.matrix.shape), np.sqrt([float(v) for v in self.variances])
        if self.is_diagonal:
            root[np.arange(len(root)), self._axes] = 1
        else:
            root[: self.rank, self._axes] = self._basis.whole.floats()[:, self._basis.kept].T
        return scales[:, None] * root

    def __getstate__(self) -> dict[str, Any]:
        return {"source": self.source, "rank": self.rank}  # Arb's matrices do not pickle

    def __setstate__(self, state: dict[str, Any]) -> None:
        Covariance.__init__(self, state["source"], state["rank"], saved=True)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Covariance) or self.source.shape != other.source.shape:
            return False
        return self.rank == other.rank and bool((self.source == other.source).all())

    def __hash__(self) -> int:
        return hash((self.matrix.tobytes(), self.rank))
