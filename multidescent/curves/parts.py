"""The bias and the variance that make up a curve's risks."""

from dataclasses import replace
from typing import Any

from analytic import InputError, UndecidedError, Value, bias, variance
from analytic.exact import ZERO, Exact
from analytic.model import Model, read_size
from montecarlo.engine import Settings, progress

from ..risks import Request, centre
from .axes import AXES, Place


def _at(place: Place, method: str, seed: int) -> tuple[Value, Value]:
    design, d, model = place
    if model.omitted_signal and d < len(design):  # it is in both, so no risk is either alone
        return bias(design, d, **model.arguments()), variance(design, d, **model.arguments())
    request = Request(model, method, None, Settings.read(0.01, seed))
    alone = replace(model, noise_sd=ZERO), replace(model, signal_sd=ZERO, beta=None)
    return tuple(replace(request, model=x).one(design, d) for x in alone)  # type: ignore[return-value]


def _tuned(
    place: Place, risk: Value, penalty: Value, method: str, seed: int
) -> tuple[Value, Value]:
    if penalty.is_infinite:  # the fit is 0
        return risk, Value(0)
    at = centre(penalty)
    parts = _at(Place(*place[:2], replace(place.model, ridge=at)), method, seed)
    if type(penalty.exact_form) is Exact:
        return parts
    if not penalty.lower > 0:
        raise UndecidedError(f"the best penalty, {penalty}, is too unsure to split the risk by")
    # The variance falls as λ grows, but no faster than 1/λ², so this holds it over the interval.
    noise = parts[1] * (Value(at) / penalty) ** 2
    return risk - noise, noise


def split(curve: Any) -> dict[str, dict[Any, Value]]:
    """By the curve's own method and seed."""
    if curve.quantile is not None:
        raise InputError("bias and variance are parts of the mean, and this curve is a quantile")
    design, found = curve.design, {"bias": dict[Any, Value](), "variance": dict[Any, Value]()}
    model = Model.read(design, **curve.arguments)
    with progress.shown():
        for position, risk in progress.track(list(curve.items()), "bias and variance"):
            place = AXES[curve.axis].place(design, model, position)
            if curve.d is not None:
                place = Place(place.design, read_size(design, curve.d), place.model)
            if isinstance(place.model.ridge, str):
                parts = _tuned(place, risk, curve.penalties[position], curve.method, curve.seed)
            else:
                parts = _at(place, curve.method, curve.seed)
            found["bias"][position], found["variance"][position] = parts
    return found
