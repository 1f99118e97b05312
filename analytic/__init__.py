"""Closed forms, integrals and proved bounds for multiple descent. Every result is a `Value`."""

from .asymptotic import asymptotic_risk
from .bounds import risk_bounds
from .chi2 import chi2_moment, f_mean, f_moment, inverse_chi2_mean
from .closed_forms import (
    base_case,
    descent_threshold,
    inverse_z_bound,
    inverse_z_mean,
    isotropic_risk,
    residual_ratio_bound,
    residual_ratio_mean,
    sharp_descent_threshold,
    signal_threshold,
    theorem4_bound,
    theorem4_step,
    theorem6_bound,
    trace_g2_mean,
    trace_g_mean,
)
from .design import Design
from .errors import (
    CalculatorError,
    HypothesisError,
    InputError,
    LimitError,
    NoFormulaError,
    UndecidedError,
)
from .features import Gaussian, Mixture
from .mixture import mixture_cdf, mixture_map, mixture_moment, mixture_pdf, mixture_quantile
from .norms import norm_moment
from .risks import bias, risk, variance
from .tails import chi2_cdf, chi2_tail
from .value import Value

__all__ = [
    "CalculatorError",
    "Design",
    "Gaussian",
    "HypothesisError",
    "InputError",
    "LimitError",
    "Mixture",
    "NoFormulaError",
    "UndecidedError",
    "Value",
    "asymptotic_risk",
    "base_case",
    "bias",
    "chi2_cdf",
    "chi2_moment",
    "chi2_tail",
    "descent_threshold",
    "f_mean",
    "f_moment",
    "inverse_chi2_mean",
    "inverse_z_bound",
    "inverse_z_mean",
    "isotropic_risk",
    "mixture_cdf",
    "mixture_map",
    "mixture_moment",
    "mixture_pdf",
    "mixture_quantile",
    "norm_moment",
    "residual_ratio_bound",
    "residual_ratio_mean",
    "risk",
    "risk_bounds",
    "sharp_descent_threshold",
    "signal_threshold",
    "theorem4_bound",
    "theorem4_step",
    "theorem6_bound",
    "trace_g2_mean",
    "trace_g_mean",
    "variance",
]
