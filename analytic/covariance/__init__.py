"""A covariance matrix: its round-off, its rank and its eigenbasis."""

from . import products, roundoff
from .covariance import QUICK_SIZE, Covariance, Eigenbasis
from .shift import Shift

__all__ = ["Covariance", "Eigenbasis", "QUICK_SIZE", "Shift", "products", "roundoff"]
