"""The paper's closed forms, with their hypotheses."""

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

__all__ = [
    "base_case", "descent_threshold", "inverse_z_bound", "inverse_z_mean", "isotropic_risk",
    "residual_ratio_bound", "residual_ratio_mean", "sharp_descent_threshold", "signal_threshold",
    "theorem4_bound", "theorem4_step", "theorem6_bound", "trace_g2_mean", "trace_g_mean",
]  # fmt: skip
