"""The risk of two mixtures."""

from functools import partial

import analytic
from analytic import Design, Mixture

from .measuring import Call, beside_baseline


def two_mixtures(n: int, sigma: str) -> Call:
    return partial(analytic.risk, Design(n, [Mixture(sigma), Mixture(sigma, mu="0.5")]))


def main() -> None:
    cases = [(30, "5"), (4, "1e-8"), (30, "1e-8"), (4, "1e-30"), (120, "1e-30")]
    beside_baseline("Two mixtures", {f"n = {n}, σ = {s}": two_mixtures(n, s) for n, s in cases})
