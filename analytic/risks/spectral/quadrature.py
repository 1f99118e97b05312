"""The risk from two grids, whose gap is its error."""

import numpy as np

from ...exact import balls
from ...values import Kind, Value, accuracy
from .arrays import Balls, Floats
from .grid import Grid, Spectrum
from .sums import integrate

NAME = "quadrature over the spectrum"
FLOAT_DIGITS = 12


def _converged(
    spectrum: Spectrum, grids: list[Grid], arrays: Floats | Balls, digits: int, aim: int, bits: int
) -> Value | None:
    with balls.precision(bits), np.errstate(all="ignore"):
        fine = integrate(spectrum, grids[1], arrays)
        if not fine.rad() * 10**digits <= abs(fine.mid()):
            return None
        gap = abs(fine.mid() - integrate(spectrum, grids[0], arrays).mid())
        error = 4 * gap + abs(fine.mid()) / 10 ** (aim + 1)
        enclosure = fine + error.union(-error)
    if not enclosure.is_finite():
        return None
    result = accuracy.from_ball(enclosure, NAME, max(digits, 15), Kind.CONVERGED)
    return result if accuracy.has_digits(result, digits) else None


def in_floats(spectrum: Spectrum, digits: int) -> Value | None:
    """None where float64 does not give the digits."""
    aim = max(digits + 2, 13)
    for level in spectrum.levels if digits <= FLOAT_DIGITS else ():
        grids = spectrum.grids(aim, level)
        if spectrum.is_wide and not spectrum.features.can_clip(-grids[0].log_scale):
            continue
        result = _converged(spectrum, grids, Floats(), digits, aim, balls.bits_for(aim) + 40)
        if result is not None:
            return result
    return None


def in_balls(spectrum: Spectrum, digits: int) -> Value | None:
    """In Arb, with ever more guard digits for what cancels."""
    for more in (0, 40, 160, 640):
        aim = digits + 3 + more // 4
        grids, bits = spectrum.grids(aim, spectrum.levels[0]), balls.bits_for(aim) + 96 + 4 * more
        Balls.check_size(grids[1], spectrum.problem, bits)
        if (result := _converged(spectrum, grids, Balls(), digits, aim, bits)) is not None:
            return result
    return None
