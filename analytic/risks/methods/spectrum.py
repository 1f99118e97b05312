"""Any Gaussian spectrum, d > n ≥ 2: float64 where that is enough, and Arb where it is not."""

from ...errors import LimitError
from ...exact import balls, inputs
from ...model import LEAST_SQUARES, Gaussian, Problem, Scope
from ...values import Kind, Value, accuracy
from ..spectral import Balls, Floats, Spectrum, integrate

NAME, PROVED = "quadrature over the spectrum", False
SCOPE = Scope((Gaussian,), LEAST_SQUARES)
DEFAULT_DIGITS, MAX_DIGITS = 10, 300
_FLOAT_DIGITS = 12
_FLOAT_SPAN = 100.0  # of the variances' logarithms


def applies(problem: Problem) -> bool:
    return not problem.mixtures and problem.d > problem.n > 1


def compute(problem: Problem, digits: int | None) -> Value:
    count = digits or max(DEFAULT_DIGITS, inputs.digit_count(None) // 3)
    if count > MAX_DIGITS:
        raise LimitError(f"digits must be at most {MAX_DIGITS} for a spectrum; got {count}")
    spectrum = Spectrum(problem)
    attempts: list[tuple[type[Balls | Floats], int, int]]
    attempts = [(Balls, count + 3 + extra // 4, 96 + 4 * extra) for extra in (0, 40, 160, 640)]
    if count <= _FLOAT_DIGITS and spectrum.span < _FLOAT_SPAN:
        attempts.insert(0, (Floats, max(count + 2, 13), 40))
    for backend, aim, guard in attempts:
        # Two grids that share no node, so that their rounding differs too.
        grids = [spectrum.grid(aim + 2 * finer, finer) for finer in (0, 1)]
        bits = balls.bits_for(aim) + guard
        backend.check_size(grids[1], len(problem.groups), bits)
        with balls.precision(bits):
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
