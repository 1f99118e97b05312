"""Designs and curves as JSON. docs/files.md describes the format."""

import contextlib
import json
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from analytic import Design, InputError, Value
from analytic.covariance import Covariance, Shift
from analytic.exact import Exact, Numbers, Runs, inputs
from analytic.model import (
    MAX_FEATURES,
    SAVED,
    Gaussians,
    Law,
    Model,
    eigenfeatures,
    feature_runs,
    read_counts,
    read_variances,
    with_covariance,
)

from .results import read_value, write_value

FORMAT = "multidescent"
# Frozen once a version is released: a new argument needs a new version.
MODEL_KEYS: dict[int, tuple[str, ...]] = {
    1: ("noise_sd", "signal_sd", "beta", "omitted_signal", "normalized")
}
MODEL_KEYS[2] = MODEL_KEYS[3] = (*MODEL_KEYS[1], "ridge", "test_covariance")
VERSION = max(MODEL_KEYS)
_LAWS_OF_3 = ("gaussian_mixture",)
_LONG = 10**5  # runs of features, which take 10 MB in version 1

Loaded = TypeVar("Loaded")


class SavedCurve(NamedTuple):
    """`values`, `steps` and `penalties` are lists of (position, Value)."""

    model: Model
    values: list[tuple[Any, Value]]
    steps: list[tuple[Any, Value]]
    method: str
    seed: Any
    axis: str
    d: Any
    penalties: list[tuple[Any, Value]]
    quantile: Any


def _plain(setting: Any) -> Any:
    """Exact numbers go as strings, so that no reader rounds them."""
    if isinstance(setting, Shift):
        return [[str(entry) for entry in row] for row in setting.source]
    if isinstance(setting, Numbers) and len(setting) > _LONG:
        return list(map(str, setting.entries()))
    if isinstance(setting, tuple | Numbers):
        return list(map(_plain, setting))
    return str(setting) if type(setting) is Exact else setting


def _write_feature(law: Law, count: int) -> dict[str, Any]:
    if not law.saved_as:
        raise InputError(
            f"the law {law!r} has no saved form, so its design cannot be saved; "
            "curve.table().save(path) writes a curve's numbers"
        )
    if {"law", "count"} & (parameters := law.parameters()).keys():
        raise InputError(f'the saved form of {law!r} must not use the names "law" and "count"')
    return {"law": law.saved_as, **parameters, "count": count}


def _read_feature(record: dict[str, Any]) -> Law:
    if record["law"] not in SAVED:
        known = " or ".join(f'"{name}"' for name in SAVED)
        raise InputError(f"law must be {known}; got {inputs.brief(record['law'])}")
    return SAVED[record["law"]].from_parameters(record)


def _long_runs(design: Design) -> Runs | None:
    """The variances, where they are too many for a record each, or for the older readers."""
    runs = design.laws.variances if isinstance(design.laws, Gaussians) else None
    return runs if runs and (len(runs) > MAX_FEATURES or len(runs.counts) > _LONG) else None


def _write_design(design: Design) -> dict[str, Any]:
    if design.data is not None:
        return {"n": design.n, "rows": []}  # which `to_json` fills
    if runs := _long_runs(design):
        counts = None if len(runs) == len(runs.counts) else runs.counts.tolist()
        return {"n": design.n, "variances": _plain(runs.values), "counts": counts}
    if (matrix := design.covariance) is not None:
        rows = [[str(entry) for entry in row] for row in matrix.source]
        return {"n": design.n, "covariance": rows, "rank": matrix.rank}
    return {"n": design.n, "features": [_write_feature(*run) for run in feature_runs(design)]}


def _write_rows(rows: np.ndarray) -> str:
    """One row a line, each number as the shortest decimal that gives its float64 back."""
    lines = ",\n".join(f"      {json.dumps(row)}" for row in rows.tolist())
    return f'"rows": [\n{lines}\n    ]'


def _read_rows(rows: Any) -> np.ndarray:
    """The reader has kept each decimal as its text."""
    if not isinstance(rows, list):
        raise InputError(f"rows must be a list of rows; got {inputs.brief(rows)}")
    for count, row in enumerate(rows, 1):
        alike = isinstance(row, list) and len(row) == len(rows[0])
        if not alike or set(map(type, row)) - {str, int}:
            raise InputError(f"row {count} must hold finite numbers, as many as the first row")
    return np.array(rows, dtype=float)


