"""A quick slice of `python -m benchmarks trust`, and planted faults that it must find."""

import argparse
import os
import random
import re
import sys
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import analytic
import montecarlo
import multidescent as md
from analytic import Design, Value

if sys.platform != "linux":
    pytest.skip("the benchmark needs Linux", allow_module_level=True)

from benchmarks import trust
from benchmarks.trust.families import FAMILIES
from benchmarks.trust.judging import Outcome, judge
from benchmarks.trust.request import Request
from benchmarks.trust.workers import Caps, run_all


def quick(name, seed):
    return judge(FAMILIES[name].function, Request(random.Random(seed), quick=True))


@pytest.mark.parametrize("name", FAMILIES)
def test_no_answer_is_wrong(name):
    @settings(
        max_examples=max(1, FAMILIES[name].share // 5),
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],  # a smaller seed is no simpler a request
        suppress_health_check=list(HealthCheck),
    )
    @given(st.integers(0, 2**32))
    def check(seed):
        result = quick(name, seed)
        assert result.outcome is not Outcome.WRONG, result.reason

    check()


def after(change):
    return lambda real: lambda *given, **named: change(real(*given, **named))


def opposite(report):
    verdict = {"proved": "refuted"}.get(report.rows[0].verdict, "proved")
    return SimpleNamespace(rows=[SimpleNamespace(verdict=verdict)])


def diagonal_alone(_):
    return lambda n, matrix: Design.from_variances(n, [row[i] for i, row in enumerate(matrix)])


PLANTED = [
    ("chi2_moments", analytic, "chi2_moment", after(lambda v: v + "1e-9"), "against"),
    ("tails", analytic, "chi2_tail", after(lambda v: v * "1.000000001"), "against"),
    (
        "norm_moments",
        analytic,
        "norm_moment",
        lambda f: lambda *a, digits: f(*a, digits=1),
        "lacks",
    ),
    ("simulated_mixtures", montecarlo, "risk", after(lambda v: v * "1.27"), "errors from"),
    ("risk_bounds", analytic, "risk_bounds", after(lambda v: Value(v.upper) * 2), "against"),
    ("float_covariances", Design, "from_covariance", diagonal_alone, "against"),
    ("verdicts", md, "verify", after(opposite), "Arb finds"),
    ("saved_designs", md, "load", after(lambda design: design.with_n(7777)), "differs"),
]


@pytest.mark.parametrize("name, owner, attribute, spoil, sign", PLANTED)
def test_a_planted_fault_is_found(monkeypatch, name, owner, attribute, spoil, sign):
    monkeypatch.setattr(owner, attribute, spoil(getattr(owner, attribute)))
    results = (quick(name, seed) for seed in range(30))
    assert any(result.outcome is Outcome.WRONG and sign in result.reason for result in results)


def test_workers_sort_out_each_end_and_carry_on():
    ends = {
        "spins": (lambda: sum(range(10**12)), Outcome.SLOW),
        "swells": (lambda: bytearray(10**9), Outcome.SLOW),
        "dies": (lambda: os._exit(3), Outcome.WRONG),
        "breaks": (lambda: 1 / 0, Outcome.WRONG),
        "refuses": (lambda: analytic.Gaussian(-1), Outcome.REFUSED),
        "answers": (lambda: None, Outcome.RIGHT),
    }

    def task(label):
        return judge(lambda _: ends[label][0](), Request(random.Random(0)))

    found = {label: result.outcome for label, result in run_all(task, ends, Caps(0.3, 200), 1)}
    assert found == {label: outcome for label, (_, outcome) in ends.items()}


def test_a_wrong_answer_prints_a_line_that_reproduces_it(monkeypatch, capsys):
    monkeypatch.setattr(analytic, "f_moment", lambda *_, digits, nc2: Value(digits))
    parser = argparse.ArgumentParser()
    trust.add_options(parser)
    assert not trust.main(parser.parse_args(["--family", "f_moments", "--requests", "1"]))
    printed = capsys.readouterr().out
    command, reason = printed.splitlines()[0].split("  # wrong: ")
    assert re.search(r"\| all +\| +\| 1 +\| 0 +\| 0 +\| 0 +\| 1 ", printed)
    assert not trust.main(parser.parse_args(command.split()[4:]))
    assert reason in capsys.readouterr().out
