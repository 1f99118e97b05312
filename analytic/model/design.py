"""A sample size and the features in the order they are revealed."""

from __future__ import annotations

import html
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..covariance import Covariance, roundoff
from ..errors import CalculatorError, InputError, warn
from ..exact import Number, inputs
from .features import Gaussian
from .law import Law, read_law

MAX_FEATURES = 10**6
MAX_SAMPLES = 10**9
_RUNS_SHOWN = 60


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Design:
    """n samples of independent features. The model of size d uses the first d of them."""

    n: int
    features: tuple[Any, ...]  # each a Law
    _covariance: Covariance | None

    def __init__(self, n: Number, features: Iterable[Law]) -> None:
        items = tuple(inputs.listing("features", features, MAX_FEATURES))
        if not items:
            raise InputError("features must hold at least one feature; got none")
        for index, item in enumerate(items):
            if not isinstance(item, Law):
                read_law(f"features[{index}]", item)
        object.__setattr__(self, "n", inputs.whole("n", n, 1, MAX_SAMPLES))
        object.__setattr__(self, "features", items)
        object.__setattr__(self, "_covariance", None)

    @classmethod
    def from_variances(
        cls, n: Number, variances: Iterable[Number], *, rank: int | None = None
    ) -> Design:
        """Independent Gaussian features with these variances.

        With `rank`, all but so many of the largest are round-off, of either sign, and become zero.
        """
        listed, doubts = inputs.listing("variances", variances, MAX_FEATURES), list[str]()
        if rank is not None and listed:
            limit = 2 * inputs.MAX_EXPONENT + 1
            signed = [inputs.rational(f"variances[{i}]", x, limit) for i, x in enumerate(listed)]
            listed, doubts = roundoff.with_rank(signed, rank)
        features = []
        for index, variance in enumerate(listed):
            try:
                features.append(Gaussian.from_variance(variance))
            except CalculatorError as error:
                hint = ". If it is round-off, state rank=" * ("at least 0" in str(error))
                raise type(error)(f"variances[{index}]: {error}{hint}") from None
        if rank is None:
            doubts = roundoff.doubts([feature.variance for feature in features])
        for doubt in doubts:
            warn(doubt)
        return cls(n, features)

    @classmethod
    def from_covariance(cls, n: Number, covariance: Any, *, rank: int | None = None) -> Design:
        """Gaussian features with this covariance matrix; β stays in the matrix's coordinates.

        `.features` holds the eigenvalues, but the model of size d fits the first d coordinates.
        An eigenvalue of round-off size needs `rank`.
        """
        matrix = Covariance.of(covariance, rank)
        for doubt in matrix.doubts:
            warn(doubt)
        return with_covariance(cls(n, eigenfeatures(matrix)), matrix)

    @property
    def laws(self) -> Sequence[Law]:
        """`features`, as a sequence that need not hold an object for each."""
        return self.features

    @property
    def covariance(self) -> Covariance | None:
        """The matrix of a design that was made from one."""
        return self._covariance

    def with_n(self, n: Number) -> Design:
        """The same features with another number of samples."""
        return with_covariance(Design(n, self.features), self._covariance)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Design) or (self.n, self.covariance) != (
            other.n,
            other.covariance,
        ):
            return False
        # The last digits of a matrix's eigenvalues vary with the machine.
        return self.covariance is not None or self.features == other.features

    def __hash__(self) -> int:
        return hash((self.n, self.covariance or self.features))

    def __len__(self) -> int:
        return len(self.features)

    def __repr__(self) -> str:
        if self._covariance is not None:
            return f"<Design of n={self.n} from a {len(self)}×{len(self)} covariance matrix>"
        runs = feature_runs(self)
        if len(runs) > _RUNS_SHOWN:
            first, last = self.features[0], self.features[-1]
            return f"<Design of n={self.n} with {len(self):,} features: {first}, ..., {last}>"
        parts: list[str] = []
        for single, group in itertools.groupby(runs, key=lambda run: run[1] == 1):
            if single:
                parts.append(repr([feature for feature, _ in group]))
            else:
                parts.extend(f"[{feature}] * {count}" for feature, count in group)
        return f"Design({self.n}, {' + '.join(parts)})"

    def _repr_html_(self) -> str:
        runs, rows, end = feature_runs(self), [], 0
        for feature, count in runs[:_RUNS_SHOWN]:
            places = f"{end + 1}" if count == 1 else f"{end + 1}–{end + count}"
            rows.append(f"<tr><td>{places}</td><td>{html.escape(repr(feature))}</td></tr>")
            end += count
        if end < len(self):
            rows.append(f"<tr><td>{end + 1}–{len(self)}</td><td>…</td></tr>")
        head = f"<caption>Design, n = {self.n}</caption><tr><th>d</th><th>feature</th></tr>"
        return f"<table>{head}{''.join(rows)}</table>"


def eigenfeatures(matrix: Covariance) -> list[Gaussian]:
    features = list(map(Gaussian.from_variance, matrix.variances))
    for feature in features:
        object.__setattr__(feature, "along_eigenvector", matrix.rotates)
    return features


def with_covariance(design: Design, matrix: Covariance | None) -> Design:
    """Finish a new design whose features are this matrix's eigenvalues."""
    object.__setattr__(design, "_covariance", matrix)
    return design


def feature_runs(design: Design) -> list[tuple[Law, int]]:
    return [(feature, len(list(run))) for feature, run in itertools.groupby(design.features)]
