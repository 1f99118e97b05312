"""Reading a list or a matrix of numbers from .npy, CSV or text, by the rule in docs/files.md."""

import re
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from analytic import CalculatorError, InputError
from analytic.errors import warn
from analytic.exact import Numbers, inputs

from .text_lines import (
    COMMA,
    NUMBER,
    Line,
    count_headings,
    data_cells,
    has_number,
    has_word,
    is_count,
    reading,
    split_lines,
)

_LONG = 1000  # a longer column stays an array


def _is_header(top: Line, below: list[Line], matrix: bool) -> bool:
    """Whether names with digits head the columns: a count, the rows' labels, or as in "450nm"."""
    names, labels = [x for x in top.cells if x], [next(filter(None, x.cells), "") for x in below]
    corner = names and top.cells.index(names[0]) > below[-1].cells.index(labels[-1])
    data = [names[i] for i in sorted(data_cells(names))]
    spare = len(below) == len(data) if matrix else len(below) == 1 < len(data)
    # A matrix that lacks its first entry repeats a row as a column too, but in decimals.
    whole = matrix and len(set(labels)) == len(labels) and not re.search(r"\.0*[1-9]", top.text)
    repeats = whole and labels in (names, names[1:] if has_word(names[:1]) else names)
    units = spare and all(x[0].isdigit() for x in data) and not has_number(names)
    return bool(repeats or units or ((corner or spare) and data and is_count(data)))


def _data_columns(table: list[list[str]], names: list[str], matrix: bool) -> list[int]:
    """All but the empty columns, the columns of words, and the indexes."""
    name, height = dict(enumerate(names)), len(table[0])
    kept = [i for i, x in enumerate(table) if any(x) or (height == 1 and name.get(i) != "")]
    ends = kept if height > 1 else [kept[0], kept[-1]]  # inside a lone row, a word is an entry
    words = [i for i in ends if not has_number(table[i]) and has_word(table[i])]
    words = [i for i in words if height > 1 or not re.search(r"[=:][\s\[]*[-.\d]", table[i][0])]
    kept = [i for i in kept if i not in words]
    # A named column beside nothing but labels is the data, even if it counts from 1.
    alone = (
        name.get(0) and "0" not in table[0] and all(any(x) and not data_cells(x) for x in table[1:])
    )
    while kept[1:] or (kept == [0] and any(names[1:] or table[1:]) and not alone):
        cells, spare = table[kept[0]], len(kept) > height if matrix else height > 1
        unnamed = name.get(kept[0]) in ("", "Unnamed: 0") and all(map(str.isdecimal, cells))
        counts = all(map(str.isdecimal, cells)) and is_count(sorted(sorted(cells), key=len))
        if not (unnamed or (spare and (counts or cells == names[-height:]))):
            break
        del kept[0]
    return kept


def _check_ends(head: list[Line], body: list[Line], at: int) -> None:
    """In a single column the shape cannot show that an entry is lost or gained."""
    zero = not head and body[0].cells[at] == "0" and {"." in x.text for x in body[1:]} == {True}
    if zero and body[0].text.strip(",;") == "0":
        raise InputError(body[0].says("the 0 may be pandas' header; remove it, or write 0.0"))
    if head[1:] and head[-1].cells[at : at + 1] == [""] and any(head[-2].cells[at : at + 1]):
        raise InputError(head[-1].says("its entry is missing"))
    for line in (body[0], body[-1]):
        if (zero and line is body[0]) or re.match(r"(?i)\W*(table|total|sum|mean)\b", line.text):
            warn(line.says("this is taken for an entry"))
    if head and re.search(r"(?<!Unnamed: )\b\d+\.\d", head[-1].text):
        warn(head[-1].says("this is taken for a title, not an entry"))


def _numbers(line: Line, cells: list[str]) -> list[Any]:
    try:
        limit = 2 * inputs.MAX_EXPONENT
        return [inputs.rational(f"entry {i}", x, limit) for i, x in enumerate(cells, 1)]
    except CalculatorError as error:
        comma = "," in line.text and any(re.search(r",|\d \d", x) for x in cells)
        raise InputError(line.says(COMMA if comma else error)) from None


