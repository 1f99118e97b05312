"""The model arguments of one call, read and checked against its design."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field, fields, make_dataclass
from typing import Any

from ..arguments import ARGUMENTS
from ..errors import InputError, warn
from ..exact import Exact, inputs
from .design import MAX_FEATURES, Design


def _coefficients(name: str, given: Any) -> tuple[Exact, ...] | None:
    if given is None:
        return None
    entries = inputs.listing(name, given, MAX_FEATURES)
    return tuple(inputs.rational(f"{name}[{j}]", entry) for j, entry in enumerate(entries))


def _read(name: str, given: Any) -> Any:
    readers: dict[str, Callable[[str, Any], Any]]
    readers = {"size": inputs.nonnegative, "coefficients": _coefficients, "flag": inputs.flag}
    return readers[ARGUMENTS[name].kind](name, given)


_Fields: Any = make_dataclass(
    "_Fields",
    [(name, Any, field(default=_read(name, x.default))) for name, x in ARGUMENTS.items()],
    frozen=True,
)


class Model(_Fields):
    """One attribute for each model argument, with its numbers exact."""

    @classmethod
    def read(cls, design: Design, **arguments: Any) -> Model:
        if not isinstance(design, Design):
            raise InputError(f"design must be a Design(n, features); got {inputs.brief(design)}")
        model = cls(**{name: _read(name, given) for name, given in arguments.items()})
        if model.beta is not None and model.signal_sd:
            raise InputError(
                f"give beta or signal_sd, not both; got signal_sd={model.signal_sd} and a beta"
            )
        for name, entries in model.arguments().items():
            if isinstance(entries, tuple) and len(entries) != len(design):
                raise InputError(
                    f"{name} must have one entry for each of the design's {len(design)} features; "
                    f"got {len(entries)}"
                )
        loose = model.beta is not None and design.covariance is None
        if loose and any(feature.along_eigenvector for feature in design.features):
            warn(
                "these features are a covariance's eigenvalues, so beta is read along its "
                "eigenvectors. For beta in the matrix's coordinates, pass the design itself, "
                "or design.with_n(n), in place of design.features"
            )
        return model

    def arguments(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def changed(self) -> set[str]:
        """The arguments that differ from their defaults."""
        return {each.name for each in fields(self) if getattr(self, each.name) != each.default}

    def squares(self, length: int) -> list[Exact]:
        """E β_j² for each feature."""
        return [self.signal_sd**2] * length if self.beta is None else [b * b for b in self.beta]
