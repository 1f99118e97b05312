"""A text file of numbers as lines of cells, and where its headings end."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from analytic import InputError, LimitError
from analytic.exact import inputs

MAX_BYTES = 400_000_000
_NOTHING = re.compile(r'(?!""$)[\s,;|"\[\]]*|\s*(#(\s|#|$)|```).*')  # "" may be a missing entry
NUMBER = re.compile(r"[-+−]?\.?\d[\d.,/]*([eE][-+]?\d+)?")
# What may be data: a number, a spoilt one ("45 approx", "about 4.5"), or a missing one.
_DATA = re.compile(r"(?i)\W*(\d.*|nan|inf(inity)?|n/?a|null|none)|[a-z.]*\s*\d*\.\d+|[-?]|#.*[!?]")
# What cannot, although it starts with a digit: "2nd", "2024-03-01", "200 samples".
_NOUNS = "sample|feature|varia|eigen|value|coefficient|spectr|result|observation|row|run|data"
_NAME = re.compile(rf"(?i)\d+(st|nd|rd|th|-\d+-| +({_NOUNS}))")
_PHRASE = re.compile(r"\d+ +[^\W\d]{3}|\S+e[-+]\d+ \*$")  # one cell: "45 approx", "1.0e+03 *"
COMMA = "a comma may be a decimal comma; write a decimal point, and no separator of thousands"


class Line(NamedTuple):
    number: int
    text: str
    cells: list[str]

    def says(self, cause: object) -> str:
        return f"line {self.number}: {cause}. It reads {inputs.brief(self.text)}"


def data_cells(cells: list[str]) -> set[int]:
    return {i for i, x in enumerate(cells) if _DATA.fullmatch(x) and not _NAME.match(x)}


def has_word(cells: list[str]) -> bool:
    return sum(map(bool, cells)) > len(data_cells(cells))


def has_number(cells: list[str]) -> bool:
    return any(map(NUMBER.fullmatch, cells))


def is_count(cells: list[str]) -> bool:
    return any(all(x == str(i) for i, x in enumerate(cells, k)) for k in (0, 1))


def split_lines(text: str) -> list[Line]:
    """The lines that hold something, split as the last one is."""
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as CSV in UTF-8, or as .npy")
    rows = [(i, x) for i, x in enumerate(text.split("\n"), 1) if not _NOTHING.fullmatch(x)]
    if not rows:
        raise InputError("it holds no numbers")
    last, lines = rows[-1][1].strip(), list[Line]()
    separator = next((s for s in ";\t|," if s in last), " ")
    bare = re.compile(rf"[-+.0-9eE{separator.strip(' ')}]+").fullmatch
    for number, raw in rows:
        if bare(raw):  # it only needs splitting
            lines.append(Line(number, raw.strip(), raw.split(separator)))
            continue
        row = re.sub(r"^\s*\[(\d+)\](?= +\S)", r"R\1", raw)  # R's [1] is a label
        row = " ".join(row.strip("[] \t").split()) if separator == " " else row
        cells = next(csv.reader([row], delimiter=separator, skipinitialspace=True))
        noted = " " in last and lines and has_number(lines[-1].cells[:1])  # an entry and its note
        if separator == " " and _PHRASE.match(row) and not (noted or _PHRASE.match(last)):
            cells = [row]
        lines.append(Line(number, raw.strip(), [cell.strip().strip("[]") for cell in cells]))
    return [line for line in lines if any(line.cells) or separator == " "]


def _is_heading(line: Line, wanted: set[int]) -> bool:
    """Whether it has words, and few numbers in the places where the last line has them."""
    short = len(line.cells) <= max(wanted) and re.search(r"[^\W\d]{3}", line.text)
    words = has_word(line.cells) and not data_cells([line.text])
    few = 2 * len(data_cells(line.cells) & wanted) < len(wanted) + ("." not in line.text)
    return bool(short) or (words and few)


def count_headings(lines: list[Line]) -> int:
    """They run to the last one that comes before a row of numbers."""
    if not (wanted := data_cells(lines[-1].cells)):
        raise InputError(lines[-1].says("the file must end in numbers"))
    early = takewhile(lambda x: _is_heading(x, wanted) or not has_number(x.cells), lines[:-1])
    return max((i for i, x in enumerate(early, 1) if _is_heading(x, wanted)), default=0)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse a file that is too large, and put its name before any fault in it."""
    if (size := path.stat().st_size) > MAX_BYTES:
        raise LimitError(f"{path} must be at most {MAX_BYTES:,} bytes; got {size:,}")
    try:
        yield
    except (ValueError, csv.Error) as error:
        kind = LimitError if isinstance(error, LimitError) else InputError
        raise kind(f"{path}: {error}") from None