def _read_design(record: dict[str, Any], version: int) -> Design:
    if version >= 3 and "rows" in record:
        return Design.from_data(record["n"], _read_rows(record["rows"]))
    if version >= 3 and "variances" in record:
        values, given = read_variances(record["variances"], signed=False), record["counts"]
        counts = None if given is None else read_counts(given, len(values))
        return Design(record["n"], Gaussians(Runs.of(values, counts)))
    if "covariance" in record:
        matrix = Covariance(record["covariance"], record["rank"], saved=True)
        return with_covariance(Design(record["n"], eigenfeatures(matrix)), matrix)
    runs = [
        (_read_feature(r), inputs.whole("count", r["count"], 1, MAX_FEATURES))
        for r in record["features"]
    ]
    return Design(record["n"], (feature for feature, count in runs for _ in range(count)))


def _version(design: Design, curve: SavedCurve | None) -> int:
    """The oldest that holds everything, so that older releases read what they can."""
    if curve is not None and (unknown := curve.model.changed - set(MODEL_KEYS[VERSION])):
        raise InputError(f"format version {VERSION} cannot hold the argument {min(unknown)}")
    if _long_runs(design) or design.data is not None or (curve and curve.quantile is not None):
        return 3
    if isinstance(design.laws, tuple) and any(law.saved_as in _LAWS_OF_3 for law in design.laws):
        return 3
    if curve is None:
        return 1
    arguments = curve.model.changed - set(MODEL_KEYS[1]) or type(curve.model.signal_sd) is not Exact
    return 2 if arguments or curve.axis not in ("d", "n") or curve.d is not None else 1


def _write_curve(curve: SavedCurve, version: int) -> dict[str, Any]:
    model = {name: _plain(getattr(curve.model, name)) for name in MODEL_KEYS[version]}
    record = {"axis": curve.axis, "model": model, "method": curve.method, "seed": curve.seed}
    lists = {"values": curve.values, "steps": curve.steps}
    if version > 1:
        record["d"], lists["penalties"] = curve.d, curve.penalties
    if version > 2:
        record["quantile"] = _plain(curve.quantile)
    for name, results in lists.items():
        record[name] = [{"at": _plain(at)} | write_value(value) for at, value in results]
    return record


def _as_given(setting: Any) -> Any:
    """A matrix of float16 goes back to that type, in which its asymmetry was accepted."""
    with contextlib.suppress(ValueError, TypeError, OverflowError), np.errstate(all="ignore"):
        coarse = np.array(setting, dtype=np.float16)
        if coarse.ndim == 2 and coarse.astype(str).astype(float).astype(str).tolist() == setting:
            return coarse
    return setting


def _read_curve(record: dict[str, Any], design: Design, version: int) -> SavedCurve:
    if version < 3:
        if "quantile" in record:  # or else it would pass for a mean
            raise InputError(f"a curve of version {version} has no quantile")
        record = {**record, "quantile": None}
    if version == 1:
        record = {**record, "d": None, "penalties": []}
    values, steps, penalties = (
        [(entry["at"], read_value(entry)) for entry in record[name]]
        for name in ("values", "steps", "penalties")
    )
    given = {name: _as_given(record["model"][name]) for name in MODEL_KEYS[version]}
    model = Model.read(design, **given)
    method, seed, axis, d = (record[name] for name in ("method", "seed", "axis", "d"))
    return SavedCurve(model, values, steps, method, seed, axis, d, penalties, record["quantile"])


def to_json(design: Design, curve: SavedCurve | None = None) -> str:
    version = _version(design, curve)
    record = {"format": FORMAT, "version": version, "design": _write_design(design)}
    if curve is not None:
        record["curve"] = _write_curve(curve, version)
    text = json.dumps(record, indent=2, ensure_ascii=False) + "\n"
    if design.data is None:
        return text
    return text.replace('"rows": []', _write_rows(design.data.rows), 1)


def read(
    path: str | PathLike[str], finish: Callable[[Design, SavedCurve], Loaded]
) -> Design | Loaded:
    """The file's design, or what `finish` makes of its curve. What it refuses is damage."""
    try:
        record = json.loads(Path(path).expanduser().read_bytes(), parse_float=str)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is damaged, or is not JSON: {error}") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(f'{path} is damaged, or is not ours: it lacks "format": "{FORMAT}"')
    version = record.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(
            f"{path} has the newer format version {version}, and this release reads up to "
            f"version {VERSION}; upgrade multidescent"
        )
    try:
        version = inputs.whole("version", version, 1, VERSION)
        if unknown := record.keys() - {"format", "version", "design", "curve"}:
            raise InputError(f"it has the unknown entry {min(unknown)!r}")
        design = _read_design(record["design"], version)
        if "curve" not in record:
            return design
        return finish(design, _read_curve(record["curve"], design, version))
    except KeyError as error:
        raise InputError(f"{path} is damaged: the entry {error} is missing") from None
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