def _column(body: list[Line], cells: list[str]) -> Numbers:
    return Numbers.read(cells, lambda k, cell: _numbers(body[k], [cell])[0], signed=True)


def _from_text(text: str, matrix: bool, column: str | None) -> tuple[Any, list[str]]:
    lines = split_lines(text)
    start = count_headings(lines)
    if (below := lines[start + 1 :]) and not any(column in x.cells for x in lines[:start]):
        start += column in lines[start].cells or _is_header(lines[start], below, matrix)
    head, body, top = lines[:start], lines[start:], lines[start]
    table = [list(x) for x in zip_longest(*(line.cells for line in body), fillvalue="")]
    width = 1 + max(i for i, cells in enumerate(table) if any(cells))
    names = head[-1].cells if head else []
    names = names[: len(table)] if any(names[width - 1 :]) and not any(names[len(table) :]) else []
    table = table[: len(names) or width]
    if column is not None and (names.count(column) != 1 or any(len(x.cells) < width for x in body)):
        raise InputError(top.says(f"it needs full rows under one name {column!r}; got {names}"))
    kept = _data_columns(table, names, matrix) if column is None else [names.index(column)]
    if long := not matrix and len(kept) == 1 and len(body) > _LONG:
        found: Any = _column(body, table[kept[0]])
    else:
        found = [_numbers(line, [table[i][k] for i in kept]) for k, line in enumerate(body)]
    # With no point in sight, "1,5" may be one number, and "0,5,1,25" two.
    numeric = [top.cells[i] for i in sorted(data_cells(top.cells))]
    pairs = len(numeric) > len(kept) or (not matrix and (len(numeric) == 2 or "0" in numeric[:-1]))
    pointless = re.search(r"\d,\d", top.text) and not any("." in line.text for line in body)
    if pairs and pointless and all(map(NUMBER.fullmatch, names)):
        raise InputError(top.says(COMMA))
    titles = [x or f"column {i}" for i, x in enumerate(names or [""] * len(table), 1)]
    if not kept or not (len(kept) == len(body) if matrix else 1 in (len(kept), len(body))):
        shape = "a square matrix" if matrix else "one row or one column, or one named by --column"
        got = f"{len(body)} rows in the columns {inputs.brief([titles[i] for i in kept])}"
        raise InputError(top.says(f"from here it must hold {shape}; got {got}"))
    if not matrix and len(kept) == 1:
        _check_ends(head, body, kept[0])
    aside = [x for i, x in enumerate(titles) if any(table[i]) and i not in kept]
    found = found if matrix or long else [x for row in found for x in row]
    return found, [x.text for x in head] + aside


def read_numbers(path: Path, *, matrix: bool, column: str | None = None) -> tuple[Any, list[str]]:
    """A list or a square matrix, and the headings and labels that were passed over."""
    with reading(path):
        if path.suffix.lower() != ".npy":
            return _from_text(path.read_text("utf-8-sig", errors="replace"), matrix, column)
        if column is not None:
            raise InputError(f"an array has no named columns; got {column!r}")
        array = np.array(np.lib.format.open_memmap(path, mode="r"))
        if not matrix and max(array.shape, default=1) != array.size:
            raise InputError(f"it must hold one row or one column; got shape {array.shape}")
        return array if matrix else array.ravel(), []


def read_list_or_matrix(path: Path) -> tuple[Any, list[str]]:
    """A square is a matrix, even where its first column could be an index, as in the identity."""
    try:
        found, skipped = read_numbers(path, matrix=True)
        if not isinstance(found, np.ndarray) or max(found.shape, default=1) != found.size:
            return found, skipped
    except InputError as as_matrix:
        try:
            return read_numbers(path, matrix=False)
        except InputError as as_list:
            cause = str(as_list).removeprefix(f"{path}: ")
            other = "" if cause in str(as_matrix) else f". Nor is it a list: {cause}"
            raise InputError(f"{as_matrix}{other}") from None
    return read_numbers(path, matrix=False)
