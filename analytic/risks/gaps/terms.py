"""The risk as derivatives of the shares q_j, each in the form that does not cancel."""

from collections.abc import Sequence
from typing import NamedTuple

from flint import arb

from ...exact import ZERO, Exact, balls
from ...model import Problem


class Term(NamedTuple):
    """Σ_j (weight_j·D q_j + plain_j·q_j), with D = Σ_k pull_k·s_k·∂/∂s_k + noise·∂/∂λ.

    For a strong j, D q_j stands for D q_j + pull_j·q_j. Entries are for one feature of a group.
    """

    weights: list[arb]
    pulls: list[arb]
    plain: list[arb]
    noise: arb


def _term(noise: Exact, *columns: Sequence[Exact]) -> Term:
    weights, pulls, plain = ([balls.ball(x) for x in column] for column in columns)
    return Term(weights, pulls, plain, balls.ball(noise))


def split(problem: Problem, strong: Sequence[bool]) -> list[Term]:
    """The signal of the strong features, and then all the rest."""
    groups, found = problem.groups, []
    tests = [group.weight for group in groups]
    kept = [g.signal / g.count if big else ZERO for g, big in zip(groups, strong, strict=True)]
    lost = [ZERO if big else g.signal / g.count for g, big in zip(groups, strong, strict=True)]
    plain = [b * g.weight + g.linear / g.count for g, b in zip(groups, lost, strict=True)]
    if any(kept):
        found.append(_term(ZERO, kept, tests, [ZERO] * len(groups)))
    if problem.noise or any(lost) or any(plain):
        found.append(_term(problem.noise, tests, lost, plain))
    return found
