"""The estimator beside plain NumPy, on many mixtures, and on two workers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

import montecarlo
import multidescent as md
from analytic import Design, Gaussian, Mixture

from .measuring import beside_baseline, best_of, gaussians, pool, show, timed

_PLAIN_DRAWS = 2000


def plain_losses(design: Design, sizes: Sequence[int], draws: int) -> np.ndarray:
    """‖(Aᵀ)⁺x‖² by pinv with a drawn test point: one row a draw, one column a size."""
    rng, shape = np.random.default_rng(0), (draws, design.n + 1, len(design))
    sigma, mu = np.array([(float(f.sigma), float(f.mu)) for f in design.features]).T
    x = sigma * rng.standard_normal(shape)
    if mu.any():
        x += mu * rng.integers(-1, 2, shape)
    losses = [((x[:, :1, :d] @ np.linalg.pinv(x[:, 1:, :d])) ** 2).sum(axis=(1, 2)) for d in sizes]
    return np.array(losses).T


def sooner(design: Design, sizes: Sequence[int], rtol: float) -> list[str]:
    """Plain simulation is timed on a sample, and scaled to the worst error that we reached."""
    ours = partial(md.curve, design, sizes, method="estimate", rtol=rtol)
    reached = max(float(value.error / value.value) for value in ours().values())
    draws = _PLAIN_DRAWS // (1 + len(sizes) // 30)
    seconds, losses = timed(lambda: plain_losses(design, sizes, draws))
    plain = seconds / draws * ((losses.std(axis=0) / losses.mean(axis=0)).max() / reached) ** 2
    own = best_of(ours, 2)
    return [f"{reached:.2%}", f"{own:.3g}", f"{plain:.3g}", f"{plain / own:.0f}"]


def main() -> None:
    mild = [Mixture("0.5")] * 3
    decaying = Design.from_variances(50, [1 / k for k in range(1, 151)])
    sound = [d for d in range(1, 151) if abs(d - 50) >= 4]
    cases = {
        "n = 50, 25 Gaussians": (gaussians(50, 25), [25], 0.002),
        "n = 50, 46 Gaussians": (gaussians(50, 46), [46], 0.005),
        "n = 50, 100 Gaussians": (gaussians(50, 100), [100], 0.002),
        "n = 50, 150 variances 1/k": (decaying, [150], 0.002),
        "n = 20, 7 Gaussians, 3 mixtures": (gaussians(20, 7, *mild), [10], 0.002),
        "n = 20, 37 Gaussians, 3 mixtures": (gaussians(20, 37, *mild), [40], 0.002),
        "n = 10, 20 mixtures": (Design(10, [Mixture("0.5")] * 20), [20], 0.002),
        "curve, 150 Gaussians": (gaussians(50, 150), sound, 0.01),
        "curve, 150 variances 1/k": (decaying, sound, 0.01),
        "curve, every tenth a mixture": (
            Design(50, ([Gaussian()] * 9 + mild[:1]) * 15),
            sound,
            0.01,
        ),
    }
    show(
        "Time to the same standard error",
        ["design", "error", "seconds", "plain NumPy", "times sooner"],
        ([name, *sooner(*case)] for name, case in cases.items()),
    )

    eight = gaussians(20, 2, *[Mixture("1e-6")] * 8)
    beside_baseline(
        "montecarlo.risk",
        {
            "8 mixtures, n = 20, 1%": partial(montecarlo.risk, eight),
            "the same, 0.1%": partial(montecarlo.risk, eight, rtol=0.001),
            "30 mixtures, n = 100, 1%": partial(
                montecarlo.risk, Design(100, [Mixture("1e-25")] * 30)
            ),
        },
    )

    rows = []
    for workers in (1, 2):
        with pool(workers) as executor:
            run = partial(montecarlo.risk, eight, rtol=0.0007, executor=executor)
            rows.append((workers, best_of(run)))
    show(
        "8 mixtures, n = 20, 0.07%, on a process pool",
        ["workers", "seconds", "times as fast"],
        ((workers, f"{s:.3g}", f"{rows[0][1] / s:.2f}") for workers, s in rows),
    )
