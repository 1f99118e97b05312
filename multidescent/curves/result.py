"""A risk at each size, with the steps between sizes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

from analytic import Design, InputError, UndecidedError, Value
from analytic.exact import Exact
from analytic.model import Model
from analytic.values import STANDARD_ERRORS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..tables import Table


def sign(step: Value, errors: float = STANDARD_ERRORS) -> int | None:
    """1, 0 or -1; None where it is not clear, for an estimate by so many standard errors."""
    if step == 0:
        return 0
    if step.kind == "estimated" and abs(step.value) < errors * step.error:
        return None
    return 1 if step.lower > 0 else -1 if step.upper < 0 else None


@dataclass(frozen=True, repr=False)
class Curve(Mapping[int, Value]):
    """A read-only mapping from the size d (or n, if `.axis` is "n") to its risk.

    It keeps the design, the model arguments, the method and the seed that made it.
    """

    design: Design
    _model: Model
    _values: dict[int, Value]
    _steps: dict[int, Value]
    method: str
    seed: int
    axis: str = "d"

    def __getitem__(self, size: int) -> Value:
        return self._values[size]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash((self.design, self._model, tuple(self.items())))

    @property
    def arguments(self) -> dict[str, Any]:
        """The model arguments, as `md.curve(curve.design, **curve.arguments)` takes them."""
        return self._model.arguments()

    @property
    def noise_sd(self) -> Exact:
        return self._model.noise_sd

    @property
    def signal_sd(self) -> Exact:
        return self._model.signal_sd

    @property
    def beta(self) -> tuple[Exact, ...] | None:
        return self._model.beta

    @property
    def omitted_signal(self) -> bool:
        return self._model.omitted_signal

    @property
    def normalized(self) -> bool:
        return self._model.normalized

    def step(self, d: int) -> Value:
        """L_{d+1} − L_d, with its own error. Its `.kind` and `.method` say how it was checked."""
        if d not in self or d + 1 not in self:
            raise InputError(
                f"a step needs {self.axis} and {self.axis} + 1 on the curve, which runs from "
                f"{min(self)} to {max(self)}; got {d!r}"
            )
        if d not in self._steps:
            raise UndecidedError(f"the step from {self[d]} to {self[d + 1]} at {d} has no value")
        return self._steps[d]

    def _sign(self, left: int, right: int) -> int | None:
        """The sign of the change between two neighbours whose risks are finite."""
        if left in self._steps:  # sharper than its two ends, whose errors may cancel in it
            return sign(self._steps[left])
        before, after = self[left], self[right]
        if before.kind == after.kind == "exact":
            return sign(after - before)
        # By their ends, since bounds and an estimate have no difference.
        return 1 if after.lower > before.upper else -1 if after.upper < before.lower else None

    def _peaks(self) -> tuple[list[int], dict[int, tuple[int, int]]]:
        """The sizes that surely are peaks, and for each that may be, its unclear pair of sizes."""
        sure, unsure, sizes = [], {}, sorted(self)
        for left, d, right in zip(sizes, sizes[1:], sizes[2:], strict=False):
            if not any(self[k].is_infinite for k in (left, d, right)):
                up, down = self._sign(left, d), self._sign(d, right)
                if (up, down) == (1, -1):
                    sure.append(d)
                elif up in (1, None) and down in (-1, None):
                    unsure[d] = (left, d) if up is None else (d, right)
        return sure, unsure

    @property
    def peaks(self) -> list[int]:
        """Each size whose risk is above those of its two neighbours on the curve, all finite.

        Raises if a comparison that it needs is unclear.
        """
        sure, unsure = self._peaks()
        if unsure:
            d, (left, right) = min(unsure.items())
            step = self._steps.get(left, f"from {self[left]} to {self[right]}")
            raise UndecidedError(
                f"the step from {self.axis} = {left} to {right} is unclear, {step}, so "
                f"{d} may or may not be a peak. Lower rtol, or raise max_draws or digits"
            )
        return sure

    def table(self) -> Table:
        """One row a size: its risk, the step to the next size, and how each was found."""
        from ..tables import table

        return table(self)

    def plot(self, ax: Axes | None = None, *, log: bool | None = None, **style: Any) -> Axes:
        """Draw the curve with its errors, peaks, gap and mixtures. `style` goes to the line."""
        from ..plots import plot_curve

        return plot_curve(self, ax, log, **style)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the curve as JSON, for `md.load`."""
        from ..files import save

        save(self, path)

    def __repr__(self) -> str:
        name = "Normalised curve" if self.normalized else "Curve"
        return f"{name} of {self.design}\n{self.table()!r}"

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()
