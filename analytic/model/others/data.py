"""A user's rows as the law of a sample. docs/derivations.md says how their rank is decided."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...covariance import roundoff
from ...errors import InputError, LimitError, NoFormulaError, warn
from ...exact import Exact, inputs
from ..law import Law
from .cells import check_shape

_ULPS = 64  # that centring and scaling may leave in an entry
_COARSEST = 1e-4  # of a column's size: rounding beyond it is part of what was measured
_SQUARED = 1e-6  # of the largest singular value: the least whose square keeps three digits
_LEFT = 1e-9  # of the largest column: what centring may leave of a constant one
_MAX_MOMENTS = 4000  # columns, as in a covariance


def rank_cut(n: int, d: int) -> float:
    """The largest singular value that round-off gives an n × d matrix of entries up to 1."""
    return _ULPS * roundoff.EPS * (n * d) ** 0.5


class Data:
    """Rows of float64, each as likely as any other. It takes over the array that it is given."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = np.ascontiguousarray(rows)
        self.rows.flags.writeable = False
        self.scales = abs(self.rows).max(axis=0)
        self.key = self.rows.shape, hashlib.sha256(self.rows.data).digest()

    def columns(self) -> tuple[DataColumn, ...]:
        return tuple(DataColumn(self, index) for index in range(self.rows.shape[1]))

    def root(self, d: int) -> np.ndarray:
        """A triangular R with RᵀR the second moments of the first d columns."""
        return np.linalg.qr(self.rows[:, :d], mode="r") / len(self.rows) ** 0.5

    def singular_values(self, root: np.ndarray) -> np.ndarray:
        """Of `root`, with each column over its largest entry in the data: all but round-off."""
        scales = self.scales[: root.shape[1]]
        values = np.linalg.svd(root / np.where(scales > 0, scales, 1), compute_uv=False)
        return values[values > rank_cut(1, len(scales))]

    def warn_of_round_off(self, root: np.ndarray) -> None:
        """Of what counts towards the rank of `root`, though it looks like round-off."""
        scales = self.scales[: root.shape[1]]
        rows, live = self.rows[:, : len(scales)], scales > 0
        constant = (rows == rows[0]).all(axis=0)
        centred = (abs(rows.mean(axis=0)) <= _LEFT * scales)[~constant].all()
        floor = np.where(constant & centred, _LEFT, rank_cut(1, 1)) * scales.max()
        if len(faint := np.flatnonzero(live & (scales < floor))):
            warn(
                f"rows[:, {faint[0]}] is at most {scales[faint[0]]:.1e} in size, which may be the "
                f"round-off of columns up to {scales.max():.1e}. It is counted as a feature, and "
                "the risk turns on that. Set it to 0 if it is round-off"
            )
        broken = rows != np.rint(rows)  # whole numbers are taken for exact
        if (given := roundoff.Roundoff.of(rows[broken])).relative + given.absolute < rank_cut(1, 1):
            return
        errors = np.minimum(given.relative * scales + given.absolute, _COARSEST * scales)
        errors = np.maximum(errors * broken.any(axis=0), rank_cut(1, 1) * scales)
        clear = (np.linalg.svd(root[:, live] / errors[live], compute_uv=False) > 1).sum()
        if (count := len(self.singular_values(root)) - clear) > 0:
            warn(
                f"{count} combination(s) of the data's columns vanish up to the rounding of the "
                "digits given, as after centring in float32. They are counted as features, and the "
                "risk turns on that. Drop a dependent column, or pass the data in full precision"
            )

    def second_moments(self) -> tuple[np.ndarray, int]:
        """E xxᵀ, and its rank."""
        if (d := len(self.scales)) > _MAX_MOMENTS:
            raise LimitError(f"gaussian() takes at most {_MAX_MOMENTS:,} columns; got {d:,}")
        values = self.singular_values(root := self.root(d))
        if len(values) and values[-1] < _SQUARED * values[0]:
            raise LimitError(
                "float64 cannot hold the second moments of these data: their columns are "
                f"dependent to within {values[-1] / values[0]:.1e}, but not to within its "
                "round-off. Drop a dependent column, or centre the data in float64"
            )
        self.warn_of_round_off(root)
        shares = self.rows / len(self.rows) ** 0.5
        return shares.T @ shares, len(values)

    def __reduce__(self) -> tuple[Any, ...]:
        return Data, (self.rows,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Data) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return "data of {:,} × {:,} numbers".format(*self.rows.shape)


@dataclass(frozen=True, repr=False)
class DataColumn(Law):
    """One column of a design's rows. It is drawn only with the others."""

    data: Data
    index: int

    @cached_property
    def mean(self) -> Exact:  # type: ignore[override]
        return inputs.rational("mean", float(self.data.rows[:, self.index].mean()))

    @cached_property
    def variance(self) -> Exact:
        return inputs.rational("variance", float(self.data.rows[:, self.index].var()))

    def draw(self, rng: np.random.Generator, shape: Any) -> np.ndarray:
        raise NoFormulaError("a column of data is drawn with its rows; pass the design itself")

    def __repr__(self) -> str:
        return f"<column {self.index + 1} of the data>"


def together(laws: Sequence[Law]) -> tuple[Law, ...]:
    """A design's laws. Any choice of one data set's columns becomes a data set of its own."""
    if not (columns := [law for law in laws if isinstance(law, DataColumn)]):
        return tuple(laws)
    data, picks = columns[0].data, [column.index for column in columns]
    for index, law in enumerate(laws):
        if not (isinstance(law, DataColumn) and law.data == data):
            raise InputError(
                f"features[{index}] must be a column of the same data as the others, since data "
                f"are drawn as whole rows; got {law!r}. Put all the columns in one table for "
                "Design.from_data"
            )
    if picks == list(range(len(data.scales))):
        return tuple(laws)
    check_shape([len(data.rows), len(picks)])
    return Data(data.rows[:, picks]).columns()
