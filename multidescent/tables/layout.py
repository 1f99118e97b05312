"""A table's cells, rounded and arranged, ready for any format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from analytic import CalculatorError, InputError, Value
from analytic.exact import Exact, Numeral, inputs
from analytic.values import Shown, Word, display

from ..grids import grids
from .text import RawLatex

DEFAULT_DIGITS = 6
DASH = "–"


@dataclass(frozen=True)
class Missing:
    """A cell without a value, and why."""

    note: str


Cell: TypeAlias = Shown | Missing | str


@dataclass(frozen=True)
class Sheet:
    """`cells` are `contents` as shown. The first `keys` columns hold parameters."""

    headers: list[str]
    contents: list[list[Any]]
    cells: list[list[Cell]]
    keys: int

    @property
    def notes(self) -> list[str]:
        missing = (cell.note for row in self.cells for cell in row if isinstance(cell, Missing))
        return list(dict.fromkeys(missing))

    def mark(self, cell: Missing, notes: Sequence[str]) -> str:
        """The number of this cell's note, where there are several."""
        return str(notes.index(cell.note) + 1) if len(notes) > 1 else ""

    def is_text(self, column: int) -> bool:
        return all(isinstance(row[column], str) for row in self.cells)


def parameter(content: Any) -> Cell:
    """A parameter in full, since it is exact."""
    if isinstance(content, RawLatex):
        return content
    if isinstance(content, Value) and type(content.exact_form) is not Exact:
        return display.exact_word(content) or display.show(content, DEFAULT_DIGITS)
    try:
        number = inputs.rational("a parameter", content)
    except CalculatorError:
        return str(content)
    if (decimal := number.decimal()) is None or len(decimal[0]) > 40:
        return display.exact_word(Value(number)) or display.show(Value(number), 17)
    if 0 < decimal[1] <= 6:
        return Numeral.at(number, 0)
    return Numeral.of(number, len(decimal[0]))


def _result(content: Any, digits: int, fractions: bool) -> Cell:
    if not isinstance(content, Value):
        return content
    word = display.exact_word(content) if fractions else None
    return word if isinstance(word, Word) else display.show(content, digits)


def _across(
    name: str, keys: list[str], results: list[str], rows: Sequence[Sequence[Any]]
) -> tuple[list[str], list[str], list[list[Any]]]:
    if name not in keys:
        raise grids.unknown_name("parameter to run across", name, keys)
    at, merged, labels = keys.index(name), dict[str, Any](), dict[str, None]()
    for row in rows:
        key, label = [*row[:at], *row[at + 1 : len(keys)]], str(parameter(row[at]))
        labels[label] = None
        merged.setdefault(repr(key), (key, {}))[1][label] = row[len(keys) :]
    headers = [
        f"{name} = {label}" if len(results) == 1 else type(result)(f"{result}, {name} = {label}")
        for label in labels
        for result in results
    ]
    blank = [""] * len(results)
    wide = [
        key + [x for label in labels for x in found.get(label, blank)]
        for key, found in merged.values()
    ]
    return [key for key in keys if key != name], headers, wide


def arrange(
    keys: list[str],
    results: list[str],
    rows: Sequence[Sequence[Any]],
    digits: int,
    fractions: bool,
    across: str | None,
) -> Sheet:
    if across is not None:
        if not isinstance(across, str):
            raise InputError(f"across must name one parameter; got {inputs.brief(across)}")
        keys, results, rows = _across(across, keys, results, rows)
    count = len(keys)
    cells = [
        [*map(parameter, row[:count]), *(_result(x, digits, fractions) for x in row[count:])]
        for row in rows
    ]
    return Sheet([*keys, *results], [list(row) for row in rows], cells, count)
