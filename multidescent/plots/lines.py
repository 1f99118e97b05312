"""Drawing Values along an axis. Matplotlib is slow to import, so it comes late."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import mpmath
import numpy as np

from analytic import LimitError, Value

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, RED, ORANGE, GREY = "#1f5fa8", "#c0392b", "#e69f00", "#8c8c8c"
_LOG_ABOVE = 30  # the ratio of largest to smallest at which a log axis helps
_FLOAT_RANGE = 1e200


class Series(NamedTuple):
    """Values by position, with the positions to mark."""

    values: Mapping[Any, Value]
    x_label: str
    y_label: str
    whole: bool
    peaks: list[Any]
    mixtures: list[Any]
    log_x: bool = False


def _heights(curve: Mapping[Any, Value], log: bool | None) -> tuple[np.ndarray, str]:
    """Rows of (lower, value, upper), nan where there is none, and how they are scaled."""
    rows = [(v.lower, None if v.kind == "bounded" else v.value, v.upper) for v in curve.values()]
    finite = [x for row in rows for x in row if x is not None and 0 < x < math.inf]
    if finite and not 1 / _FLOAT_RANGE < min(finite) <= max(finite) < _FLOAT_RANGE:
        scale = "exponent"
    else:
        positive = bool(finite) and all(value.upper > 0 for value in curve.values())
        wide = positive and max(finite) > _LOG_ABOVE * min(finite)
        scale = "log" if (wide if log is None else log) else "linear"

    def height(x: Any) -> float:
        if x is None or x == math.inf or (x <= 0 and scale != "linear"):
            return math.nan
        return float(mpmath.log10(x) if scale == "exponent" else x)

    return np.array([[height(x) for x in row] for row in rows]), scale


def _log_axis(ax: Axes, positions: list[Any]) -> None:
    """0 has a place of its own, about a decade before the next position."""
    positive = [x for x in positions if x]
    if positive and not 1 / _FLOAT_RANGE < min(positive) <= max(positive) < _FLOAT_RANGE:
        raise LimitError("a plot takes positions from 1e-200 to 1e200, and 0; use the table")
    if len(positive) == len(positions):
        ax.set_xscale("log")
    elif positive:
        ax.set_xscale("symlog", linthresh=10.0 ** math.floor(math.log10(min(positive))))


def plot_series(series: Series, ax: Axes | None, log: bool | None, **style: Any) -> Axes:
    from matplotlib.ticker import MaxNLocator

    curve, margin = series.values, 0.5 * series.whole
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    if series.log_x:
        _log_axis(ax, list(curve))
    sizes, (heights, scale) = (
        np.array([x if series.whole else float(x) for x in curve]),
        _heights(curve, log),
    )
    lower, middle, upper = heights.T
    marker = "o" if len(sizes) <= 60 else ""
    (line,) = ax.plot(sizes, middle, **{"marker": marker, "markersize": 4, **style})
    colour, kinds = line.get_color(), np.array([str(value.kind) for value in curve.values()])
    if (kinds == "estimated").any():
        ax.fill_between(
            sizes, lower, upper, color=colour, alpha=0.25, lw=0, label="± 4 standard errors"
        )
    if (bounded := kinds == "bounded").any():
        ax.vlines(
            sizes[bounded],
            lower[bounded],
            upper[bounded],
            colour,
            lw=3,
            alpha=0.6,
            label="proved bounds",
        )
    marks = np.asarray(np.where(bounded, lower, middle))

    def mark(chosen: list[Any], label: str, **look: Any) -> None:
        if (at := np.isin(sizes, list(map(float, chosen))) & ~np.isnan(marks)).any():
            ax.plot(sizes[at], marks[at], ls="", label=label, **look)

    mark(series.mixtures, "mixture feature", marker="D", markersize=6, color=ORANGE)
    mark(series.peaks, "peak", marker="o", markersize=13, fillstyle="none", color=RED)
    label = "infinite risk"
    for infinite, run in itertools.groupby(curve, lambda size: curve[size].is_infinite):
        if infinite:
            gap = list(map(float, run))
            look: dict[str, Any] = {"color": GREY, "alpha": 0.2, "label": label}
            if margin or gap[1:]:
                ax.axvspan(gap[0] - margin, gap[-1] + margin, lw=0, **look)
            else:
                ax.axvline(gap[0], lw=8, **look)
            label = "_nolegend_"

    name = series.y_label
    ax.set_ylabel(rf"$\log_{{10}}$ {name}" if scale == "exponent" else name)
    ax.set_xlabel(series.x_label)
    ax.set_yscale("log" if scale == "log" else "linear")
    if not series.log_x:
        ax.xaxis.set_major_locator(MaxNLocator(integer=series.whole))
    if ax.get_legend_handles_labels()[0]:
        ax.legend(frameon=False, fontsize="small")
    return ax
