"""Any Gaussian spectrum at n ≥ 2: float64 where that is enough, and Arb where it is not."""

import numpy as np

from ...errors import LimitError
from ...exact import balls, inputs
from ...model import LEAST_SQUARES, RIDGE, SHIFT, Gaussian, Problem, Scope
from ...values import Kind, Value, accuracy
from ..spectral import Balls, Floats, Spectrum, integrate

NAME, PROVED = "quadrature over the spectrum", False
SCOPE = Scope((Gaussian,), LEAST_SQUARES | RIDGE | SHIFT)
DEFAULT_DIGITS, MAX_DIGITS = 10, 300
_FLOAT_DIGITS = 12
_FLOAT_SPAN = 160.0  # of the logarithms of the variances and the penalty: a fourth power must fit


def applies(problem: Problem) -> bool:
    return not problem.mixtures and problem.n > 1 and (problem.d > problem.n or bool(problem.ridge))


def compute(problem: Problem, digits: int | None, *, squared_trace: bool = False) -> Value:
    count = digits or max(DEFAULT_DIGITS, inputs.digit_count(None) // 3)
    if count > MAX_DIGITS:
        raise LimitError(f"digits must be at most {MAX_DIGITS} for a spectrum; got {count}")
    spectrum = Spectrum(problem, squared_trace)
    attempts: list[tuple[type[Balls | Floats], int, int, float]] = []
    if count <= _FLOAT_DIGITS and spectrum.span < _FLOAT_SPAN:
        attempts += [(Floats, max(count + 2, 13), 40, level) for level in spectrum.levels]
    level = spectrum.levels[0]
    attempts += [(Balls, count + 3 + more // 4, 96 + 4 * more, level) for more in (0, 40, 160, 640)]
    for backend, aim, guard, level in attempts:
        grids, bits = spectrum.grids(aim, level), balls.bits_for(aim) + guard
        backend.check_size(grids[1], len(problem.groups), bits)
        with balls.precision(bits), np.errstate(all="ignore"):
            coarse, fine = (integrate(spectrum, grid, backend()) for grid in grids)
            error = 4 * abs(fine.mid() - coarse.mid()) + abs(fine.mid()) / 10 ** (aim + 1)
            enclosure = fine + error.union(-error)
        if enclosure.is_finite():
            result = accuracy.from_ball(enclosure, NAME, max(count, 15), Kind.CONVERGED)
            if accuracy.has_digits(result, count):
                return result
    raise LimitError(
        f"the {NAME} did not reach {count} digits: the gaps between variances are too wide. "
        "Use analytic.risk_bounds"
    )
