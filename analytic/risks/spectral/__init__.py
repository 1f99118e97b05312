"""The quadrature behind the risk of a Gaussian spectrum. docs/derivations.md derives it."""

from .arrays import Balls, Floats
from .grid import Spectrum
from .sums import integrate

__all__ = ["Balls", "Floats", "Spectrum", "integrate"]
