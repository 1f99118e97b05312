"""Designing, verifying, tables and the command line."""

import subprocess
import sys
from functools import partial

import analytic
import multidescent as md

from .measuring import beside_baseline, best_of, show


def big_table() -> str:
    grid = {"n": range(200, 1200), "d": range(1, 11), "v2": 1}
    return md.table(analytic.theorem4_bound, grid=grid).to_latex(long=True)


def main() -> None:
    figure3 = partial(md.design_pattern, 20, "duddud")
    grid = {"n": range(200, 700), "d": range(1, 11), "v2": ["0.5", 1]}
    beside_baseline(
        "The front door",
        {
            "5 peaks, n = 80": partial(md.design_peaks, 80, [3, 9, 17, 30, 45]),
            "20 peaks, n = 200": partial(md.design_peaks, 200, range(3, 120, 6)),
            "duddud, n = 20, normalised": partial(figure3, normalized=True),
            "duddud, n = 20, unnormalised": figure3,
            "duddud, n = 20, signal_sd=0.3": partial(figure3, signal_sd="0.3"),
            "20 steps, 10 ascents, n = 20": partial(
                md.design_pattern, 20, "du" * 10, normalized=True
            ),
            "verify()": md.verify,
            "verify, 10,000 points": partial(md.verify, "theorem4a", grid=grid),
            "table, 10,000 cells, as LaTeX": big_table,
        },
    )
    commands = {"python -c pass": ["-c", "pass"]}
    commands |= {f"multidescent {x}": ["-m", "multidescent", x] for x in ("--help", "demo")}
    times = {
        name: best_of(
            partial(subprocess.run, [sys.executable, *x], capture_output=True, check=True)
        )
        for name, x in commands.items()
    }
    rows = ((name, f"{s:.2g}", f"{s / times['python -c pass']:.1f}") for name, s in times.items())
    show("Commands", ["command", "seconds", "× an empty Python"], rows)
