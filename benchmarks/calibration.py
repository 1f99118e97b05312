"""How often the estimator's 95% intervals hold an answer that a formula gives."""

from functools import partial
from typing import Any

import numpy as np

import analytic
import montecarlo
from analytic import Design, Gaussian, Mixture, Value

from .measuring import gaussians, pool, show

RUNS = 200
_SPECTRUM = Design.from_variances(8, [k**-2.0 for k in range(1, 21)])
_WIDE = Mixture(1, mu="1e6")
# Equal Gaussians just above the threshold are left out: their estimates have no variance left.
CASES: dict[str, tuple[Design, dict[str, Any]]] = {
    "Gaussians, n = 20, d = 8": (gaussians(20, 8), {}),
    "Gaussians, n = 10, d = 8": (gaussians(10, 8), {}),
    "Gaussians, n = 10, d = 30": (gaussians(10, 30), {}),
    "one Gaussian wider, n = 10, d = 13": (gaussians(10, 12, Gaussian(5)), {}),
    "spectrum k⁻², n = 8, d = 10": (_SPECTRUM, {"d": 10}),
    "spectrum k⁻², n = 8, d = 20, fixed β": (_SPECTRUM, {"beta": [1, -2] * 10}),
    "one mixture, n = 13, d = 3": (gaussians(13, 2, Mixture("1e-4")), {}),
    "one mixture, n = 100, d = 98": (gaussians(100, 97, Mixture("1e-25")), {}),
    "two mixtures, n = 30, d = 2": (Design(30, [Mixture("1e-8"), Mixture("2e-8")]), {}),
    "two mixtures, n = 4, d = 2": (Design(4, [Mixture("1e-3"), Mixture("0.1")]), {}),
    "two mixtures, n = 9, d = 6": (gaussians(9, 4, Mixture("1e-2"), Mixture("1e-3")), {}),
    "one wide mixture, n = 20, d = 29": (gaussians(20, 28, _WIDE), {}),
    "one wide mixture, n = 6, d = 8, Gaussian β": (gaussians(6, 7, _WIDE), {"signal_sd": "0.3"}),
    "20 wide mixtures, n = 1, d = 29": (gaussians(1, 9, *[Mixture(1, mu="1e8")] * 20), {}),
    "mixed scales, n = 1, d = 7": (gaussians(1, 4, Mixture("0.5", mu=6), Gaussian(3), _WIDE), {}),
}


def score(name: str, truth: Value, seed: int) -> float:
    design, model = CASES[name]
    estimate = montecarlo.risk(design, seed=seed, **model)
    return float((estimate.value - truth.value) / estimate.error)


def main() -> None:
    scores = {}
    with pool(2) as executor:
        for index, (name, (design, model)) in enumerate(CASES.items()):
            run = partial(score, name, analytic.risk(design, **model))
            scores[name] = np.array(
                list(executor.map(run, range(index * RUNS, (index + 1) * RUNS)))
            )
    scores["pooled"] = np.concatenate(list(scores.values()))
    show(
        "Calibration at rtol = 0.01",
        ["design", "runs", "held", "mean z", "largest z in size"],
        (
            (
                name,
                len(z),
                f"{(abs(z) < 1.96).mean():.1%}",
                f"{z.mean():.2f}",
                f"{abs(z).max():.1f}",
            )
            for name, z in scores.items()
        ),
    )
