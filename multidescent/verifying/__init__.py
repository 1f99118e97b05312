"""Judging claims over grids."""

from .claim import Claim
from .judging import Judge
from .report import Report
from .running import run_claims

__all__ = ["Claim", "Judge", "Report", "run_claims"]
