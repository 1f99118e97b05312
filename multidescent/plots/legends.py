"""Naming each line on a pair of axes by what sets it apart from the others."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..typesetting import Phrase, plot_label
from .series import Fact, Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ERRORS, BOUNDS, MIXTURE, PEAK = "± 4 standard errors", "proved bounds", "mixture feature", "peak"
_MOST_INSIDE = 3  # entries; a longer legend would hide the lines, so it goes under them
_BELOW, _ROW = 0.47, 0.17  # inches: from the axes to such a legend, and of each of its rows
_PER_ROW = 11  # characters of a legend in an inch


def _values(name: str, drawn: Sequence[Series]) -> list[Any]:
    found: list[Any] = []
    for fact in (series.facts[name] for series in drawn if name in series.facts):
        found += [fact.value] * (fact.value not in found)
    return found


def _label(name: str, fact: Fact, drawn: Sequence[Series]) -> str:
    values = _values(name, drawn)
    if len(values) < 2 or not fact.label:
        return ""
    return Phrase.joined(fact.label, f" {values.index(fact.value) + 1}" * fact.numbered)


def name_of(series: Series, drawn: Sequence[Series]) -> str:
    """Empty for a lone line, which the axis names."""
    labels = [x for name, fact in series.facts.items() if (x := _label(name, fact, drawn))]
    first = next(iter(series.facts.values())).label
    if not labels or len({next(iter(x.facts)) for x in drawn}) > 1 and first not in labels:
        labels.insert(0, first if len(drawn) > 1 else series.statistic)
    return plot_label(Phrase.joined(*labels, by=", "))


def y_label(drawn: Sequence[Series]) -> str:
    """With the statistic, if it is that of every line."""
    shared = {(x.statistic, x.band is None) for x in drawn}
    statistic = drawn[0].statistic if shared == {(drawn[0].statistic, True)} else ""
    names = list(dict.fromkeys(series.y_label for series in drawn if series.y_label))
    return f"{statistic} {plot_label(Phrase.joined(*names, by=', '))}".strip()


def place(ax: Axes, drawn: Sequence[Series]) -> None:
    """The lines, and then each mark once."""
    from matplotlib.transforms import ScaledTranslation

    entries = list(zip(*ax.get_legend_handles_labels(), strict=True))
    shared = {ERRORS, BOUNDS, MIXTURE, PEAK, *(series.gap for series in drawn)}
    marks = {label: handle for handle, label in entries if label in shared}
    if any(series.statistic or series.band for series in drawn) and "infinite risk" in marks:
        marks["infinite mean"] = marks.pop("infinite risk")
    entries = [x for x in entries if x[1] not in shared] + [(h, x) for x, h in marks.items()]
    if not entries:
        return
    handles, labels = zip(*entries, strict=True)
    figure: Any = ax.get_figure()
    look: dict[str, Any] = {"frameon": False, "fontsize": "small", "handlelength": 2.8}
    if len(entries) > _MOST_INSIDE and hasattr(figure, "make_room"):  # so the figure is ours
        longest = max(len(label) - 4 * label.count("\\") for label in labels) + 8
        count = max(1, int(1.4 * _PER_ROW * figure.get_figwidth() / longest))
        below = ax.transAxes + ScaledTranslation(0, -_BELOW, figure.dpi_scale_trans)
        look |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        look |= {"ncols": count, "columnspacing": 1, "borderaxespad": 0}
        figure.make_room(_ROW * -(-len(entries) // count))
    ax.legend(handles, labels, **look)
