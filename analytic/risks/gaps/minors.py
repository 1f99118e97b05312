"""The sum over the sets of n columns, as one coefficient of a product of polynomials in z.

A feature gives 1 if it is left out, and z·s if it is taken. Two more variables, with ε² = δ² = 0,
mark the feature j whose share is wanted and the feature k along which it is differentiated.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from flint import arb, arb_poly

from ... import progress
from ...exact import balls
from ...model import Problem
from .terms import Term


class _Marked(NamedTuple):
    """The coefficients of 1, ε, δ and εδ."""

    one: arb_poly
    j: arb_poly
    k: arb_poly
    both: arb_poly

    def times(self, other: "_Marked", length: int) -> "_Marked":
        (a, b, c, d), (p, q, r, s) = self, other
        parts = a * p, a * q + b * p, a * r + c * p, a * s + b * r + c * q + d * p
        return _Marked(*(part.truncate(length) for part in parts))


class _Item(NamedTuple):
    """A group of features, or the penalty."""

    without: list[_Marked]  # its factor, less 0, 1 or 2 features
    ways: tuple[int, int]  # to take a first feature, and a second
    size: arb
    mark: arb  # the coefficient of ε of a feature that is taken


def _group(count: int, s: arb, strong: bool, term: Term, index: int, length: int) -> _Item:
    weight, pull, plain = term.weights[index], term.pulls[index], term.plain[index]
    if strong:
        j, k, both = arb_poly([weight]), arb_poly([-pull]), arb_poly([plain])
    else:
        j, k = arb_poly([0, -weight * s]), arb_poly([0, pull * s])
        both = arb_poly([plain, -weight * pull * s])

    def binomial(m: int) -> arb_poly:
        terms = [arb(1)]
        for i in range(min(m, length - 1)):
            terms.append(terms[-1] * s * (m - i) / (i + 1))
        return arb_poly(terms)

    powers, without = [binomial(count - less) for less in range(5)], []
    for less in range(3):
        m = count - less
        once, twice = powers[less + 1] * m, powers[less + 2] * (m * (m - 1))
        without.append(_Marked(powers[less], once * j, once * k, once * both + twice * j * k))
    return _Item(without, (count, count - 1), s, arb(0) if strong else -weight)


def _penalty(ridge: arb, noise: arb, length: int) -> _Item:
    terms = [arb(1)]
    for i in range(1, length):
        terms.append(terms[-1] * ridge / i)
    growth = arb_poly(terms)
    factor = _Marked(growth, arb_poly(), growth * arb_poly([0, noise]), arb_poly())
    return _Item([factor] * 3, (1, 1), ridge, arb(0))


def total(problem: Problem, strong: Sequence[bool], term: Term, values: Any, slopes: Any) -> arb:
    """The term, from the integrals J[f_a, f_b] and J[g_a, f_b]."""
    length = problem.n - 1
    items = [
        _group(group.count, balls.ball(group.feature.variance), strong[at], term, at, length)
        for at, group in enumerate(problem.groups)
    ]
    items.append(_penalty(balls.ball(problem.ridge), term.noise, length))
    gains = [arb(0)] * len(problem.groups) + [term.noise]  # δ's coefficient in the size

    def pair(a: int, b: int, rest: _Marked) -> arb:
        one, j, k, both = (part[length - 1] for part in rest)
        first, second = items[a], items[b]
        size, mark = first.size * second.size, first.mark + second.mark
        slope = size * (slopes[a, b] + slopes[b, a])
        slope += (gains[a] * second.size + first.size * gains[b]) * values[a, b]
        return (both + mark * k) * size * values[a, b] + (j + mark * one) * slope

    unit = _Marked(arb_poly([1]), arb_poly(), arb_poly(), arb_poly())
    after = [unit]
    for item in items[:0:-1]:
        after.insert(0, item.without[0].times(after[0], length))
    closing = [item.without[1].times(rest, length) for item, rest in zip(items, after, strict=True)]
    found, before = arb(0), unit
    for a, item in enumerate(progress.track(items, "spectrum: minors")):
        first, second = item.ways
        if second:
            rest = before.times(item.without[2], length).times(after[a], length)
            found += first * second * pair(a, a, rest)
        between = before.times(item.without[1], length)
        for b in range(a + 1, len(items)):
            found += 2 * first * items[b].ways[0] * pair(a, b, between.times(closing[b], length))
            between = between.times(items[b].without[0], length)
        before = before.times(item.without[0], length)
    return found / 8
