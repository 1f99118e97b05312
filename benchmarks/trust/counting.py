"""The tables of counts, in Markdown."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from ..measuring import show
from .families import FAMILIES
from .judging import WRONG_BEYOND, Outcome, Result


def _row(name: str, against: str, results: Sequence[Result]) -> list[str]:
    counts = Counter(result.outcome for result in results)
    numbers = [len(results), *(counts[outcome] for outcome in Outcome)]
    seconds = sum(result.seconds for result in results)
    return [name, against, *(f"{number:,}" for number in numbers), f"{seconds:.0f}"]


def show_counts(results: Mapping[str, Sequence[Result]]) -> None:
    everything = [result for found in results.values() for result in found]
    rows = [_row(f"`{name}`", FAMILIES[name].against, found) for name, found in results.items()]
    headers = ["family", "set against", "requests", *(o.value for o in Outcome), "seconds"]
    show("Trust", headers, [*rows, _row("all", "", everything)])
    if deviations := [z for result in everything for z in result.deviations]:
        misses = [
            (k, sum(z > k for z in deviations), f"{len(deviations) * math.erfc(k / 2**0.5):.3g}")
            for k in range(2, WRONG_BEYOND + 1)
        ]
        headers = ["beyond so many standard errors", "misses", "predicted"]
        show(f"Misses among {len(deviations):,} estimates", headers, misses)
