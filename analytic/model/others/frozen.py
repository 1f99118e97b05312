"""A frozen distribution of SciPy as a feature's law."""

from __future__ import annotations

import math
import sys
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...errors import InputError
from ...exact import Exact, inputs
from ..law import Law


@dataclass(frozen=True, repr=False)
class Frozen(Law):
    """Its moments are SciPy's, in float64, so it is for simulation alone. It may be discrete."""

    key: tuple[Any, ...]
    distribution: Any = field(compare=False)
    variance: Exact = field(compare=False)
    mean: Exact = field(compare=False)

    @staticmethod
    def takes(thing: object) -> bool:
        stats = sys.modules.get("scipy.stats")  # without it there is none, and it is slow to import
        return stats is not None and isinstance(thing, stats.distributions.rv_frozen)

    @classmethod
    def of(cls, name: str, given: Any) -> Frozen:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            mean, variance = given.stats("mv")
        if not math.isfinite(variance):
            raise InputError(f"{name} must have a finite variance")
        moments = (inputs.rational(name, float(x)) for x in (variance, mean))
        return cls(
            (given.dist.name, given.args, tuple(sorted(given.kwds.items()))), given, *moments
        )

    def draw(self, rng: np.random.Generator, shape: Any) -> np.ndarray:
        return np.asarray(self.distribution.rvs(size=shape, random_state=rng), dtype=float)

    def __repr__(self) -> str:
        return f"stats.{self.key[0]}{self.key[1]}"
