"""Random requests over the whole of docs/limits.md, with methods set against each other."""

import argparse
import math
import random

from . import counting, workers
from .families import FAMILIES
from .judging import Outcome, Result, judge
from .request import Request

REQUESTS, SECONDS, MEGABYTES = 5000, 4.0, 2000


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("options of the part trust").add_argument
    add("--requests", type=int, default=REQUESTS, help="at least so many, shared among families")
    add("--family", action="append", choices=FAMILIES, help="only this one; may be repeated")
    add("--seed", type=int, default=0)
    add("--seconds", type=float, default=SECONDS, help="the cap on a request's processor time")
    add("--megabytes", type=int, default=MEGABYTES, help="the cap on a worker's added memory")
    add("--workers", type=int, default=2)
    add("--show-slow", action="store_true", help="also print the requests that pass a cap")
    add("--replay", metavar="FAMILY:SEED:INDEX", help="one request, uncapped, printing each call")


def run(label: str, echo: bool = False) -> Result:
    """The label seeds the request, so that it does not depend on the rest of the run."""
    return judge(FAMILIES[label.split(":")[0]].function, Request(random.Random(label), echo=echo))


def labels(names: list[str], requests: int, seed: int) -> list[str]:
    total = sum(FAMILIES[name].share for name in names)
    counts = {name: math.ceil(requests * FAMILIES[name].share / total) for name in names}
    return [f"{name}:{seed}:{index}" for name in names for index in range(counts[name])]


def main(options: argparse.Namespace) -> bool:
    """Whether no answer is wrong."""
    if options.replay:
        result = run(options.replay, echo=True)
        print(f"{result.outcome.value} {result.reason}")
        return result.outcome is not Outcome.WRONG
    names = list(dict.fromkeys(options.family or FAMILIES))
    results: dict[str, list[Result]] = {name: [] for name in names}
    wanted = labels(names, options.requests, options.seed)
    caps = workers.Caps(options.seconds, options.megabytes)
    for label, result in workers.run_all(run, wanted, caps, options.workers):
        results[label.split(":")[0]].append(result)
        if result.outcome is Outcome.WRONG or options.show_slow and result.outcome is Outcome.SLOW:
            line = f"python -m benchmarks trust --replay {label}"
            print(f"{line}  # {result.outcome.value}: {result.reason}", flush=True)
    counting.show_counts(results)
    return all(r.outcome is not Outcome.WRONG for found in results.values() for r in found)
