"""Saving designs and curves, and loading them. docs/files.md describes the format."""

from os import PathLike

from analytic import Design, InputError
from analytic.exact import inputs
from montecarlo.engine import read_seed

from ..files import SavedCurve, formats, write_whole
from ..risks import METHODS
from .axes import AXES
from .result import Curve


def save(thing: Design | Curve, path: str | PathLike[str]) -> None:
    """Write a design or a curve as JSON, whole or not at all, with every parameter exact."""
    if not isinstance(thing, Design | Curve):
        raise InputError(f"only a Design or a Curve can be saved; got {inputs.brief(thing)}")
    write_whole(path, thing.to_json() if isinstance(thing, Curve) else formats.to_json(thing))


def _curve(design: Design, saved: SavedCurve) -> Curve:
    if saved.axis not in AXES or saved.method not in METHODS:
        raise InputError(f"no curve has the axis {saved.axis!r} and the method {saved.method!r}")
    axis = AXES[saved.axis]
    values, steps = (
        {axis.read("at", at): value for at, value in part} for part in (saved.values, saved.steps)
    )
    if not 0 < len(values) == len(saved.values) or (
        axis.adds_features and max(values) > len(design)
    ):
        raise InputError("its sizes do not fit its design")
    if steps.keys() - axis.following(values).keys():
        raise InputError("a step lacks one of its two values")
    return Curve(design, saved.model, values, steps, saved.method, read_seed(saved.seed), axis.name)


def load(path: str | PathLike[str]) -> Design | Curve:
    """Read back the design or the curve that `save` wrote."""
    return formats.read(path, _curve)
