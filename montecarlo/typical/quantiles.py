"""Quantiles of the loss, with errors from order statistics."""

from collections.abc import Sequence

import numpy as np

from analytic import Design, Value
from analytic.exact import Exact
from analytic.model import Model

from ..engine import Settings, averaging
from .choice import kernel_for
from .places import Found, Place


def quantiles(
    design: Design, model: Model, places: Sequence[Place], p: Exact, settings: Settings
) -> Found:
    """The p-quantile at each place, from shared draws, and the step from each to the next."""
    kernel, level, count = kernel_for(design, model, places), float(p), 2000
    draws = kernel(averaging.generator(settings.seed), count)
    reach = (level * (1 - level) / count) ** 0.5
    low, middle, high = np.quantile(draws, [level - reach, level, level + reach], axis=0)
    found = Found()
    for i, unit in enumerate(kernel.units):
        value = Value.estimate(middle[i], (high[i] - low[i]) / 2) * unit
        found.values[i] = value.labelled(f"order statistics, {count:,} draws")
    return found
