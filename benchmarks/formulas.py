"""The risk of a spectrum and of two mixtures, and how their cost grows."""

from functools import partial

import analytic
from analytic import Design, Mixture

from .measuring import Call, beside_baseline


def spectrum(n: int, d: int, digits: int = 10) -> Call:
    design = Design.from_variances(n, [k**-1.5 for k in range(1, d + 1)])
    return partial(analytic.variance, design, digits=digits)


def two_mixtures(n: int, sigma: str) -> Call:
    return partial(analytic.risk, Design(n, [Mixture(sigma), Mixture(sigma, mu="0.5")]))


def main() -> None:
    sizes = [(20, 1000, 10), (200, 1000, 10), (200, 10_000, 10), (1000, 10_000, 10)]
    sizes += [(200, 1000, 30), (20, 100, 10), (20, 100, 100)]
    beside_baseline(
        "The variance of the spectrum k^−1.5",
        {f"n = {n:,}, d = {d:,}, {k} digits": spectrum(n, d, k) for n, d, k in sizes},
    )
    cases = [(30, "5"), (4, "1e-8"), (30, "1e-8"), (4, "1e-30"), (120, "1e-30")]
    beside_baseline("Two mixtures", {f"n = {n}, σ = {s}": two_mixtures(n, s) for n, s in cases})
