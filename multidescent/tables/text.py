"""Keeping users' text as text in each format."""

import re
import unicodedata


class RawLatex(str):
    """Text that goes into LaTeX output as it stands, such as RawLatex(r"$L_d$")."""

    __slots__ = ()


_LATEX = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}
_MATH = {
    "−": "-", "±": r"\pm", "×": r"\times", "·": r"\cdot", "√": r"\surd", "∞": r"\infty",
    "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "≈": r"\approx", "‖": r"\|", "→": r"\to",
    "↑": r"\uparrow", "↓": r"\downarrow", "∈": r"\in", "∑": r"\sum", "′": "'", "⪯": r"\preceq",
    "∫": r"\int", "∂": r"\partial", "ℓ": r"\ell", "µ": r"\mu",
}  # fmt: skip
_SMALL = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau"
_REST = "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_GREEK = f"{_SMALL} {_REST}".split()


def one_line(text: str) -> str:
    """Without line breaks and control characters."""
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())


def _math(character: str) -> str | None:
    if character in _MATH:
        return _MATH[character]
    name = unicodedata.name(character, "")
    if greek := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name):
        letter = greek[2].replace("LAMDA", "LAMBDA")
        letter = letter.lower() if greek[1] == "SMALL" else letter.title()
        return "\\" + letter if letter in _GREEK else None
    for tag, mark in (("<super>", "^"), ("<sub>", "_")):
        base = unicodedata.normalize("NFKC", character)
        if unicodedata.decomposition(character).startswith(tag) and (
            base.isascii() or base in _MATH
        ):
            return f"{{}}{mark}{{{_MATH.get(base, base)}}}"
    return None


def latex(text: str) -> str:
    if isinstance(text, RawLatex):
        return str(text)
    parts = []
    for character in unicodedata.normalize("NFC", one_line(text)):
        symbol = None if character.isascii() else _math(character)
        parts.append(f"${symbol}$" if symbol else _LATEX.get(character, character))
    return re.sub(r"-(?=-)", "-{}", "".join(parts))


def latex_key(label: str) -> str:
    """A key for \\label, in which TeX's special characters cannot be escaped."""
    return str(label) if isinstance(label, RawLatex) else re.sub(r"[^A-Za-z0-9:._/+ -]", "-", label)


def markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*_\[\]|$~#])", r"\\\1", one_line(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")


def spreadsheet(text: str) -> str:
    """With a leading apostrophe where a spreadsheet would see a formula."""
    line = one_line(text)
    return "'" + line if line.startswith(("=", "+", "-", "@")) else line
