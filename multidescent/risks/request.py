"""How to take a risk at a given penalty: by the best method that applies."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from analytic import Design, InputError, LimitError, NoFormulaError, Value
from analytic.exact import inputs
from analytic.model import Model
from analytic.risks import bounds, dispatcher
from analytic.values import accuracy
from montecarlo.engine import Settings
from montecarlo.estimator import by_simulation

METHODS = ("auto", "formula", "estimate", "bounds")
_SIMULATED_DIGITS = 4


@dataclass(frozen=True)
class Request:
    """Everything but the design and the size."""

    model: Model
    method: str
    digits: int | None
    settings: Settings

    @classmethod
    def read(cls, model: Model, method: str, digits: int | None, *simulation: Any) -> Request:
        if method not in METHODS:
            raise InputError(f"method must be one of {METHODS}; got {inputs.brief(method)}")
        count = None if digits is None else inputs.digit_count(digits)
        return cls(model, method, count, Settings.read(*simulation))

    @property
    def simulation(self) -> Settings:
        """The settings, tightened to the digits that were asked for."""
        if self.digits is None:
            return self.settings
        if self.digits > _SIMULATED_DIGITS:
            raise LimitError(
                f"no formula gives {self.digits} digits here, and simulation gives at most 4; "
                "leave digits out"
            )
        return replace(self.settings, rtol=min(self.settings.rtol, 0.99 * 10.0**-self.digits))

    def formula(self, design: Design, d: int) -> Value | None:
        if self.method in ("estimate", "bounds"):
            return None
        try:
            return dispatcher.by_formula(design, d, self.model, self.digits)
        except (NoFormulaError, LimitError) as error:
            only_way = isinstance(error, LimitError) and (self.digits or 0) > _SIMULATED_DIGITS
            if self.method == "formula" or only_way:
                raise
            return None

    def last_resort(self, design: Design, d: int, refusal: LimitError | None) -> Value:
        if refusal and (self.method == "estimate" or self.digits is not None):
            raise refusal
        try:
            return bounds.by_bounds(design, d, self.model, self.digits)
        except NoFormulaError as error:
            if refusal is None:
                raise
            raise NoFormulaError(
                f"no formula applies; {refusal}; and {error}. montecarlo.plain_risk draws any law"
            ) from None

    def delivered(self, estimate: Value) -> Value:
        return accuracy.deliver(estimate, self.digits, estimate.method)

    def one(self, design: Design, d: int) -> Value:
        if (value := self.formula(design, d)) is not None:
            return value
        if self.method == "bounds":
            return self.last_resort(design, d, None)
        try:
            return self.delivered(by_simulation(design, d, self.model, self.simulation))
        except LimitError as refusal:
            return self.last_resort(design, d, refusal)
