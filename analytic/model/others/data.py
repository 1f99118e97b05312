"""A user's rows as the law of a sample."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import NoFormulaError
from ...exact import Exact, inputs
from ..law import Law


class Data:
    """Rows of float64, each as likely as any other."""

    def __init__(self, rows: Any) -> None:
        self.rows = np.array(rows, dtype=float)
        self.rows.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Data) and np.array_equal(self.rows, other.rows)

    def __hash__(self) -> int:
        return hash(self.rows.shape)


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
