"""A problem's Gaussian features as float64 arrays, for the methods that sum over many."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..exact import ONE, Exact

_NEAR_ONE = 50  # decades within which the largest number needs no unit


@dataclass(frozen=True)
class Scaled:
    """Numbers as `floats` times `unit`, each within a factor 1 ± 2⁻⁵⁰.

    That fails only for one below 1e-300 of the unit, which `logs` shows: log|number/unit|.
    """

    floats: np.ndarray
    unit: Exact
    logs: np.ndarray

    @classmethod
    def of(cls, numbers: Sequence[Exact]) -> Scaled:
        logs = np.array([number.log() for number in numbers])
        power = round(logs.max() / math.log(10)) if any(numbers) else 0
        if abs(power) <= _NEAR_ONE:
            return cls(np.array([float(number) for number in numbers]), ONE, logs)
        unit = Exact(1, power)
        return cls(np.array([float(x / unit) for x in numbers]), unit, logs - unit.log())


class Arrays(NamedTuple):
    """One row for `counts` equal features, as in a Group, but two rows may be alike.

    Rows keep the design's order, and where the problem has a `cross`, that of its groups.
    """

    variances: Scaled
    counts: np.ndarray
    signals: Scaled
    tests: Scaled | None
    linears: Scaled | None
