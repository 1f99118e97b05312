"""Any features at n = 1, where A is one row a and A⁺ = aᵀ/R with R = ‖a‖².

V = E[Σ s_j a_j²/R²], and β_j² adds E[(s_j(R − a_j²)² + a_j² Σ_{k≠j} s_k a_k²)/R²] to the bias.
"""

import itertools

from flint import arb

from ...distributions import Entry, laplace
from ...exact import balls, inputs
from ...model import LEAST_SQUARES, Gaussian, Mixture, Problem, Scope
from ...values import Value, accuracy

NAME, PROVED = "integral over one sample", True
SCOPE = Scope((Gaussian, Mixture), LEAST_SQUARES)
_MANY_GROUPS, _FEWER_DIGITS = 200, 12


def applies(problem: Problem) -> bool:
    return problem.n == 1


def _others(each: list[arb], counts: list[int]) -> list[arb]:
    """For each group, the sum over all features but one of that group, without subtracting."""
    totals = [x * count for x, count in zip(each, counts, strict=True)]
    before = itertools.accumulate(totals, initial=arb(0))
    after = list(itertools.accumulate(reversed(totals), initial=arb(0)))[-2::-1]
    return [a + b + (c - 1) * x for a, b, c, x in zip(before, after, counts, each, strict=False)]


def compute(problem: Problem, digits: int | None) -> Value:
    groups, counts = problem.groups, [group.count for group in problem.groups]
    count = _FEWER_DIGITS if digits is None and len(groups) > _MANY_GROUPS else digits

    def enclose(goal: int) -> arb:
        entries = [Entry(group.feature) for group in groups]
        signals = [balls.ball(group.signal) for group in groups]

        def tilted(t: arb, order: int) -> tuple[arb, list[list[arb]]]:
            weight, means = arb(1), []
            for entry, copies in zip(entries, counts, strict=True):
                mass, *moments = entry.moments(t, order)
                weight *= mass**copies
                means.append([moment / mass for moment in moments])
            return weight, means

        def variance(t: arb) -> arb:
            weight, means = tilted(t, 1)
            return weight * sum(
                c * e.variance * m for c, e, (m,) in zip(counts, entries, means, strict=True)
            )

        def bias(t: arb) -> arb:
            weight, means = tilted(t, 2)
            rest = _others([m for m, _ in means], counts)
            spread = _others([fourth - m * m for m, fourth in means], counts)
            leak = _others(
                [e.variance * m for e, (m, _) in zip(entries, means, strict=True)], counts
            )
            return weight * sum(
                signals[j] * (e.variance * (rest[j] ** 2 + spread[j]) + means[j][0] * leak[j])
                for j, e in enumerate(entries)
            )

        slack = sum((c + 4) * entry.slack for c, entry in zip(counts, entries, strict=True))
        parts = [
            (variance, 1, balls.ball(problem.noise), problem.needs_variance),
            (bias, 2, arb(1), problem.needs_bias),
        ]
        total = arb(0)
        for transform, order, factor, needed in parts:
            if needed:
                decay, terms = arb(problem.d) / 2 + order, 4 * order * len(groups)
                total += factor * laplace.negative_moment(
                    transform, arb(2), goal, decay=decay, slack=slack, terms=terms
                )
        return total

    return accuracy.certify(enclose, inputs.digit_count(count), NAME)
