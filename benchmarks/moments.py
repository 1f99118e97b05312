"""norm_moment beside a plain mpmath sum and a plain mpmath quadrature."""

import itertools
import statistics
from functools import partial
from typing import Any

import mpmath

from analytic import Mixture, norm_moment

from .measuring import beside_baseline, show, timed

mp = mpmath.mp
ROUNDS = 5
SIZES, SIGMAS = (10, 30, 100, 300, 1000), ("0.5", "0.1", "1e-3", "1e-10", "1e-30")


def by_sum(n: int, sigma: Any) -> Any:
    terms = (
        mp.binomial(n, k) * 2**k * mp.hyp1f1(1, mp.mpf(n) / 2, -k / (2 * sigma**2))
        for k in range(n + 1)
    )
    return mp.fsum(terms) / (3**n * (n - 2) * sigma**2)


def by_quad(n: int, sigma: Any) -> Any:
    """In log t, split about both humps."""

    def integrand(u: Any) -> Any:
        t = mp.exp(u)
        q = 1 + 2 * t * sigma**2
        return t * ((1 + 2 * mp.exp(-t / q)) / (3 * mp.sqrt(q))) ** n

    humps, depth = (-mp.log(n), -mp.log(n * sigma**2)), mp.dps * mp.log(10)
    cuts = {hump + shift for hump in humps for shift in (-8, 0, 3)}
    return mp.quad(integrand, sorted({humps[0] - depth, *cuts, humps[1] + 4 + depth / (n / 2 - 1)}))


def speedup(n: int, sigma: str, digits: int) -> float:
    ours = partial(norm_moment, Mixture(sigma), n, digits=digits)
    with mp.workdps(digits + 5):
        if abs(by_sum(n, mp.mpf(sigma)) / ours().value - 1) > mp.mpf(10) ** (2 - digits):
            raise AssertionError(f"the plain sum differs at n = {n}, sigma = {sigma}")
        calls = [*(partial(plain, n, mp.mpf(sigma)) for plain in (by_sum, by_quad)), ours]
        # In turns, so that a slow spell of the machine falls on all three.
        rounds = [[timed(call)[0] for call in calls] for _ in range(ROUNDS)]
    summed, integrated, own = map(min, zip(*rounds, strict=True))
    return min(summed, integrated) / own


def main() -> None:
    rows = []
    for digits in (30, 100):
        ratios = [speedup(n, sigma, digits) for n, sigma in itertools.product(SIZES, SIGMAS)]
        figures = statistics.geometric_mean(ratios), min(ratios), max(ratios)
        rows.append([digits, *(f"{figure:.1f}" for figure in figures)])
    title = "Times as fast as the faster of mpmath's sum and quadrature"
    show(title, ["digits", "geometric mean", "least", "most"], rows)
    narrow = partial(norm_moment, Mixture("1e-6"))
    beside_baseline(
        "norm_moment",
        {
            "n = 10⁶": partial(narrow, 10**6),
            "n = 20, 1,000 digits": partial(narrow, 20, digits=1000),
        },
    )
