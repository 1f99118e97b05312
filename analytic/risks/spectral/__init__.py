"""The quadrature behind the risk of a Gaussian spectrum. docs/derivations.md derives it."""

from .grid import Spectrum
from .quadrature import NAME, in_balls, in_floats

__all__ = ["NAME", "Spectrum", "in_balls", "in_floats"]
