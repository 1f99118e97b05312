"""A sample size and the features in the order they are revealed."""

from __future__ import annotations

import html
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..covariance import Covariance, roundoff
from ..errors import InputError, warn
from ..exact import Number, Runs, inputs
from .features import Gaussian
from .gaussians import MAX_FEATURES, Gaussians, read_counts, read_variances, require_listable
from .law import Law, read_law
from .others import Data, DataColumn, Frozen, GaussianMixture, read_table, together

MAX_SAMPLES = 10**9
_RUNS_SHOWN = 60


def _laws(given: Sequence[Any]) -> tuple[Law, ...]:
    laws, wrapped = list(given), dict[int, Law]()
    for index, item in enumerate(given):
        if not isinstance(item, Law):
            if id(item) not in wrapped:  # SciPy may integrate to find a law's moments
                read = Frozen.of if Frozen.takes(item) else read_law
                wrapped[id(item)] = read(f"features[{index}]", item)
            laws[index] = wrapped[id(item)]
        elif type(item) is GaussianMixture:  # the paper's laws are then drawn as the paper's
            laws[index] = item.simplest()
    return together(laws)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Design:
    """n samples of independent features, or of data. The model of size d uses the first d."""

    n: int
    _covariance: Covariance | None
    __match_args__ = ("n", "features")

    def __init__(self, n: Number, features: Iterable[Any]) -> None:
        items: Sequence[Law]
        if isinstance(features, Gaussians):
            items = vars(self)["laws"] = features
        else:
            items = vars(self)["features"] = _laws(
                inputs.listing("features", features, MAX_FEATURES)
            )
        if not items:
            raise InputError("features must hold at least one feature; got none")
        object.__setattr__(self, "n", inputs.whole("n", n, 1, MAX_SAMPLES))
        object.__setattr__(self, "_covariance", None)

    @classmethod
    def from_variances(
        cls,
        n: Number,
        variances: Iterable[Number],
        *,
        counts: Iterable[Number] | None = None,
        rank: int | None = None,
    ) -> Design:
        """Independent Gaussian features with these variances, each `counts` times in a row.

        With `rank`, all but so many of the largest are round-off, of either sign, and become zero.
        """
        values = read_variances(variances, signed=rank is not None)
        runs = Runs.of(values, None if counts is None else read_counts(counts, len(values)))
        if rank is not None and runs:
            runs, doubts = roundoff.ranked(runs, rank)
        else:
            doubts = roundoff.doubts(runs)
        for doubt in doubts:
            warn(doubt)
        return cls(n, Gaussians(runs))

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

    @classmethod
    def from_data(cls, n: Number, rows: Any) -> Design:
        """Samples and test points that are drawn from these rows, with replacement.

        `rows` has one row for each sample: lists, an array, a pandas frame or a sparse matrix.
        They are copied as float64, and neither centred nor scaled.
        """
        return cls(n, Data(read_table(rows)).columns())

    def gaussian(self) -> Design:
        """For a design from data: Gaussian features with the rows' uncentred second moments."""
        if (data := self.data) is None:
            raise InputError("gaussian() is for a design from Design.from_data; got another")
        moments, rank = data.second_moments()
        return Design.from_covariance(self.n, moments, rank=rank)

    @property
    def data(self) -> Data | None:
        """The rows of a design that was made from them."""
        first = self.laws[0]
        return first.data if isinstance(first, DataColumn) else None

    # A design is given one of these two, and makes the other when asked.
    @cached_property
    def features(self) -> tuple[Any, ...]:
        """Each feature's law."""
        require_listable("design.features", len(self))
        return tuple(self.laws)

    @cached_property
    def laws(self) -> Sequence[Law]:
        """`features`, as a sequence that need not hold an object for each."""
        turned = self._covariance or any(law.along_eigenvector for law in self.features)
        return self.features if turned else Gaussians.of(self.features) or self.features

    def __getstate__(self) -> dict[str, Any]:
        spare = "features" if isinstance(self.laws, Gaussians) else "laws"
        return {name: x for name, x in vars(self).items() if name != spare}

    @property
    def covariance(self) -> Covariance | None:
        """The matrix of a design that was made from one."""
        return self._covariance

    def with_n(self, n: Number) -> Design:
        """The same features with another number of samples."""
        return with_covariance(Design(n, self.laws), self._covariance)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Design) or (self.n, self.covariance) != (
            other.n,
            other.covariance,
        ):
            return False
        # The last digits of a matrix's eigenvalues vary with the machine.
        return self.covariance is not None or self.laws == other.laws

    def __hash__(self) -> int:
        return hash((self.n, self.covariance or Gaussians.of(self.laws) or self.laws))

    def __len__(self) -> int:
        return len(vars(self).get("features") or self.laws)

    def __repr__(self) -> str:
        if self._covariance is not None:
            return f"<Design of n={self.n} from a {len(self)}×{len(self)} covariance matrix>"
        if self.data is not None:
            return f"<Design of n={self.n} from {self.data}>"
        runs = list(itertools.islice(feature_runs(self), _RUNS_SHOWN + 1))
        if len(runs) > _RUNS_SHOWN:
            first, last = self.laws[0], self.laws[-1]
            return f"<Design of n={self.n} with {len(self):,} features: {first}, ..., {last}>"
        parts: list[str] = []
        for single, group in itertools.groupby(runs, key=lambda run: run[1] == 1):
            if single:
                parts.append(repr([feature for feature, _ in group]))
            else:
                parts.extend(f"[{feature}] * {count}" for feature, count in group)
        return f"Design({self.n}, {' + '.join(parts)})"

    def _repr_html_(self) -> str:
        if self.data is not None:
            return f"<p>Design, n = {self.n}, from {self.data}</p>"
        rows, end = [], 0
        for feature, count in itertools.islice(feature_runs(self), _RUNS_SHOWN):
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


def feature_runs(design: Design) -> Iterator[tuple[Law, int]]:
    if isinstance(design.laws, Gaussians):
        return design.laws.runs()
    return ((feature, len(list(run))) for feature, run in itertools.groupby(design.laws))
