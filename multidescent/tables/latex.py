"""A sheet as a booktabs table, on one page or over several."""

import itertools
import re
from typing import NamedTuple

from analytic import InputError
from analytic.exact import Numeral, inputs
from analytic.values import WithError

from ..typesetting import latex, math, number, one_line, packages
from . import fitting, text
from .layout import Cell, Head, Missing, Sheet

_FOR_FRACTIONS = 1.3  # times the usual height of a row, so that they do not touch


class Look(NamedTuple):
    caption: str | None
    label: str | None
    siunitx: bool
    long: bool
    position: str


def read_position(given: object) -> str:
    if given is not None and not (isinstance(given, str) and re.fullmatch("[htbpH!]+", given)):
        raise InputError(f'position must be such as "h" or "!tb"; got {inputs.brief(given)}')
    return "" if given is None else f"[{given}]"


def _cell(cell: Cell, sheet: Sheet, notes: list[str], is_exact: bool = False) -> str:
    if isinstance(cell, Missing):
        mark = sheet.mark(cell, notes)
        return "--" + (f"$^{{{mark}}}$" if mark else "")
    if isinstance(cell, str) or not cell.latex():
        return latex(cell if isinstance(cell, str) else str(cell))
    return math(number(cell) if is_exact and type(cell) is Numeral else cell.latex())


def _parts(cell: Cell) -> tuple[str, str, int] | None:
    """Mantissa, error digits and exponent of a number that siunitx can align."""
    if isinstance(cell, Numeral):
        return cell.mantissa(cell.exponent), "", cell.exponent
    if isinstance(cell, WithError):
        return cell.number.mantissa(cell.exponent), cell.error.digits, cell.exponent
    return None


def _aligned(cell: Cell) -> str | None:
    if (parts := _parts(cell)) is None:
        return None
    mantissa, error, exponent = parts
    return mantissa + (f"({error})" if error else "") + (f"e{exponent}" if exponent else "")


def _s_column(cells: list[Cell]) -> str | None:
    numbers = [parts for cell in cells if (parts := _parts(cell))]
    if not numbers:
        return None
    halves = [mantissa.lstrip("-").partition(".") for mantissa, _, _ in numbers]
    form = "-" * any(mantissa.startswith("-") for mantissa, _, _ in numbers)
    form += f"{max(len(half[0]) for half in halves)}.{max(len(half[2]) for half in halves)}"
    if error := max(len(error) for _, error, _ in numbers):
        form += f"({error})"
    if exponents := [exponent for _, _, exponent in numbers if exponent]:
        form += f"e{'-' * (min(exponents) < 0)}{max(len(str(abs(e))) for e in exponents)}"
    return f"S[table-format={form}, group-digits=false]"


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _spanning(heads: list[Head]) -> list[str]:
    """A row of headings that each span their columns, with a rule under each."""
    cells, rules, end = [], [], 0
    for group, members in itertools.groupby(heads, lambda head: head.group):
        start, end = end + 1, end + len(list(members))
        spanning = rf"\multicolumn{{{end - start + 1}}}{{c}}{{{latex(group)}}}"
        cells += [spanning] if group else [""] * (end - start + 1)
        rules += [rf"\cmidrule(lr){{{start}-{end}}}"] * bool(group)
    return [_line(cells), " ".join(rules)] if rules else []


def _tabular(sheet: Sheet, siunitx: bool) -> tuple[str, list[str], list[str]]:
    """The columns' alignment, the lines of the heading, and those of the body."""
    notes, kinds, titles, columns = sheet.notes, [], [], []
    for i, head in enumerate(sheet.heads):
        cells = [row[i] for row in sheet.cells]
        written = [_cell(x, sheet, notes, head.column.is_key) for x in cells]
        kind = _s_column(cells) if siunitx else None
        if siunitx:
            written = [_aligned(x) or f"{{{y}}}" for x, y in zip(cells, written, strict=True)]
        kinds.append(kind or ("l" if sheet.is_text(i) else "r"))
        titles.append(f"{{{latex(head.title)}}}" if siunitx else latex(head.title))
        columns.append(written)
    top = [r"\toprule", *_spanning(sheet.heads), _line(titles), r"\midrule"]
    return "".join(kinds), top, [_line(list(row)) for row in zip(*columns, strict=True)]


def write(sheet: Sheet, origin: list[str], look: Look) -> str:
    kinds, top, body = _tabular(sheet, look.siunitx)
    notes, titled = sheet.notes, look.caption is not None or look.label is not None
    under = [rf"{_cell(Missing(note), sheet, notes)}\ {latex(note)}" for note in notes]
    under = [rf"\par{{\footnotesize {x}\par}}" for x in [*under, *map(latex, sheet.remarks)]]
    caption = [rf"\caption{{{latex(look.caption or '')}}}"] * titled
    caption += [] if look.label is None else [rf"\label{{{text.latex_key(look.label)}}}"]
    if look.long:
        first = [*caption, *[r"\\"] * titled, *top, r"\endfirsthead"]
        repeated = [*top, r"\endhead", r"\bottomrule", r"\endfoot"]
        lines = [rf"\begin{{longtable}}{{{kinds}}}", *first, *repeated, *body, r"\end{longtable}"]
        under = [r"{\centering\vspace{-\LTpost}", *under, r"\vspace{\LTpost}}"] * bool(under)
    else:
        lines = [rf"\begin{{tabular}}{{{kinds}}}", *top, *body, r"\bottomrule", r"\end{tabular}"]
    stretch = _FOR_FRACTIONS if any(r"\frac" in line for line in body) else 1
    if stretch > 1:
        lines = [rf"{{\renewcommand{{\arraystretch}}{{{stretch}}}%", *lines, "}"]
    lines += [r"\par\smallskip", *under] * bool(under)
    if (titled or look.position) and not look.long:
        start = [rf"\begin{{table}}{look.position}", r"\centering", *caption]
        lines = [*start, *[r"\smallskip"] * titled, *lines, r"\end{table}"]
    fitting.check(sheet, look.caption, look.long, stretch)
    needed = packages("\n".join(lines)) + ["siunitx"] * ("S[" in kinds)
    needed += ["float"] * ("H" in look.position and not look.long)
    comment = [origin[0], rf"needs \usepackage{{{', '.join(needed)}}}", *origin[1:]]
    return "\n".join([*(f"% {one_line(line)}" for line in comment), *lines]) + "\n"
