"""The problem that a design and the model arguments pose at one size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..errors import InputError, NoFormulaError
from ..exact import ONE, ZERO, Exact, Number, inputs
from .design import Design
from .features import Gaussian, Mixture
from .law import Law
from .reading import Model


def read_size(design: Design, d: Number | None) -> int:
    size = len(design) if d is None else inputs.whole("d", d)
    if size > len(design):
        raise InputError(f"d must be at most the design's {len(design)} features; got {size}")
    if size < len(design) and design.covariance is not None:
        raise InputError(
            f"d must be the full size, {len(design)}, for a design made from a covariance matrix; "
            f"got {size}. For the first d coordinates, pass the leading d×d block"
        )
    return size


@dataclass(frozen=True)
class Group:
    """`count` features with one law. `signal` is the sum of their E β_j²."""

    feature: Any  # a Law, of a class that the method's Scope names
    count: int
    signal: Exact


@dataclass(frozen=True)
class Problem:
    """risk = scale·(bias + noise·V + omitted), over the features that are not zero."""

    n: int
    groups: tuple[Group, ...]
    noise: Exact = ONE
    omitted: Exact = ZERO
    scale: Exact = ONE
    model: Model = field(default_factory=Model)

    @classmethod
    def of(cls, n: int, features: Sequence[Law], d: int, model: Model) -> Problem:
        squares, totals = model.squares(len(features)), dict[Law, tuple[int, Exact]]()
        for feature, square in zip(features[:d], squares, strict=False):
            if not (law := feature.simplest()).is_zero:
                count, signal = totals.get(law, (0, ZERO))
                totals[law] = count + 1, (signal + square if square else signal)
        omitted = ZERO
        if model.omitted_signal:
            left_out = [pair for pair in zip(features[d:], squares[d:], strict=True) if pair[1]]
            if any(f.mean for f, _ in left_out):
                raise NoFormulaError("an omitted feature acts as noise only if its mean is 0")
            omitted = sum((f.variance * square for f, square in left_out), ZERO)
        groups = tuple(Group(law, *total) for law, total in totals.items())
        scale = ONE / d**2 if model.normalized else ONE
        return cls(n, groups, model.noise_sd**2 + omitted, omitted, scale, model)

    @cached_property
    def d(self) -> int:
        """The number of features that count towards the threshold."""
        return sum(group.count for group in self.groups)

    @cached_property
    def laws(self) -> tuple[Law, ...]:
        """One law of each class."""
        return tuple({type(group.feature): group.feature for group in self.groups}.values())

    @cached_property
    def mixtures(self) -> tuple[Group, ...]:
        return tuple(group for group in self.groups if isinstance(group.feature, Mixture))

    @cached_property
    def gaussians(self) -> tuple[Group, ...]:
        return tuple(group for group in self.groups if isinstance(group.feature, Gaussian))

    @property
    def mixture_count(self) -> int:
        return sum(group.count for group in self.mixtures)

    @property
    def needs_variance(self) -> bool:
        return bool(self.noise) and self.d > 0

    @property
    def needs_bias(self) -> bool:
        return self.d > self.n and any(group.signal for group in self.groups)

    @property
    def is_infinite(self) -> bool:
        return self.needs_variance and abs(self.n - self.d) <= 1

    def bias_only(self) -> Problem:
        return replace(self, noise=ZERO)

    def variance_only(self) -> Problem:
        groups = tuple(replace(group, signal=ZERO) for group in self.groups)
        return replace(self, groups=groups, omitted=ZERO)
