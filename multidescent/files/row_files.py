"""Reading a user's rows from .npy, CSV or text, by the rule in docs/files.md."""

import re
from itertools import zip_longest
from pathlib import Path

import numpy as np

from analytic import InputError
from analytic.errors import warn
from analytic.exact import inputs
from analytic.model.others import check_shape, read_columns, read_table

from .text_lines import COMMA, Line, has_number, is_count, reading, split_lines

_INDEX_NAMES = ("", "Unnamed: 0")  # as pandas and R write them
_MISSING = re.compile(r"(?i)|nan|n/?a|null|none|[-+]?inf")
_WORD = re.compile(r"[^\W\d]{4}")
_COUNTED = 8  # entries in a row that are unlikely to count up by chance


def _is_header(top: Line, below: list[Line]) -> bool:
    """Whether a line with numbers names the columns, as pandas' 0, 1, 2 does."""
    names = [cell for cell in top.cells if cell]
    stands_out = "." not in top.text and all("." in line.text for line in below)
    counts = bool(below) and is_count(names)
    if counts and (not top.cells[0] or (stands_out and len(names) > 1)):
        return True
    if (counts and (names[0] == "0" or len(names) >= _COUNTED)) or (stands_out and below):
        warn(top.says("this is taken for a row, not for the names of the columns"))
    return False


def _headings(lines: list[Line]) -> int:
    """Titles and names. A line that is spoilt by a word or a gap is a row, and is refused."""
    width = sum(map(bool, lines[-1].cells))
    for start, line in enumerate(lines):
        is_short = 2 * sum(map(bool, line.cells)) <= width and _WORD.search(line.text)
        is_title = is_short or (len(line.cells) > width and _WORD.match(line.text))
        is_missing = all(_MISSING.fullmatch(cell) for cell in line.cells)
        if is_missing or (has_number(line.cells) and not is_title):
            return start + _is_header(line, lines[start + 1 :])
    raise InputError("it holds no numbers")


def _from_text(text: str) -> tuple[np.ndarray, list[str]]:
    lines = split_lines(text)
    head, body = lines[: (start := _headings(lines))], lines[start:]
    check_shape([len(body), len(body[0].cells)])
    for line in body:
        if any(re.search(r"\d,\d", cell) for cell in line.cells if "," in cell):
            raise InputError(line.says(COMMA))
        if any(line.cells[len(body[0].cells) :]) or any(body[0].cells[len(line.cells) :]):
            raise InputError(line.says(f"it must have as many entries as line {body[0].number}"))
    table = list(zip_longest(*(line.cells for line in body), fillvalue=""))
    names = head[-1].cells if head else []
    counted = [j for j, x in enumerate(table) if all(map(str.isdecimal, x)) and is_count(list(x))]
    if len(names) == len(table) - 1 and counted[:1] == [0]:  # R leaves the corner out
        names = ["", *names]
    names = names if len(names) >= sum(map(any, table)) else []
    name = dict(enumerate(names))
    kept = [j for j, cells in enumerate(table) if any(cells) or name.get(j)]
    skipped = [line.text for line in head]
    if kept[1:] and name.get(kept[0]) in _INDEX_NAMES and all(name.get(j) for j in kept[1:]):
        skipped.append(f"column {kept.pop(0) + 1}")
    titles = [inputs.brief(name[j]) if name.get(j) else str(j + 1) for j in kept]
    for j, title in zip(kept, titles, strict=True):
        if j in counted and len(body) >= _COUNTED:
            warn(f"column {title} counts the rows, but is taken for a feature")
    columns = [np.array(table[j], dtype=object) for j in kept]
    return read_columns(columns, lambda i, j: f"line {body[i].number}, column {titles[j]}"), skipped


def read_rows(path: Path) -> tuple[np.ndarray, list[str]]:
    """One row for each sample, and the headings and the index that were passed over."""
    with reading(path):
        if path.suffix.lower() == ".npy":
            return read_table(np.lib.format.open_memmap(path, mode="r")), []
        return _from_text(path.read_text("utf-8-sig", errors="replace"))
