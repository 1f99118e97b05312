"""One risk by the best method, its quantiles, and the penalty that makes it least."""

from .functions import optimal_ridge, risk
from .options import Options, takes_options
from .penalties import has_papers_laws
from .quantiles import centre, quantiles_at
from .request import METHODS, Request
from .tuning import OptimalRidge, tune

__all__ = [
    "METHODS", "OptimalRidge", "Options", "Request", "has_papers_laws", "optimal_ridge",
    "quantiles_at", "risk", "takes_options", "tune", "centre",
]  # fmt: skip
