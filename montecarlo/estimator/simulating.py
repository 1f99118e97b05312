"""The risk at several sizes of one design, from shared draws."""

from __future__ import annotations

import contextlib
import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from analytic import LimitError, Mixture, Value
from analytic.exact import ZERO, Exact
from analytic.model import Feature, Model, Problem, as_feature
from analytic.risks import bounds, dispatcher

from ..columns import Columns, gaps
from ..engine import BudgetWarning, Settings, Source, averaging, workers
from ..kernels import Overparameterised, Underparameterised
from ..rare_events import Proposal, rare_mixtures

MAX_ENTRIES = 2 * 10**7  # of one draw's largest array
_CACHE_ENTRIES = 150_000
_BLOCK = 32
_TINY = 1e-295  # products below this may have lost digits to underflow
_PILOT_STREAM = 2**32


@dataclass
class Estimates:
    """Risks by size, steps by the size that they start from, and why a size has no risk."""

    values: dict[int, Value] = field(default_factory=dict)
    steps: dict[int, Value] = field(default_factory=dict)
    refusals: dict[int, LimitError] = field(default_factory=dict)


class _Sampler:
    """Draws of each size's risk = constant + weight·V + weight·bias, and of the steps between."""

    def __init__(
        self,
        kernel: Underparameterised | Overparameterised,
        proposal: Proposal,
        parts: np.ndarray,
        logs: np.ndarray,
    ) -> None:
        """A size weighs the kernel's outputs `parts`, and then a constant, by exp(`logs`)."""
        self.kernel, self.proposal, self._parts, self._logs = kernel, proposal, parts, logs
        self.block, self.log_scale = 1, np.zeros(len(parts))
        self.starts = np.zeros(0, dtype=int)

    def log_draws(self, rng: np.random.Generator, replicates: int) -> tuple[np.ndarray, np.ndarray]:
        labels, log_weights, cells = self.proposal.draw(rng, replicates, self.block)
        kept, logs = np.isfinite(log_weights), np.full((len(labels), len(self._parts)), -np.inf)
        if kept.any():
            outputs = np.log(np.maximum(self.kernel(rng, labels[kept]), 0))
            weighted = outputs[:, self._parts] + self._logs[:, :-1]
            logs[kept] = np.logaddexp.reduce(weighted, axis=2) + log_weights[kept, None]
        return logs, cells

    def pilot(self, rng: np.random.Generator, replicates: int, batch: int) -> None:
        """Find each risk's scale, and share the draws out among the rare events."""
        size = max(1, batch // self.block)
        with workers.one_thread(), np.errstate(all="ignore"):
            runs = [self.log_draws(rng, size) for _ in range(-(-replicates // size))]
            logs, cells = (np.concatenate(part) for part in zip(*runs, strict=True))
            mean = np.logaddexp.reduce(logs, axis=0) - math.log(len(logs))
            self.log_scale = np.logaddexp(mean, self._logs[:, -1])
            if not np.isfinite(self.log_scale).all():
                raise LimitError("a draw left the range of float64; use analytic.risk_bounds")
            if self.proposal.families:
                self.proposal.adapt(cells, np.exp(2 * (logs - self.log_scale)).sum(axis=1))

    @property
    def step_scale(self) -> np.ndarray:
        return np.maximum(self.log_scale[self.starts], self.log_scale[self.starts + 1])

    def __call__(self, rng: np.random.Generator, replicates: int) -> np.ndarray:
        draws = np.exp(self.log_draws(rng, replicates)[0] - self.log_scale)
        levels = draws.reshape(replicates, self.block, -1).mean(axis=1)
        levels += np.exp(self._logs[:, -1] - self.log_scale)
        before, after = (
            levels[:, at] * np.exp(self.log_scale[at] - self.step_scale)
            for at in (self.starts, self.starts + 1)
        )
        return np.concatenate([levels, after - before], axis=1)


def _under(
    laws: Sequence[Feature], problems: Sequence[Problem], reduce: bool
) -> tuple[Columns, list[int], list[list[int]], list[list[float]]]:
    """With `reduce` only the m mixtures are drawn: V = (d − m + (n − m − 1)·V(M))/(n − d − 1)."""
    n, reduce = problems[0].n, reduce and problems[0].mixture_count > 0
    drawn = [law for law in laws if not reduce or isinstance(law, Mixture)]
    counts = [p.mixture_count if reduce else p.d for p in problems]
    sizes, parts, logs = sorted(set(counts)), [], []
    for p, m in zip(problems, counts, strict=True):
        weight = p.scale * p.noise / (n - p.d - 1)
        parts.append([sizes.index(m)])
        logs.append(
            [(weight * (n - m - 1)).log(), (weight * (p.d - m) + p.scale * p.omitted).log()]
        )
    return Columns.of(n, drawn, own_units=True), sizes, parts, logs


def _check_range(
    columns: Columns, problem: Problem, signal: np.ndarray, squares: list[Exact], logs: list[float]
) -> None:
    """A bias, or a β², too small for float64 must be too small to matter."""
    d = problem.d
    if not problem.needs_bias:
        return
    lost = any(square and x < _TINY for square, x in zip(squares[:d], signal, strict=False))
    slack = math.log(_TINY) + lost * max(0.0, math.log(columns.variance[:d].max()))
    usual = [math.log(columns.n / d), gaps.log_usual_bias(columns, d, signal), 0.0]
    if np.add(usual, logs).max() < slack + logs[1] - math.log(averaging.ERROR_FLOOR):
        raise LimitError("this bias lies outside the range of float64; use analytic.risk_bounds")


def _sampler(
    laws: Sequence[tuple[Feature, Exact]], problems: Sequence[Problem], rtol: float, reduce: bool
) -> _Sampler:
    n, laws = problems[0].n, laws[: problems[-1].d]
    features, boost, ceiling = [law for law, _ in laws], 0.0, math.inf
    if problems[0].d < n:
        columns, sizes, parts, logs = _under(features, problems, reduce)
        kernel: Underparameterised | Overparameterised = Underparameterised(columns, sizes)
    else:
        columns, sizes = Columns.of(n, features, own_units=False), sorted({p.d for p in problems})
        unit = max(square for _, square in laws) if problems[-1].needs_bias else ZERO
        signal = np.array([float(square / unit) if unit else 0.0 for _, square in laws])
        noisy = any(p.needs_variance for p in problems)
        kernel = Overparameterised(columns, sizes, signal, noisy, reduce)
        boost = max(boost, *(gaps.log_boost(columns, d, signal) for d in sizes))
        if not noisy:
            ceiling = max(gaps.log_ceiling(columns, d, signal) for d in sizes)
        parts = [[sizes.index(p.d), len(sizes) + sizes.index(p.d)] for p in problems]
        logs = [
            [
                (p.scale * x).log() + 2 * columns.log_unit * (i == 1)
                for i, x in enumerate((p.noise, unit, p.omitted))
            ]
            for p in problems
        ]
        for p, weights in zip(problems, logs, strict=True):
            _check_range(columns, p, signal, [square for _, square in laws], weights)
    if kernel.entries > MAX_ENTRIES:
        raise LimitError(
            f"one draw would hold {kernel.entries:.1e} numbers, and the limit on memory is "
            f"{MAX_ENTRIES:.0e}. Use analytic.risk or analytic.risk_bounds"
        )
    proposal = Proposal(columns, sizes, rtol, boost, ceiling)
    return _Sampler(kernel, proposal, np.array(parts), np.array(logs))


def _value(mean: float, error: float, log_scale: float, method: str) -> Value:
    power = round(log_scale / math.log(10))
    factor = math.exp(log_scale - power * math.log(10))
    return (Value.estimate(mean * factor, error * factor) * Exact(1, power))._labelled(method)


def _source(sampler: _Sampler, sizes: list[int], settings: Settings) -> Source:
    """The sampler with its price, unless that is past the limit."""
    proposal, kernel = sampler.proposal, sampler.kernel
    work = kernel.work + proposal.work
    budget = settings.max_draws or averaging.DEFAULT_WORK / work
    if proposal.least_draws > budget:
        raise LimitError(
            "simulation cannot cover the events that carry this risk: they are long relations "
            f"among the labels, or several at once, and need {proposal.least_draws:.0e} draws. "
            f"The budget is {budget:.0e}. Use analytic.risk_bounds"
        )
    sampler.block = int(max(1, min(_BLOCK, budget // 100))) if proposal.families else 1
    sampler.starts = np.flatnonzero(np.diff(sizes) == 1)
    batch = max(1, _CACHE_ENTRIES // kernel.entries)
    least = int(max(proposal.least_draws, kernel.least_draws * (1 + 3 * bool(proposal.families))))
    source = Source(sampler, work, batch, sampler.block, len(sizes), least)
    averaging.refuse_if_too_long(
        averaging.first_round(source, settings) * source.block, source, settings
    )
    return source


def _run(
    sampler: _Sampler, source: Source, sizes: list[int], settings: Settings
) -> tuple[dict[int, Value], dict[int, Value]]:
    proposal, budget, batch = sampler.proposal, settings.max_draws or math.inf, source.batch
    pilot = min(max(1000, 12 * len(proposal.shares)), 4000, budget / 2) if proposal.families else 1
    pilot = max(pilot, sampler.kernel.least_draws // 8)
    rng = averaging.generator(settings.seed, _PILOT_STREAM, sizes[0])
    sampler.pilot(rng, math.ceil(pilot / sampler.block), int(min(batch, max(pilot, 16))))
    result = averaging.average(source, settings, sizes[0])
    if result.heavy and settings.max_draws is None and not settings.rough:
        raise LimitError(
            "simulation cannot cover the events that carry this risk: "
            f"after {result.draws:,} draws "
            "a few nearly singular ones still decide it. Use analytic.risk_bounds"
        )
    if (result.heavy or not result.precise) and not settings.rough:
        reached = (result.error / result.mean)[: len(sizes)].max()
        doubt = ", and so few draws carry it that it is itself unsure" * result.heavy
        warnings.warn(
            f"the budget of {result.draws:,} draws ran out at a relative standard error of "
            f"{reached:.2g}{doubt}; rtol is {settings.rtol:g}",
            BudgetWarning,
            stacklevel=5,
        )
    method = f"{'rare-event ' * bool(proposal.families)}simulation, {result.draws:,} draws"
    scales = np.concatenate([sampler.log_scale, sampler.step_scale])
    errors = np.maximum(result.error, 1e-12)  # a step is a difference of two rounded numbers
    values = [_value(*parts, method) for parts in zip(result.mean, errors, scales, strict=True)]
    steps = zip((sizes[i] for i in sampler.starts), values[len(sizes) :], strict=True)
    return dict(zip(sizes, values, strict=False)), dict(steps)


def _guard(value: Value, problem: Problem) -> None:
    limits = bounds.crude(problem)
    if value.upper < limits.lower or value.lower > limits.upper:
        raise LimitError(
            f"the simulation gave {value}, outside the proved {limits}: it missed the events that "
            "carry the risk. Use analytic.risk_bounds"
        )


def _groups(laws: Sequence[Feature], problems: Mapping[int, Problem]) -> list[list[int]]:
    """The sizes that are drawn together. Those that need many draws or much work go apart."""
    over, n = sorted({p.d for p in problems.values() if p.d > p.n}), next(iter(problems.values())).n
    crowded = bool(over) and max(p.mixture_count for p in problems.values()) >= n - 1
    if crowded:
        with contextlib.suppress(LimitError):
            crowded = (
                len(rare_mixtures(Columns.of(n, laws[: over[-1]], own_units=False), over)) >= n - 1
            )

    def key(d: int) -> tuple[int, ...]:
        problem, m = problems[d], problems[d].mixture_count
        if problem.d < n:
            return (m > 0, m * (n - m < 5))
        excess = problem.d - n
        return (m * crowded, excess * (m >= n and excess < 5), n > 64 and excess < 8)

    return [list(group) for _, group in itertools.groupby(problems, key)]


def simulate(
    features: Sequence[Feature],
    model: Model,
    problems: Mapping[int, Problem],
    settings: Settings,
    *,
    reduce: bool = True,
) -> Estimates:
    """Estimate each size's problem. Without `reduce` every feature is drawn in every row."""
    found, open_problems = Estimates(), {}
    for d, problem in sorted(problems.items()):
        if (known := dispatcher.settled(problem)) is None:
            open_problems[d] = problem
        else:
            found.values[d] = known
    if not open_problems:
        return found
    pairs = zip(features, model.squares(len(features)), strict=True)
    laws = [(as_feature("feature", f), square) for f, square in pairs if f.noise_variance]
    waiting = _groups([law for law, _ in laws], open_problems)
    while waiting:
        sizes, source = waiting.pop(), None
        try:
            sampler = _sampler(laws, [problems[d] for d in sizes], settings.rtol, reduce)
            source = _source(sampler, sizes, settings)
            values, steps = _run(sampler, source, sizes, settings)
            for d in sizes:
                _guard(values[d], problems[d])
        except LimitError as refusal:
            if source is None and len(sizes) > 1:  # nothing was drawn, and some may be within reach
                waiting += [sizes[: len(sizes) // 2], sizes[len(sizes) // 2 :]]
            else:
                found.refusals.update(dict.fromkeys(sizes, refusal))
        else:
            found.values.update(values)
            found.steps.update(steps)
    return found
