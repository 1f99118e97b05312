"""Where a command's result goes, and in which format."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from analytic import InputError

from ..curves import Curve
from ..plots import new_axes, write_axes
from ..tables import SUFFIXES, Table

_PICTURES = (".png", ".pdf", ".svg")
_LAYOUT = ("caption", "label", "siunitx", "fractions", "across")


def _picture(curves: Sequence[Curve], band: Sequence[Curve]) -> Any:
    """The band takes the colour of the first quantile."""
    ax, owner = new_axes(), next((x for x in curves if x.quantile is not None), curves[0])
    for curve in curves:
        curve.plot(ax, band=band if band and curve is owner else None)
    return ax


@dataclass(frozen=True)
class Output:
    paths: Sequence[Path]
    as_json: bool
    layout: dict[str, Any]

    @classmethod
    def take(cls, options: dict[str, Any], *, curve: bool = False) -> Output:
        """Take the output's options out of `options`, and check them before any work is done."""
        paths, known = options.pop("output"), SUFFIXES + _PICTURES * curve
        for path in paths:
            if path.suffix.lower() not in known:
                raise InputError(
                    f"the output's extension must be one of {', '.join(known)}; got {path}"
                )
            if not path.parent.is_dir():
                raise InputError(f"the output's folder must exist; got {path}")
        layout = {name: setting for name in _LAYOUT if (setting := options.pop(name))}
        layout |= {"digits": show} if (show := options.pop("show")) is not None else {}
        return cls(paths, options.pop("as_json"), layout)

    def _options(self, suffix: str) -> dict[str, Any]:
        return {
            k: x
            for k, x in self.layout.items()
            if suffix == ".tex" or k not in ("label", "siunitx")
        }

    def table(self, table: Table, brief: object = None) -> None:
        """Write the files. Print JSON if asked, else `brief`, else a table that has no file."""
        for path in self.paths:
            table.save(path, **self._options(path.suffix.lower()))
        if self.as_json:
            click.echo(table.to_json(**self._options("")), nl=False)
        elif brief is not None and not (self.layout and not self.paths):
            click.echo(repr(brief))
        elif not self.paths:
            click.echo(table.to_text(**self._options("")))

    @property
    def has_picture(self) -> bool:
        return any(path.suffix.lower() in _PICTURES for path in self.paths)

    def curve(
        self,
        curve: Curve,
        digits: int | None = None,
        also: Sequence[Curve] = (),
        band: Sequence[Curve] = (),
    ) -> None:
        """A curve's JSON is the saved form, which --design reads back. A picture has the rest."""
        sheet = curve.table(digits=digits)
        for path in self.paths:
            if (suffix := path.suffix.lower()) == ".json":
                curve.save(path)
            elif suffix in _PICTURES:
                write_axes(_picture([curve, *also], band), path)
            else:
                sheet.save(path, **self._options(suffix))
        if self.as_json:
            click.echo(curve.to_json(), nl=False)
        elif not self.paths:
            click.echo(f"{curve.design}\n{sheet.to_text(**self._options(''))}")
