"""Designs and curves as JSON. docs/files.md describes the format."""

from __future__ import annotations

import json
import math
from os import PathLike
from pathlib import Path
from typing import Any

from mpmath import libmp

from analytic import Design, Gaussian, InputError, Mixture, Value
from analytic.covariance import Covariance
from analytic.exact import Numeral, Raw, decimal_beyond, inputs
from analytic.model import MAX_FEATURES, Feature, Model
from analytic.values import Kind, arithmetic
from montecarlo.engine import read_seed

from ..curves import Curve
from ..risks import METHODS
from .writing import write_whole

FORMAT, VERSION = "multidescent", 1
_INFINITIES = {"inf": libmp.finf, "-inf": libmp.fninf}
_MAX_BITS, _MAX_EXPONENT = 10**6, 10**8


def _pair_names(kind: Kind) -> tuple[str, str]:
    return ("lower", "upper") if kind is Kind.BOUNDED else ("value", "error")


def _write_float(raw: Raw, bits: int) -> str:
    """A decimal that rounds back to this very float at `bits` bits."""
    for text, infinity in _INFINITIES.items():
        if raw == infinity:
            return text
    digits = math.ceil(bits * math.log10(2)) + 2
    return str(Numeral.of(decimal_beyond(raw, digits + 10, 1), digits).trimmed())


def _read_float(name: str, text: str, bits: int) -> Raw:
    if text in _INFINITIES:
        return _INFINITIES[text]
    low, _ = arithmetic.exact_ends(inputs.rational(name, text, _MAX_EXPONENT), bits + 64)
    return libmp.mpf_pos(low, bits, "n")


def write_value(value: Value) -> dict[str, Any]:
    record: dict[str, Any] = {"kind": str(value.kind)}
    if value.kind is Kind.EXACT:
        record["value"] = str(value._exact)
    else:
        bits = max(53, *(raw[3] for raw in value._pair))
        texts = (_write_float(raw, bits) for raw in value._pair)
        record |= dict(zip(_pair_names(value.kind), texts, strict=True)) | {"bits": bits}
    return record | {"digits": value.digits, "method": value.method}


def _read_value(record: dict[str, Any]) -> Value:
    kind, digits = Kind(record["kind"]), inputs.digit_count(record["digits"])
    if kind is Kind.EXACT:
        text = record["value"]
        number = text if text in _INFINITIES else inputs.rational("value", text, _MAX_EXPONENT)
        return Value(number)._labelled(str(record["method"]), digits)
    bits = inputs.whole("bits", record["bits"], 53, _MAX_BITS)
    first, second = (_read_float(name, record[name], bits) for name in _pair_names(kind))
    if kind is Kind.BOUNDED:
        sound = libmp.mpf_le(first, second)
    else:
        sound = libmp.mpf_sign(second) >= 0 and not {first, second} & set(_INFINITIES.values())
    if not sound:
        raise InputError(f"a {kind} value cannot be {[record[name] for name in _pair_names(kind)]}")
    return Value._make(kind, None, (first, second), str(record["method"]), digits)


def _write_feature(feature: Feature, count: int) -> dict[str, Any]:
    if isinstance(feature, Gaussian):
        return {"law": "gaussian", "variance": str(feature.variance), "count": count}
    return {"law": "mixture", "sigma": str(feature.sigma), "mu": str(feature.mu), "count": count}


def _read_feature(record: dict[str, Any]) -> Feature:
    if record["law"] == "gaussian":
        return Gaussian.from_variance(record["variance"])
    if record["law"] == "mixture":
        return Mixture(record["sigma"], mu=record["mu"])
    raise InputError(f'law must be "gaussian" or "mixture"; got {inputs.brief(record["law"])}')


def _write_design(design: Design) -> dict[str, Any]:
    if (matrix := design._covariance) is not None:
        rows = [[str(entry) for entry in row] for row in matrix.source]
        return {"n": design.n, "covariance": rows, "rank": matrix.rank}
    return {"n": design.n, "features": [_write_feature(*run) for run in design._runs()]}


def _read_design(record: dict[str, Any]) -> Design:
    if "covariance" in record:
        matrix = Covariance(record["covariance"], record["rank"], saved=True)
        return Design._of_matrix(record["n"], matrix)
    runs = [
        (_read_feature(r), inputs.whole("count", r["count"], 1, MAX_FEATURES))
        for r in record["features"]
    ]
    return Design(record["n"], (feature for feature, count in runs for _ in range(count)))


def _write_curve(curve: Curve) -> dict[str, Any]:
    model = curve.arguments | {"noise_sd": str(curve.noise_sd), "signal_sd": str(curve.signal_sd)}
    model["beta"] = None if curve.beta is None else [str(entry) for entry in curve.beta]
    record = {"axis": curve.axis, "model": model, "method": curve.method, "seed": curve.seed}
    for name, values in (("values", curve._values), ("steps", curve._steps)):
        record[name] = [{"at": size} | write_value(value) for size, value in values.items()]
    return record


def _read_curve(record: dict[str, Any], design: Design) -> Curve:
    values, steps = (
        {inputs.whole("at", entry["at"]): _read_value(entry) for entry in record[name]}
        for name in ("values", "steps")
    )
    axis, method = record["axis"], record["method"]
    if axis not in ("d", "n") or method not in METHODS:
        raise InputError(f"no curve has the axis {axis!r} and the method {method!r}")
    if (
        not values
        or len(values) != len(record["values"])
        or (axis == "d" and max(values) > len(design))
    ):
        raise InputError("its sizes do not fit its design")
    if not all(size in values and size + 1 in values for size in steps):
        raise InputError("a step lacks one of its two values")
    model = Model.read(design, **{name: record["model"][name] for name in Model().arguments()})
    return Curve(design, model, values, steps, method, read_seed(record["seed"]), axis)


def to_json(thing: Design | Curve) -> str:
    if not isinstance(thing, Design | Curve):
        raise InputError(f"only a Design or a Curve can be saved; got {inputs.brief(thing)}")
    design = thing if isinstance(thing, Design) else thing.design
    record = {"format": FORMAT, "version": VERSION, "design": _write_design(design)}
    if isinstance(thing, Curve):
        record["curve"] = _write_curve(thing)
    return json.dumps(record, indent=2, ensure_ascii=False) + "\n"


def save(thing: Design | Curve, path: str | PathLike[str]) -> None:
    """Write a design or a curve as JSON, whole or not at all, with every parameter exact."""
    write_whole(path, to_json(thing))


def load(path: str | PathLike[str]) -> Design | Curve:
    """Read back the design or the curve that `save` wrote."""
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
        inputs.whole("version", version)
        if unknown := record.keys() - {"format", "version", "design", "curve"}:
            raise InputError(f"it has the unknown entry {min(unknown)!r}")
        design = _read_design(record["design"])
        return _read_curve(record["curve"], design) if "curve" in record else design
    except KeyError as error:
        raise InputError(f"{path} is damaged: the entry {error} is missing") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
