"""Multiple descent in linear regression: risks, curves, designed curves, claims and tables.

Names are imported on first use, so that this import is quick.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    import analytic
    import montecarlo
    from analytic import Design, Gaussian, GaussianMixture, Mixture, Value

    from .catalogue import claims
    from .curves import Curve, curve, load, ridge_curve, sample_curve, save
    from .designing import design_pattern, design_peaks
    from .grids import fixed
    from .paper import figures
    from .risks import OptimalRidge, optimal_ridge, risk
    from .tables import RawLatex, Table, table
    from .verdicts import verify
    from .verifying import Claim, Report

__all__ = [
    "Claim",
    "Curve",
    "Design",
    "Gaussian",
    "GaussianMixture",
    "Mixture",
    "OptimalRidge",
    "RawLatex",
    "Report",
    "Table",
    "Value",
    "analytic",
    "claims",
    "curve",
    "design_pattern",
    "design_peaks",
    "figures",
    "fixed",
    "load",
    "montecarlo",
    "optimal_ridge",
    "ridge_curve",
    "risk",
    "sample_curve",
    "save",
    "table",
    "verify",
]

_HOMES = {
    "analytic": "Design Gaussian GaussianMixture Mixture Value",
    ".catalogue": "claims",
    ".curves": "Curve curve load ridge_curve sample_curve save",
    ".designing": "design_pattern design_peaks",
    ".grids": "fixed",
    ".paper": "figures",
    ".risks": "OptimalRidge optimal_ridge risk",
    ".tables": "RawLatex Table table",
    ".verdicts": "verify",
    ".verifying": "Claim Report",
}


def __getattr__(name: str) -> Any:
    if name in ("analytic", "montecarlo"):
        return import_module(name)
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
