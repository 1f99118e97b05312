"""The path that pickles of release 0.1 name."""

from .model import Gaussian, Mixture

__all__ = ["Gaussian", "Mixture"]
