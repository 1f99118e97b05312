"""`Curve`, its axes, and the one builder."""

from .result import Curve, sign

__all__ = ["Curve", "sign"]
