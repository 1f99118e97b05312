"""Drawing Values along an axis. Matplotlib is slow to import, so it comes late."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import mpmath
import numpy as np

from analytic import LimitError, Value
from analytic.errors import warn

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BLUE, RED, ORANGE, GREY = "#1f5fa8", "#c0392b", "#e69f00", "#8c8c8c"
_LOG_ABOVE = 30  # the ratio of largest to smallest at which a log axis helps
_FLOAT_RANGE = 1e200
_MEAN = "_mean"  # a legend skips a label that starts with _
_MARKS = "± 4 standard errors", "proved bounds", "mixture feature", "peak", "infinite risk"
_ERRORS, _BOUNDS, _MIXTURE, _PEAK, _GAP = _MARKS


class Band(NamedTuple):
    low: Mapping[Any, Value]
    high: Mapping[Any, Value]
    label: str


class Series(NamedTuple):
    """Values by position, with the positions to mark."""

    values: Mapping[Any, Value]
    x_label: str
    y_label: str
    whole: bool
    peaks: list[Any]
    mixtures: list[Any]
    log_x: bool = False
    statistic: str = ""  # such as "median"; empty for the mean
    band: Band | None = None


@dataclass
class _Drawn:
    """What the series on one pair of axes share."""

    ends: list[Any] = field(default_factory=list)  # the least and the most of each series
    has_zero: bool = False
    scale: str = ""
    statistics: set[str] = field(default_factory=set)

    @classmethod
    def on(cls, ax: Axes) -> _Drawn:
        if not ax.lines or not hasattr(ax, "multidescent"):  # new axes, or cleared ones
            vars(ax)["multidescent"] = cls()
        return vars(ax)["multidescent"]

    def add(self, values: list[Value], log: bool | None) -> None:
        """Choose the scale that suits all series so far."""
        finite = [x for v in values for x in _row(v) if x is not None and 0 < x < math.inf]
        self.ends += [min(finite), max(finite)] if finite else []
        self.has_zero |= any(value.upper <= 0 for value in values)
        least, most = min(self.ends, default=1), max(self.ends, default=1)
        if not 1 / _FLOAT_RANGE < least <= most < _FLOAT_RANGE:
            if self.scale not in ("", "exponent"):
                warn("this curve is drawn by its exponents, unlike the earlier ones; draw it first")
            self.scale = "exponent"
        else:
            wide = self.scale == "log" or most > _LOG_ABOVE * least
            self.scale = "log" if (wide and not self.has_zero if log is None else log) else "linear"


def _row(value: Value) -> tuple[Any, Any, Any]:
    return value.lower, None if value.kind == "bounded" else value.value, value.upper


def _heights(curve: Mapping[Any, Value], scale: str) -> np.ndarray:
    """The lower ends, the values and the upper ends, with nan where there is none."""

    def height(x: Any) -> float:
        if x is None or x == math.inf or (x <= 0 and scale != "linear"):
            return math.nan
        return float(mpmath.log10(x) if scale == "exponent" else x)

    return np.array([[height(x) for x in _row(value)] for value in curve.values()]).T


def _legend(ax: Axes, statistics: set[str]) -> None:
    """The curves, then each mark once. The mean is named only beside a quantile."""
    if any(statistics):
        for line in ax.lines:
            if line.get_label() == _MEAN:
                line.set_label("mean")
    entries = list(zip(*ax.get_legend_handles_labels(), strict=True))
    marks = {label: handle for handle, label in entries if label in _MARKS}
    if any(statistics) and _GAP in marks:
        marks["infinite mean"] = marks.pop(_GAP)
    entries = [x for x in entries if x[1] not in _MARKS] + [(h, x) for x, h in marks.items()]
    if entries:
        ax.legend(*zip(*entries, strict=True), frameon=False, fontsize="small")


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
    drawn, band = _Drawn.on(ax), series.band
    drawn.add([x for part in (curve, *(band[:2] if band else ())) for x in part.values()], log)
    drawn.statistics |= {series.statistic, *([band.label] if band else [])}
    sizes, scale = np.array([x if series.whole else float(x) for x in curve]), drawn.scale
    lower, middle, upper = _heights(curve, scale)
    marker = "o" if len(sizes) <= 60 else ""
    style = {"marker": marker, "markersize": 4, "label": series.statistic or _MEAN, **style}
    (line,) = ax.plot(sizes, middle, **style)
    colour, kinds = line.get_color(), np.array([str(value.kind) for value in curve.values()])
    if band:
        low, high = (_heights(edge, scale)[1] for edge in band[:2])
        along = list(map(float, band.low))
        ax.fill_between(along, low, high, color=colour, alpha=0.12, lw=0, label=band.label)
    if (kinds == "estimated").any():
        ax.fill_between(sizes, lower, upper, color=colour, alpha=0.25, lw=0, label=_ERRORS)
    if (bounded := kinds == "bounded").any():
        ax.vlines(
            sizes[bounded],
            lower[bounded],
            upper[bounded],
            colour,
            lw=3,
            alpha=0.6,
            label=_BOUNDS,
        )
    marks = np.asarray(np.where(bounded, lower, middle))

    def mark(chosen: list[Any], label: str, **look: Any) -> None:
        if (at := np.isin(sizes, list(map(float, chosen))) & ~np.isnan(marks)).any():
            ax.plot(sizes[at], marks[at], ls="", label=label, **look)

    mark(series.mixtures, _MIXTURE, marker="D", markersize=6, color=ORANGE)
    mark(series.peaks, _PEAK, marker="o", markersize=13, fillstyle="none", color=RED)
    label = _GAP
    for infinite, run in itertools.groupby(curve, lambda size: curve[size].is_infinite):
        if infinite:
            gap = list(map(float, run))
            look: dict[str, Any] = {"color": GREY, "alpha": 0.2, "label": label}
            if margin or gap[1:]:
                ax.axvspan(gap[0] - margin, gap[-1] + margin, lw=0, **look)
            else:
                ax.axvline(gap[0], lw=8, **look)
            label = "_nolegend_"

    alone = series.statistic if len(drawn.statistics) == 1 else ""
    name = f"{alone} {series.y_label}".strip()
    ax.set_ylabel(rf"$\log_{{10}}$ {name}" if scale == "exponent" else name)
    ax.set_xlabel(series.x_label)
    ax.set_yscale("log" if scale == "log" else "linear")
    if not series.log_x:
        ax.xaxis.set_major_locator(MaxNLocator(integer=series.whole))
    _legend(ax, drawn.statistics)
    return ax
