"""Judging claims over grids."""

from .claim import Claim
from .report import Report
from .running import verify

__all__ = ["Claim", "Report", "verify"]
