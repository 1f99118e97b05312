"""The model arguments that every risk takes, and the problem that they pose at one size."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from ..errors import InputError
from ..exact import ONE, ZERO, Exact, Number, inputs
from .design import MAX_FEATURES, Design
from .features import Feature, Gaussian, Mixture, as_feature


@dataclass(frozen=True)
class Model:
    """The noise, the signal and the normalisation, checked against a design."""

    noise_sd: Exact = ONE
    signal_sd: Exact = ZERO
    beta: tuple[Exact, ...] | None = None
    omitted_signal: bool = False
    normalized: bool = False

    @classmethod
    def read(
        cls,
        design: Design,
        noise_sd: Number = 1,
        signal_sd: Number = 0,
        beta: Iterable[Number] | None = None,
        omitted_signal: bool = False,
        normalized: bool = False,
    ) -> Model:
        if not isinstance(design, Design):
            raise InputError(f"design must be a Design(n, features); got {inputs.brief(design)}")
        rho, fixed = inputs.nonnegative("signal_sd", signal_sd), None
        if beta is not None:
            if rho:
                raise InputError(
                    f"give beta or signal_sd, not both; got signal_sd={rho} and a beta"
                )
            entries = inputs.listing("beta", beta, MAX_FEATURES)
            if len(entries) != len(design):
                raise InputError(
                    f"beta must have one entry for each of the design's {len(design)} features; "
                    f"got {len(entries)}"
                )
            fixed = tuple(inputs.rational(f"beta[{j}]", b) for j, b in enumerate(entries))
            turned = any(getattr(f, "along_eigenvector", False) for f in design.features)
            if turned and design._covariance is None:
                warnings.warn(
                    "these features are a covariance's eigenvalues, so beta is read along its "
                    "eigenvectors. For beta in the matrix's coordinates, pass the design itself, "
                    "or design.with_n(n), in place of design.features",
                    stacklevel=3,
                )
        return cls(
            inputs.nonnegative("noise_sd", noise_sd),
            rho,
            fixed,
            inputs.flag("omitted_signal", omitted_signal),
            inputs.flag("normalized", normalized),
        )

    def arguments(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def squares(self, length: int) -> list[Exact]:
        """E β_j² for each feature."""
        return [self.signal_sd**2] * length if self.beta is None else [b * b for b in self.beta]


def read_size(design: Design, d: Number | None) -> int:
    size = len(design) if d is None else inputs.whole("d", d)
    if size > len(design):
        raise InputError(f"d must be at most the design's {len(design)} features; got {size}")
    if size < len(design) and design._covariance is not None:
        raise InputError(
            f"d must be the full size, {len(design)}, for a design made from a covariance matrix; "
            f"got {size}. For the first d coordinates, pass the leading d×d block"
        )
    return size


@dataclass(frozen=True)
class Group:
    """`count` features with one law. `signal` is the sum of their E β_j²."""

    feature: Feature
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

    @classmethod
    def of(cls, n: int, features: Sequence[Feature], d: int, model: Model) -> Problem:
        squares, totals = model.squares(len(features)), dict[Feature, tuple[int, Exact]]()
        for feature, square in zip(features[:d], squares, strict=False):
            law = as_feature("feature", feature)
            if law.noise_variance:
                count, signal = totals.get(law, (0, ZERO))
                totals[law] = count + 1, (signal + square if square else signal)
        omitted = ZERO
        if model.omitted_signal:
            left_out = zip(features[d:], squares[d:], strict=True)
            omitted = sum((f.variance * square for f, square in left_out if square), ZERO)
        groups = tuple(Group(law, *total) for law, total in totals.items())
        scale = ONE / d**2 if model.normalized else ONE
        return cls(n, groups, model.noise_sd**2 + omitted, omitted, scale)

    @cached_property
    def d(self) -> int:
        """The number of features that count towards the threshold."""
        return sum(group.count for group in self.groups)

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
