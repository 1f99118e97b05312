"""Whether a table can fit a page of LaTeX's article class at 10 pt. All lengths are in points."""

import math

from analytic.errors import warn
from analytic.values import Word

from ..typesetting import Phrase, RawLatex
from .layout import Cell, Missing, Sheet

_HEIGHT, _LINE, _RULES, _PER_LINE = 550, 12, 15, 75  # and characters in a line of a caption
_WIDTH = 470  # 6.5 inches, the widest text block in common use
_CHARACTER, _BETWEEN = 4.6, 12  # a little under the mean, so that a warning is seldom false


def _length(cell: Cell) -> float:
    """In characters. LaTeX that we did not write is at least a quarter as long as its source."""
    if isinstance(cell, Missing):
        return 1
    if isinstance(cell, Phrase):
        return sum(map(_length, cell.parts))
    if isinstance(cell, RawLatex):
        return len(cell) / 4
    if isinstance(cell, Word):
        return max(map(len, cell.text.split("/")))
    return len(str(cell)) + 3 * (r"\times" in ("" if isinstance(cell, str) else cell.latex()))


def check(sheet: Sheet, caption: str | None, long: bool, stretch: float) -> None:
    prose = [*sheet.notes, *sheet.remarks, *([caption] if caption else [])]
    lines = stretch * (len(sheet.cells) + 1 + any(head.group for head in sheet.heads))
    lines += sum(math.ceil(_length(text) / _PER_LINE) for text in prose) + bool(caption)
    if lines * _LINE + _RULES > _HEIGHT and not long:
        warn(
            f"a table of {len(sheet.cells):,} rows cannot fit a page, and its last rows would be "
            "lost. Pass long=True, or move a parameter across the columns"
        )
    widths = (
        max([_length(head.title), *(_length(row[i]) for row in sheet.cells)])
        for i, head in enumerate(sheet.heads)
    )
    if (width := sum(_CHARACTER * x + _BETWEEN for x in widths)) > _WIDTH:
        warn(
            f"this table is about {width / 72:.1f} inches wide, and a page takes 6.5. Drop a "
            "column, shorten a heading, or show fewer digits"
        )
