"""Reading what is typed on the command line. Nothing here is evaluated as code."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import click

import analytic
from analytic import Design, Gaussian, GaussianMixture, InputError, Mixture
from analytic.arguments import ARGUMENTS
from analytic.errors import warn
from analytic.exact import Exact, inputs
from analytic.model import MAX_FEATURES, Law

from .. import levels
from ..curves import Curve, load
from ..files import read_list_or_matrix, read_numbers, read_rows
from ..grids import grids

_FEATURE = re.compile(
    r"[\s,+\[\]]*(?:(?P<before>\d{1,9})\s*[*x]\s*)?"
    r"(?P<law>gaussian[_-]?mixture|gaussian|mixture|g|m)\s*"
    r"(?:\((?P<arguments>[^()]*)\))?[\s\]]*(?:[*x]\s*(?P<after>\d{1,9}))?[\s,+\]]*",
    re.IGNORECASE,
)
_PART = re.compile(r"\s*(?:(\w+)\s*=\s*)?\[([^\[\]]*)\]\s*(?:,|$)")
_RANGE = re.compile(r"(-?\d{1,12})\s*\.\.\s*(-?\d{1,12})(?:\s*\.\.\s*([1-9]\d{0,11}))?")
_TRUTHS = {"true": True, "false": False}
_LISTS = [name for name, x in ARGUMENTS.items() if x.kind in ("coefficients", "sizes", "matrix")]
_NUMBERS = re.compile(r"(?i)[-+−\d\s.,/e_\[\]()]*|[-+]?(inf|nan)")
_SOURCES = ("design", "features", "variances", "covariance", "data")
_NAMED = 8  # how many passed-over lines and columns a note names


def _gaussian_mixture(text: str) -> Law:
    names, parts = ("weights", "means", "sigmas"), _PART.findall(text)
    given = {name.lower() or usual: part for (name, part), usual in zip(parts, names, strict=False)}
    if len(parts) != len(names) or given.keys() != set(names) or _PART.sub("", text).strip():
        raise InputError(
            "a GaussianMixture has three lists, its weights, means and sigmas, as in "
            f"GaussianMixture([0.9, 0.1], [0, 0], [0.001, 3]); got ({text})"
        )
    return GaussianMixture(*([x.strip(" '\"") for x in given[name].split(",")] for name in names))


def _feature(name: str, text: str) -> Law:
    if len(name) > len("gaussian"):
        return _gaussian_mixture(text)
    law = name[0].lower()
    names, given = ["sigma", "mu"] if law == "m" else ["sigma"], {}
    parts = [part for part in text.split(",") if part.strip()]
    for position, part in enumerate(parts):
        name, equals, number = (piece.strip(" '\"") for piece in part.rpartition("="))
        # μ must be named, or the decimal comma in mixture(1,5) would pass for two arguments.
        name = name.lower() if equals else "" if position else "sigma"
        if name not in names or name in given:
            raise InputError(
                "a feature is gaussian, gaussian(0.5), mixture(0.1) or mixture(0.1, mu=2); "
                f"got ({text})"
            )
        given[name] = number
    if law == "m" and "sigma" not in given:
        raise InputError(f"a mixture needs its sigma, as in mixture(0.1); got ({text})")
    return Mixture(**given) if law == "m" else Gaussian(**given)


def features(text: str) -> list[Law]:
    """For example "gaussian*3 mixture(1e-6) gaussian(0.5)"."""
    found: list[Law] = []
    position = 0
    while position < len(text) or not found:
        if not (match := _FEATURE.match(text, position)):
            raise InputError(
                'features must read like "gaussian*3 mixture(1e-6)"; '
                f"got {inputs.brief(text[position:])}"
            )
        count = int(match["before"] or 1) * int(match["after"] or 1)
        inputs.whole("the number of features", len(found) + count, 1, MAX_FEATURES)
        found += [_feature(match["law"], match["arguments"] or "")] * count
        position = match.end()
    return found


def _item(text: str) -> Any:
    return int(text) if re.fullmatch(r"-?\d{1,100}", text) else _TRUTHS.get(text.lower(), text)


def values(text: str) -> list[Any]:
    """A list such as "50,100", in which "1..7" is 1 to 7 and "10..50..20" is 10, 30, 50."""
    found: list[Any] = []
    for part in (part.strip() for part in text.strip(" [](),").split(",")):
        if match := _RANGE.fullmatch(part):
            span = range(int(match[1]), int(match[2]) + 1, int(match[3] or 1))
            found += inputs.listing("a range", span, grids.MAX_POINTS)
        else:
            found.append(_item(part))
    return found


def picture_levels(also: str | None, band: str | None) -> tuple[list[Exact | None], ...]:
    """Those of --also and of --band."""
    lines, edges = ([] if x is None else list(map(levels.read, values(x))) for x in (also, band))
    if band is not None and (len(edges) != 2 or None in edges or edges[0] == edges[1]):
        raise InputError(f"--band takes two quantiles, such as 0.1,0.9; got {inputs.brief(band)}")
    return lines, edges


def load_design(path: Path) -> tuple[Design, dict[str, Any]]:
    """A saved design, with the model arguments and any `d` and quantile of a saved curve."""
    saved, flags = load(path), click.get_current_context().params
    stated = flags.get("ridge") or flags.get("ridges") or "ridge" not in flags
    if isinstance(saved, Curve) and saved.axis == "ridge" and not stated:
        warn(f"{path} runs along the penalty, so it is 0 here; give --ridge or --ridges")
    if not isinstance(saved, Curve):
        return saved, {}
    return saved.design, saved.arguments | {"d": saved.d}


def _noted(path: Path, found: Any, skipped: list[str]) -> Any:
    """What a reader found, after a note of what it passed over."""
    if skipped:
        more = f" and {len(skipped) - _NAMED} more" if skipped[_NAMED:] else ""
        named = ", ".join(map(inputs.brief, skipped[:_NAMED]))
        click.echo(f"{path}: passed over {named}{more}", err=True)
    return found


def numbers(path: Path, column: str | None = None, *, matrix: bool | None = False) -> Any:
    """With `matrix=None`, a matrix if the file holds one, and else a list."""
    if matrix is None and column is None:
        return _noted(path, *read_list_or_matrix(path))
    return _noted(path, *read_numbers(path, matrix=bool(matrix), column=column))


def _file(text: str) -> Path | None:
    """None for what reads as numbers, even if a file has that name."""
    if _NUMBERS.fullmatch(text):
        return None
    if not (path := Path(text).expanduser()).exists():
        raise InputError(f"{inputs.brief(text)} is neither a number nor a file")
    return path


def list_or_file(text: str) -> Any:
    return values(text) if (path := _file(text)) is None else numbers(path)


def _from_file(name: str, path: Path, column: str | None = None) -> Any:
    return numbers(path, column, matrix=None if ARGUMENTS[name].kind == "matrix" else False)


def _listed(name: str, text: str) -> list[Any]:
    """A file is one argument. So are typed numbers, unless each can stand alone."""
    if (path := _file(text)) is not None:
        return [_from_file(name, path)]
    return values(text) if ARGUMENTS[name].kind == "sizes" else [tuple(values(text))]


def parameters(words: Iterable[str]) -> dict[str, list[Any]]:
    """NAME=VALUES words. A `design` is a saved file; `peaks` and `beta` are one list each."""
    readers: dict[str, Callable[[str], list[Any]]] = {
        "feature": features,
        "design": lambda text: [load_design(Path(part))[0] for part in text.split(",")],
        "peaks": lambda text: [tuple(values(text))],
        **{name: partial(_listed, name) for name in _LISTS},
    }
    found = {}
    for word in words:
        name, equals, text = word.partition("=")
        name = name.strip().replace("-", "_")
        if not (equals and name and text.strip()) or name in found:
            raise InputError(
                f"each parameter is given once, as NAME=VALUE with no spaces; got {word!r}"
            )
        found[name] = readers.get(name, values)(text)
    return found


def quantity(name: str) -> Callable[..., Any]:
    known = [name for name in analytic.__all__ if name.islower()]
    key = name.lower().removeprefix("analytic.").replace("-", "_")
    if key not in known:
        raise grids.unknown_name("quantity", name, known)
    return getattr(analytic, key)


def design_and_model(options: dict[str, Any]) -> tuple[Design, dict[str, Any]]:
    """Take the design's and the model's options out of `options`."""
    sources = {name: options.pop(name) for name in _SOURCES}
    n, rank, model = options.pop("n"), options.pop("rank"), dict[str, Any]()
    if sum(source is not None for source in sources.values()) != 1:
        raise InputError(
            "give exactly one of --design, --features, --variances, --covariance and --data"
        )
    if rank is not None and not (sources["covariance"] or sources["variances"]):
        raise InputError("--rank goes with --covariance or --variances")
    if (counts := options.pop("counts")) is not None and not sources["variances"]:
        raise InputError("--counts goes with --variances")
    column, columns = options.pop("column"), {x: options.pop(f"{x}_column") for x in _LISTS}
    paths = {x: _file(options[x]) if isinstance(options[x], str) else options[x] for x in _LISTS}
    for name in (name for name in _LISTS if columns[name] is not None and not paths[name]):
        raise InputError("--{0}-column goes with --{0} FILE".format(name.replace("_", "-")))
    if column is not None and not sources["variances"]:
        if columns["beta"] is not None or not options["beta"]:
            raise InputError("--column goes with --variances, or with --beta and no --beta-column")
        columns["beta"] = column
    if sources["design"]:
        design, model = load_design(sources["design"])
        design = design if n is None else design.with_n(n)
    elif n is None:
        raise InputError("give the number of samples with -n")
    elif sources["variances"]:
        variances = numbers(sources["variances"], column)
        counts = None if counts is None else list_or_file(counts)
        design = Design.from_variances(n, variances, counts=counts, rank=rank)
    elif sources["covariance"]:
        design = Design.from_covariance(n, numbers(sources["covariance"], matrix=True), rank=rank)
    elif sources["data"]:
        design = Design.from_data(n, _noted(sources["data"], *read_rows(sources["data"])))
    else:
        design = Design(n, features(sources["features"]))
    names = [*ARGUMENTS, "quantile"]
    given = {name: setting for name in names if (setting := options.pop(name)) is not None}
    read = {name: _from_file(name, path, columns[name]) for name, path in paths.items() if path}
    return design, model | given | read
