"""A Value as a record of JSON, and back, to the last bit."""

import math
from typing import Any

from mpmath import libmp

from analytic import InputError, Value
from analytic.exact import Numeral, Raw, decimal_beyond, inputs
from analytic.values import Kind, exact_ends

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
    low, _ = exact_ends(inputs.rational(name, text, _MAX_EXPONENT), bits + 64)
    return libmp.mpf_pos(low, bits, "n")


def write_value(value: Value) -> dict[str, Any]:
    record: dict[str, Any] = {"kind": str(value.kind)}
    if value.kind is Kind.EXACT:
        record["value"] = str(value.exact_form)
    else:
        bits = max(53, *(raw[3] for raw in value.pair))
        texts = (_write_float(raw, bits) for raw in value.pair)
        record |= dict(zip(_pair_names(value.kind), texts, strict=True)) | {"bits": bits}
    return record | {"digits": value.digits, "method": value.method}


def read_value(record: dict[str, Any]) -> Value:
    kind, digits = Kind(record["kind"]), inputs.digit_count(record["digits"])
    if kind is Kind.EXACT:
        text = record["value"]
        number = text if text in _INFINITIES else inputs.rational("value", text, _MAX_EXPONENT)
        return Value(number).labelled(str(record["method"]), digits)
    bits = inputs.whole("bits", record["bits"], 53, _MAX_BITS)
    first, second = (_read_float(name, record[name], bits) for name in _pair_names(kind))
    if kind is Kind.BOUNDED:
        sound = libmp.mpf_le(first, second)
    else:
        sound = libmp.mpf_sign(second) >= 0 and not {first, second} & set(_INFINITIES.values())
    if not sound:
        raise InputError(f"a {kind} value cannot be {[record[name] for name in _pair_names(kind)]}")
    return Value.make(kind, None, (first, second), str(record["method"]), digits)
