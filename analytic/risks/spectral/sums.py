"""The sums over nodes and variances, the same in any arithmetic.

With w_k(t) = s_k/(1 + t·s_k), f_k = w_k·f₀ and c_k(z) = 1/(1 + z·s_k), the kernel is
K_kl = ⅛∬|t₁ − t₂| f_k f_l, and e_p(−k, l) is the coefficient of z^p in c_k·c_l·Π(1 + z·s).
A prime marks D = Σ s_k² ∂/∂s_k, less the constants that cancel between f₀² and Π(1 + z·s).
"""

import numpy as np
from flint import arb

from ...exact import balls
from .arrays import Balls, Floats
from .grid import Grid, Spectrum


def integrate(spectrum: Spectrum, grid: Grid, arrays: Floats | Balls) -> arb:
    """bias + noise·V on one grid, with its rounding error as the radius."""
    problem, n = spectrum.problem, spectrum.problem.n
    (scale,) = np.exp(arrays.numbers([grid.log_scale]))
    s, m = arrays.numbers(spectrum.variances) * scale, arrays.numbers(spectrum.counts.tolist())
    rest, share = 1 / (1 + s), s / (1 + s)

    (h,) = arrays.numbers([grid.step])
    t = np.exp(arrays.numbers(grid.steps)[:, None] * h)
    u = np.log(t)  # of t as rounded: otherwise its rounding counts n times in f₀
    f0 = np.exp(((n - 1) * u - arrays.log_blend(t, rest, share) @ m[:, None]) / 2)
    w = s / (1 + t * s)
    drift_t = (1 - t) * (w @ (m * share))[:, None] / 2
    f = f0 * w
    f_prime = f * (drift_t + w)
    del w
    y = (t * arrays.signed_sums(f) - arrays.signed_sums(t * f)) * (h * h / 8)
    diagonal, diagonal_prime = ((a * y).sum(axis=0)[:, None] for a in (f, f_prime))

    z = arrays.roots(grid.arcs, grid.circle)
    s, m, rest, share = (column[:, None] for column in (s, m, rest, share))
    c = 1 / (1 + s * z)
    c_prime = -z * (s * c) ** 2
    drift_z = (1 - z) * (m * share * s * c).sum(axis=0)
    polynomial = np.exp((m * arrays.log_blend(z, rest, share)).sum(axis=0) - (n - 2) * np.log(z))
    extract = polynomial * 2 / grid.circle  # Re Σ extract·g is the z^(n−2) term of g·Π(1 + z·s)

    # row_k = Σ_{l≠k} K_kl c_l, and pairs = Σ_k c_k row_k
    product = arrays.product
    full = product(y.T, product(f, m * c))
    halves = (
        product(f_prime.T, product(y, m * c)),
        product(y.T, product(f_prime, m * c) + product(f, m * c_prime)),
    )
    row = full - diagonal * c
    row_prime = halves[0] + halves[1] - 2 * diagonal_prime * c - diagonal * c_prime
    own, own_prime = c * row, c_prime * row + c * row_prime
    pairs, pairs_prime = (m * own).sum(axis=0), (m * own_prime).sum(axis=0)
    size = (m * abs(c * full)).sum(axis=0)
    size_prime = (m * (abs(c_prime * full) + abs(c) * (abs(halves[0]) + abs(halves[1])))).sum(
        axis=0
    )

    total, exponent = arb(0), spectrum.largest_exponent()
    if problem.needs_variance:  # V = −D(E tr G)
        edge = (y * f0).sum(axis=0)[:, None]  # K_k0
        y0 = (t * arrays.signed_sums(f0) - arrays.signed_sums(t * f0)) * (h * h / 8)
        edge_prime = (y * (f0 * drift_t) + f_prime * y0).sum(axis=0)[:, None]
        singles = [2 * m * part for part in (edge * c * drift_z, -edge * c_prime, -edge_prime * c)]
        terms = z * (drift_z * pairs - pairs_prime) + sum(part.sum(axis=0) for part in singles)
        sizes = abs(drift_z) * size + size_prime + sum(abs(part).sum(axis=0) for part in singles)
        total += balls.ball(problem.noise) * arrays.total(
            extract * terms, abs(extract) * sizes, exponent
        )
    if problem.needs_bias:  # β_j² adds s_j·q_j + D q_j
        unit = max(group.signal for group in problem.groups)
        weight = arrays.numbers(group.signal / unit for group in problem.groups)[:, None] * c
        slope = s * c - drift_z
        terms = weight * (slope * (pairs - 2 * own) + pairs_prime - 2 * own_prime)
        sizes = abs(weight) * (abs(slope) * size + size_prime)
        bias = arrays.total(extract * terms, abs(extract) * sizes, exponent)
        total += bias * balls.ball(unit * spectrum.unit) / scale
    return total
