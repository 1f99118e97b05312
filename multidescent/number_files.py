"""Reading a list or a matrix of numbers from .npy, CSV or text, as people save them."""

from __future__ import annotations

import csv
import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from analytic import CalculatorError, InputError, LimitError, inputs
from analytic.exact import Exact

MAX_BYTES = 400_000_000
# A number, a spoilt one or the mark of a missing one: none of these may pass for a heading.
_NUMERIC = re.compile(
    r"\W*\d(?!\d*\s+[a-z]{3}).*|[a-z.]*\s*\d*\.\d+|\W*(nan|inf|infinity|n/?a|null|none)|#.*[!?]",
    re.IGNORECASE,
)
_NOTHING = re.compile(r"""[\s,;|\[\]]*((""[,;\s]+)+"")?[\s,;]*|\s*(#(\s|#|$)|```).*""")
_TITLE = re.compile(r"\s*\d+\s+[^\W\d_]{3}")
_DIGIT_COMMA = re.compile(r"\d,\d")


@dataclass(frozen=True)
class Line:
    number: int
    text: str
    fields: list[str]

    def numeric(self) -> set[int]:
        """The columns that are meant as numbers."""
        return {i for i, field in enumerate(self.fields) if _NUMERIC.fullmatch(field)}

    def fault(self, message: object) -> InputError:
        return InputError(f"line {self.number}: {message}")

    def comma_fault(self) -> InputError:
        return self.fault(
            f"the comma in {inputs.brief(self.text)} may be a decimal comma; "
            "write every number with a decimal point, and no separator of thousands"
        )


def _fields(line: str, separator: str) -> list[str]:
    line = " ".join(line.strip("[] \t").split()) if separator == " " else line
    row = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    fields = [field.strip().strip("[]") for field in row]
    while len(fields) > 1 and not fields[-1]:
        fields.pop()
    return fields


def _lines(path: Path) -> list[Line]:
    """The lines that hold something, split as the last one is."""
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV in UTF-8, or as .npy")
    kept = [(i, x) for i, x in enumerate(text.split("\n"), 1) if not _NOTHING.fullmatch(x)]
    if not kept:
        raise InputError("it holds no numbers")
    last = kept[-1][1].strip()
    spaced = re.search(r"\d,\d[^\s,]*\s+[^\s,]*\d,\d", last)  # as in "0,5 1,25"
    separator = next((s for s in (";\t|" if spaced else ";\t|,") if s in last), " ")
    rows = [_fields(line, separator) for _, line in kept]
    # A lone row has no margin: an empty first field there may be a missing number.
    margin = min(next((i for i, x in enumerate(row) if x), 0) for row in rows) * (len(rows) > 1)
    return [Line(i, x.strip(), row[margin:]) for (i, x), row in zip(kept, rows, strict=True)]


def _counts(fields: list[str]) -> bool:
    """Whether these number the rows or the columns, from 0 or 1."""
    return any(fields == [str(i) for i in range(k, k + len(fields))] for k in (0, 1))


def _is_heading(line: Line, last: Line) -> bool:
    numeric, wanted = line.numeric(), last.numeric()
    if not line.fields[0] and len(line.fields) > 1 and _counts(line.fields[1:]):
        return True
    if _TITLE.match(line.text) and not _TITLE.match(last.text):
        return True
    words = any(field and i not in numeric for i, field in enumerate(line.fields))
    spoilt = _NUMERIC.fullmatch(line.text)
    return words and not spoilt and 2 * len(numeric & wanted) < len(wanted) + ("." not in line.text)


def _without_words(body: list[Line]) -> tuple[list[Line], list[str]]:
    """The lines without a column of labels before the numbers and of notes after, and those."""
    first, width = body[0].fields, len(body[0].fields)

    def is_words(i: int) -> bool:
        column = (line.fields[i] for line in body if i < len(line.fields))
        return width > 1 and bool(first[i]) and not any(map(_NUMERIC.fullmatch, column))

    labels, notes = is_words(0), is_words(width - 1)
    if notes and all(len(line.fields) <= width for line in body):
        body = [replace(line, fields=line.fields[: width - 1]) for line in body]
    body = [replace(line, fields=line.fields[labels:]) for line in body]
    return body, [first[0]] * labels + [first[-1]] * notes


def _numbers(line: Line, width: int) -> list[Exact]:
    if any("," in field for field in line.fields):
        raise line.comma_fault()
    try:
        row = [
            inputs.rational(f"entry {i}", field, 2 * inputs.MAX_EXPONENT)
            for i, field in enumerate(line.fields, 1)
        ]
    except CalculatorError as error:
        raise line.fault(error) from None
    if len(row) != width:
        if _DIGIT_COMMA.search(line.text) and "." not in line.text:
            raise line.comma_fault()
        raise line.fault(f"it has {len(row)} numbers, where the first row has {width}")
    return row


def _from_text(path: Path, matrix: bool) -> tuple[Any, list[str]]:
    lines = _lines(path)
    if not lines[-1].numeric():
        raise lines[-1].fault(f"the file must end in numbers; got {inputs.brief(lines[-1].text)}")
    head = list(itertools.takewhile(lambda line: _is_heading(line, lines[-1]), lines[:-1]))
    body, words = _without_words(lines[len(head) :])
    top, width = body[0], len(body[0].fields)
    rows, passed = [_numbers(line, width) for line in body], [line.text for line in head] + words

    def fits() -> bool:
        return len(rows) == len(rows[0]) if matrix else 1 in (len(rows), len(rows[0]))

    named = bool(head) and len(head[-1].fields) == len(lines[len(head)].fields)
    pointless = _DIGIT_COMMA.search(top.text) and not any("." in line.text for line in body)
    # "0,5,1,25" reads as four numbers too, but a list seldom has a zero before its end.
    doubtful = not fits() or (not matrix and (width == 2 or "0" in top.fields[:-1]))
    if pointless and doubtful and not named:
        raise top.comma_fault()
    if not head and top.fields == ["0"] and len(body) > 1 and all("." in x.text for x in body[1:]):
        raise top.fault("the 0 may be the header that pandas writes; remove it, or write 0.0")
    indexed = bool(head) and named and not head[-1].fields[0] and not words
    if (indexed or not fits()) and width > 1 and _counts([line.fields[0] for line in body]):
        rows, passed = [row[1:] for row in rows], [*passed, "the row numbers"]
    elif not fits() and _counts(top.fields):
        rows, passed = rows[1:], [*passed, top.text]
    if not (rows and fits()):
        shape = "a square matrix" if matrix else "one row or one column"
        raise top.fault(f"from here it must hold {shape}; got {len(body)} rows of {width}")
    return rows if matrix else [x for row in rows for x in row], passed


def read_numbers(path: Path, *, matrix: bool) -> tuple[Any, list[str]]:
    """A list or a square matrix, and the headings and labels that were passed over."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise LimitError(f"{path} must be at most {MAX_BYTES:,} bytes; got {size:,}")
    try:
        if path.suffix.lower() != ".npy":
            return _from_text(path, matrix)
        array = np.array(np.lib.format.open_memmap(path, mode="r"))
        if not matrix and max(array.shape, default=1) != array.size:
            raise InputError(f"it must hold one row or one column; got shape {array.shape}")
        return array if matrix else array.ravel(), []
    except (ValueError, csv.Error) as error:
        raise InputError(f"{path}: {error}") from None
