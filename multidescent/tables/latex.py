"""A sheet as LaTeX that needs only booktabs, or siunitx too on request."""

from analytic.exact import Numeral
from analytic.values import WithError

from . import text
from .layout import Cell, Missing, Sheet

_SYMBOLS = {
    "n": "$n$",
    "d": "$d$",
    "v2": r"$\|v\|^2$",
    "sigma": r"$\sigma$",
    "mu": r"$\mu$",
    "nc": r"$\lambda$",
    "noise_sd": r"$\eta$",
    "signal_sd": r"$\rho$",
}


def _header(name: str) -> str:
    symbol, equals, rest = name.partition(" = ")
    if symbol in _SYMBOLS and not isinstance(name, text.RawLatex):
        return _SYMBOLS[symbol] + equals + text.latex(rest)
    return text.latex(name)


def _cell(cell: Cell, sheet: Sheet, notes: list[str]) -> str:
    if isinstance(cell, Missing):
        mark = sheet.mark(cell, notes)
        return "--" + (f"$^{{{mark}}}$" if mark else "")
    return text.latex(cell) if isinstance(cell, str) else f"${cell.latex()}$"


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


def _s_column(cells: list[Cell]) -> str:
    numbers = [parts for cell in cells if (parts := _parts(cell))]
    if not numbers:
        return "l"
    halves = [mantissa.lstrip("-").partition(".") for mantissa, _, _ in numbers]
    form = "-" * any(mantissa.startswith("-") for mantissa, _, _ in numbers)
    form += f"{max(len(half[0]) for half in halves)}.{max(len(half[2]) for half in halves)}"
    if error := max(len(error) for _, error, _ in numbers):
        form += f"({error})"
    if exponents := [exponent for _, _, exponent in numbers if exponent]:
        form += f"e{'-' * (min(exponents) < 0)}{max(len(str(abs(e))) for e in exponents)}"
    return f"S[table-format={form}, group-digits=false]"


def write(
    sheet: Sheet, origin: list[str], caption: str | None, label: str | None, siunitx: bool
) -> str:
    notes, columns = sheet.notes, range(len(sheet.headers))
    if siunitx:
        kinds = [_s_column([row[i] for row in sheet.cells]) for i in columns]
        rows = [[f"{{{_header(name)}}}" for name in sheet.headers]]
        rows += [
            [_aligned(x) or f"{{{_cell(x, sheet, notes)}}}" for x in row] for row in sheet.cells
        ]
    else:
        kinds = ["l" if sheet.is_text(i) else "r" for i in columns]
        rows = [[_header(name) for name in sheet.headers]]
        rows += [[_cell(x, sheet, notes) for x in row] for row in sheet.cells]
    head, *body = (" & ".join(row) + r" \\" for row in rows)
    lines = [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\toprule", head, r"\midrule", *body]
    lines += [r"\bottomrule", r"\end{tabular}"]
    lines += [
        rf"\par{{\footnotesize {_cell(Missing(note), sheet, notes)}\ {text.latex(note)}\par}}"
        for note in notes
    ]
    if caption is not None or label is not None:
        top = [r"\begin{table}", r"\centering", rf"\caption{{{text.latex(caption or '')}}}"]
        top += [] if label is None else [rf"\label{{{text.latex_key(label)}}}"]
        lines = [*top, *lines, r"\end{table}"]
    return "\n".join([*(f"% {text.one_line(line)}" for line in origin), *lines]) + "\n"
