"""Reading a list or a matrix of numbers from .npy, CSV or text, as people save them."""

from __future__ import annotations

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from analytic import CalculatorError, InputError, LimitError, inputs

MAX_BYTES = 400_000_000
_LOOKS_NUMERIC = re.compile(
    r"[-+−(]?\s*\.?\d|[-+]?(nan|inf|infinity|na|n/a|null|#\w+[!?/].*)$", re.IGNORECASE
)
_DIGIT_COMMA = re.compile(r"\d,\d")


@dataclass(frozen=True)
class Line:
    number: int
    fields: list[str]
    text: str

    @property
    def is_labelled(self) -> bool:
        return not _LOOKS_NUMERIC.match(self.fields[0])

    @property
    def is_data(self) -> bool:
        """Numbers, perhaps after a label."""
        rest = self.fields[self.is_labelled :]
        return bool(rest) and bool(_LOOKS_NUMERIC.match(rest[0])) and not _is_prose(rest)


def _is_prose(fields: list[str]) -> bool:
    return all(
        re.search(r"[^\W\d_]{3}", field) and not _LOOKS_NUMERIC.match(field)
        for field in fields[1:] or [""]
    ) or bool(re.search(r"\d\s+[^\W\d_]{3}", fields[0]))


def _lines(path: Path) -> list[Line]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8 or as .npy") from None
    kept = [
        (i, line)
        for i, line in enumerate(text.split("\n"), 1)
        if re.match(r"""[\s,;"]*(?!#(?:\s|#|$))[^\s,;"]""", line)
    ]
    if not kept:
        raise InputError("it holds no numbers")
    last = kept[-1][1].strip()
    separator = next((s for s in ";\t|" if s in last), None)
    if separator is None and "," in last and not re.search(r"\d,\d\S*\s+\S*\d,\d", last):
        separator = ","
    lines = []
    for number, line in kept:
        line = line.strip(" []") if separator != "\t" else line
        row = next(
            csv.reader(
                [line if separator else " ".join(line.split())],
                delimiter=separator or " ",
                skipinitialspace=True,
            )
        )
        fields = [field.strip().strip("[]") for field in row]
        while len(fields) > 1 and not fields[-1]:
            fields.pop()
        lines.append(Line(number, fields or [""], line))
    margin = min(next((i for i, field in enumerate(line.fields) if field), 0) for line in lines)
    return [Line(line.number, line.fields[margin:], line.text) for line in lines]


def _body(lines: list[Line]) -> tuple[list[Line], list[Line]]:
    """The lines above the numbers, and the numbers without a column of labels."""
    labelled = lines[-1].is_data and lines[-1].is_labelled
    start = next(
        (
            i
            for i, line in enumerate(lines)
            if line.is_data and line.fields[0] and (labelled or not line.is_labelled)
        ),
        None,
    )
    if start is None:
        raise InputError(
            f"it holds no row of numbers; line {lines[-1].number} is {inputs.brief(lines[-1].text)}"
        )
    head, body = lines[:start], lines[start:]
    # An empty corner above the first column marks it as an index, as pandas and R write it.
    indexed = (
        bool(head) and not head[-1].fields[0] and len(head[-1].fields) == len(body[0].fields) > 1
    )
    skip = int(indexed or (labelled and all(line.is_labelled for line in body)))
    return head, [Line(line.number, line.fields[skip:], line.text) for line in body]


def _comma(line: Line) -> InputError:
    return InputError(
        f"line {line.number}: the comma in {inputs.brief(line.text.strip())} may be a decimal "
        "comma; "
        "write decimals with a point, and no separator of thousands"
    )


def _numbers(line: Line, width: int) -> list[Any]:
    if any("," in field for field in line.fields):
        raise _comma(line)
    try:
        row = [
            inputs.rational(f"entry {i}", field, 2 * inputs.MAX_EXPONENT)
            for i, field in enumerate(line.fields, 1)
        ]
    except CalculatorError as error:
        raise InputError(f"line {line.number}: {error}") from None
    if len(row) != width:
        if _DIGIT_COMMA.search(line.text) and "." not in line.text:
            raise _comma(line)
        raise InputError(
            f"line {line.number} has {len(row)} numbers, where the first row has {width}"
        )
    return row


def _from_text(path: Path, matrix: bool) -> tuple[Any, list[str]]:
    head, body = _body(_lines(path))
    width = len(body[0].fields)
    rows = [_numbers(line, width) for line in body]
    fits = len(rows) == width if matrix else 1 in (len(rows), width)
    pointless = _DIGIT_COMMA.search(body[0].text) and not any("." in line.text for line in body)
    # "0,5,1,25" reads as four numbers too, but a list of variances seldom starts with a zero.
    if pointless and (not fits or (not matrix and (width == 2 or "0" in body[0].fields[:-1]))):
        raise _comma(body[0])
    if not fits:
        shape = "a square matrix" if matrix else "one row or one column"
        raise InputError(
            f"it must hold {shape}; got {len(rows)} rows of {width}, from line {body[0].number}"
        )
    return rows if matrix else [x for row in rows for x in row], [
        line.text.strip() for line in head
    ]


def read_numbers(path: Path, *, matrix: bool) -> tuple[Any, list[str]]:
    """A list or a square matrix, and the lines that were passed over as a title or a header."""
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
