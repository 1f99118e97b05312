"""A curve along the penalty, and the best one, in plain draws."""

import numpy as np

import multidescent as md

from .measuring import best_of, plain_draws, show

_VARIANCES = np.arange(1, 1001) ** -1.4


def design() -> md.Design:
    return md.Design.from_variances(200, _VARIANCES)


def main() -> None:
    ridges, beta = np.geomspace(1e-6, 1e3, 50), np.arange(1, 1001) ** -0.5
    calls = {
        "50 penalties, Gaussian β": lambda: md.ridge_curve(design(), ridges, signal_sd=1),
        "50 penalties, fixed β": lambda: md.ridge_curve(design(), ridges, beta=beta),
        "the best penalty, fixed β": lambda: md.optimal_ridge(design(), beta=beta),
    }
    rows = []
    for name, call in calls.items():
        draw, seconds = best_of(plain_draws) / 20, best_of(call)
        rows.append((name, f"{seconds:.3g}", f"{seconds / draw:.3g}"))
    show("Ridge at n = 200, d = 1,000", ["call", "seconds", "plain draws"], rows)
