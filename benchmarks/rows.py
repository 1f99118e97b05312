"""A median curve of real rows over n, beside plain draws by SVD to the same error."""

import numpy as np
from sklearn.datasets import load_digits

import multidescent as md

from .measuring import show, timed

SIZES, RTOL, TIMED = range(1, 129), 0.02, 30


def _plain(rows: np.ndarray, n: int) -> None:
    rng, test = np.random.default_rng(n), rows.T @ rows / len(rows)
    _, s, right = np.linalg.svd(rows[rng.integers(len(rows), size=(TIMED, n))], False)
    gains = np.divide(1, s, out=np.zeros_like(s), where=s > 1e-10 * s[:, :1])
    ((right @ test * right).sum(axis=2) * gains**2).sum(axis=1)


def _row(name: str, rows: np.ndarray) -> list[str]:
    design = md.Design.from_data(1, rows)
    seconds, curve = timed(lambda: md.sample_curve(design, SIZES, quantile=0.5, rtol=RTOL))
    plain = 0.0
    for n, value in curve.items():  # each size gets the draws that it needs, and no more
        draws = int(value.method.split()[-2].replace(",", ""))
        needed = draws * float(value.error / value.value / RTOL) ** 2
        plain += needed * timed(lambda n=n: _plain(rows, n))[0] / TIMED
    return [name, f"{seconds:.3g}", f"{plain:.3g}", f"{plain / seconds:.1f}", f"{curve[100]}"]


def main() -> None:
    digits = load_digits().data
    show(
        f"The median over n = 1 to {SIZES[-1]}, to a standard error of {RTOL:.0%}",
        ["rows", "seconds", "by SVD", "times sooner", "at n = 100"],
        [_row("digits", digits), _row("digits, centred", digits - digits.mean(axis=0))],
    )
