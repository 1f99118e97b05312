"""Moments and tails of χ², F, mixtures and column norms."""

from . import laplace, norms
from .chi2 import chi2_moment, f_mean, f_moment, inverse_chi2_mean
from .laplace import Entry
from .mixture import mixture_cdf, mixture_map, mixture_moment, mixture_pdf, mixture_quantile
from .norms import norm_moment
from .tails import chi2_cdf, chi2_tail

__all__ = [
    "Entry", "chi2_cdf", "chi2_moment", "chi2_tail", "f_mean", "f_moment", "inverse_chi2_mean",
    "laplace", "mixture_cdf", "mixture_map", "mixture_moment", "mixture_pdf", "mixture_quantile",
    "norm_moment", "norms",
]  # fmt: skip
