"""The Table, and its methods for each format."""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from analytic import InputError
from analytic.exact import inputs

from ..files import write_whole
from ..grids import grids
from ..version import __version__
from . import formats, latex, layout

_WRITERS = {
    ".tex": "to_latex",
    ".md": "to_markdown",
    ".csv": "to_csv",
    ".json": "to_json",
    ".html": "to_html",
    ".txt": "to_text",
}
SUFFIXES = tuple(_WRITERS)


class Layout(TypedDict, total=False):
    """`digits` to show, exact values as `fractions`, and a parameter to run `across`."""

    digits: int | None
    fractions: bool
    across: str | None


class Table:
    """Rows of parameters and results. No format shows more digits than are known.

    Every `to_...` method takes `digits=`, `fractions=` and `across=`.
    """

    def __init__(
        self,
        keys: Sequence[str],
        results: Sequence[str],
        rows: Sequence[Sequence[Any]],
        origin: Mapping[str, Any],
        digits: int | None = None,
    ) -> None:
        self._keys, self._results, self._rows = list(keys), list(results), rows
        self._origin, self._digits = {name: str(x) for name, x in origin.items()}, digits

    @property
    def columns(self) -> list[str]:
        return self._keys + self._results

    @property
    def rows(self) -> list[dict[str, Any]]:
        """Each row by column name, with its Values unrounded. A dash is None."""
        return [
            {
                k: None if isinstance(x, layout.Missing) else x
                for k, x in zip(self.columns, row, strict=True)
            }
            for row in self._rows
        ]

    def __len__(self) -> int:
        return len(self._rows)

    def _sheet(self, options: Layout) -> layout.Sheet:
        for name in options.keys() - Layout.__annotations__.keys():
            raise grids.unknown_name("option", name, Layout.__annotations__)
        asked = options.get("digits")
        digits = inputs.digit_count(
            self._digits or layout.DEFAULT_DIGITS if asked is None else asked
        )
        fractions, across = options.get("fractions", False), options.get("across")
        return layout.arrange(self._keys, self._results, self._rows, digits, fractions, across)

    def to_latex(
        self,
        *,
        caption: str | None = None,
        label: str | None = None,
        siunitx: bool = False,
        **options: Unpack[Layout],
    ) -> str:
        """A booktabs tabular; with a caption or a label, a floating table around it."""
        origin = [f"multidescent {__version__}", *(f"{k}: {x}" for k, x in self._origin.items())]
        return latex.write(self._sheet(options), origin, caption, label, siunitx)

    def to_markdown(self, *, caption: str | None = None, **options: Unpack[Layout]) -> str:
        return formats.markdown(self._sheet(options), caption)

    def to_csv(self, *, caption: str | None = None, **options: Unpack[Layout]) -> str:
        """One number to a field: errors and bounds get columns of their own."""
        return formats.comma_separated(self._sheet(options), caption)

    def to_html(self, *, caption: str | None = None, **options: Unpack[Layout]) -> str:
        return formats.web(self._sheet(options), caption)

    def to_text(self, *, caption: str | None = None, **options: Unpack[Layout]) -> str:
        return formats.terminal(self._sheet(options), caption)

    def to_json(self, *, caption: str | None = None, **options: Unpack[Layout]) -> str:
        """Each result with its kind and method. Numbers are strings, so no reader rounds them."""
        record = {"multidescent": __version__, "caption": caption, "origin": self._origin}
        rows = formats.records(self._sheet(options))
        return json.dumps(record | {"rows": rows}, indent=2, ensure_ascii=False) + "\n"

    def to_pandas(self, **options: Unpack[Layout]) -> Any:
        """A DataFrame of floats, with columns for errors and bounds. Needs the `pandas` extra."""
        import pandas

        headers, rows = formats.frame(self._sheet(options))
        return pandas.DataFrame(rows, columns=headers)

    def save(self, path: str | PathLike[str], **options: Any) -> None:
        """Write the format that the extension names: .tex, .md, .csv, .json, .html or .txt."""
        suffix = Path(path).suffix.lower()
        if suffix not in _WRITERS:
            raise InputError(
                f"the extension must be one of {', '.join(_WRITERS)}; got {str(path)!r}"
            )
        write_whole(path, getattr(self, _WRITERS[suffix])(**options).rstrip("\n") + "\n")

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()
