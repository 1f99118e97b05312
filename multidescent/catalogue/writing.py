"""Shorthand for the catalogue's entries."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from analytic import Design, Gaussian, Value
from analytic.model import Feature
from montecarlo.engine import averaging

from ..verifying import Claim

Sides: TypeAlias = tuple[Any, Any] | tuple[Any, Any, str]

ROOM = {"n > d + 2": lambda n, d: n > d + 2}
PAPER_RANGE = {"d + 2 < √(2n)": lambda n, d: (d + 2) ** 2 < 2 * n}


def registrar(entries: list[Claim]) -> Callable[..., Callable[[Any], Any]]:
    """A decorator that files a function as a claim, with its docstring as the statement."""

    def claim(name: str, source: str, relation: str, **details: Any) -> Callable[[Any], Any]:
        def file(sides: Any) -> Any:
            statement = " ".join(
                (details.pop("statement", None) or inspect.getdoc(sides) or "").split()
            )
            entries.append(
                Claim(sides, relation, name=name, statement=statement, source=source, **details)
            )
            return sides

        return file

    return claim


def gaussians(n: int, count: int, *more: Feature) -> Design:
    return Design(n, [*[Gaussian()] * count, *more])


def least(values: list[Value]) -> Value:
    return min(values, key=lambda value: value.lower)


def simulated(
    draw: Callable[[np.random.Generator, int], np.ndarray], seed: int, rtol: float
) -> Value:
    """The mean of a simple draw."""
    source = averaging.Source(
        lambda rng, count: draw(rng, count)[:, None], 1e-7, 50_000, least=20_000
    )
    result = averaging.average(source, averaging.Settings.read(rtol, seed, 10**7))
    return Value.estimate(result.mean[0], result.error[0])
