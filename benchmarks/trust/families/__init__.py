"""The families of requests. They use the product's public names alone."""

from . import bounds, covariances, files, formulas, ridge, simulations, verdicts
from .registry import FAMILIES

__all__ = [
    "FAMILIES",
    "bounds",
    "covariances",
    "files",
    "formulas",
    "ridge",
    "simulations",
    "verdicts",
]
