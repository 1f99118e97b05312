import math
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction

import pytest
import sympy

import analytic
import montecarlo
import multidescent as md
from analytic import CalculatorError, InputError, Value
from tests.helpers import gaussians

x, y = sympy.symbols("x y", positive=True)


def verdicts(report):
    return [row.verdict for row in report.rows]


def test_a_row_has_both_sides_and_the_margin():
    report = md.verify("theorem4a", n=13, d=[2, 4], v2=1)
    row, outside = report.rows
    assert (row.claim, row.parameters) == ("theorem4a", {"n": 13, "d": 2, "v2": 1})
    assert (row.left, row.right) == (Fraction(-37, 324), Fraction(-4, 81))
    assert (row.margin, row.verdict, row.method) == (Fraction(21, 324), "proved", "closed form")
    assert outside.verdict == "inapplicable" and "d + 2 < √(2n)" in outside.note
    assert report.holds and "theorem4a" in report.proofs and len(repr(report).splitlines()) == 1
    assert float(report.looseness[0]) == pytest.approx(37 / 16)


def test_a_hypothesis_may_turn_out_not_to_be_needed():
    assert not md.verify("theorem4a", n=13, d=9, v2=1).holds
    assert md.verify("theorem4a", n=13, d=9, v2=1, check_hypotheses=False).verdict == "proved"
    assert md.verify("theorem4a", n=13, d=2, v2=0, check_hypotheses=False).verdict == "refuted"


def test_a_sympy_relation():
    means = md.verify(sympy.sqrt(x * y) <= (x + y) / 2, x=[1, 2, 9], y=2)
    assert means.verdict == "proved" and means.tightest.parameters == {"x": 2, "y": 2}
    strict = md.verify(sympy.sqrt(x * y) < (x + y) / 2, x=[1, 2, 9], y=2)
    assert strict.counterexample.parameters["x"] == 2
    with pytest.raises(AssertionError, match="x=2"):
        strict.assert_holds()
    claim = md.Claim(x**2 >= x, hypotheses=[x >= 1])
    assert verdicts(md.verify(claim, x=[0.5, 3])) == ["inapplicable", "proved"]


def test_sympy_proves_only_what_is_true():
    assert md.verify(1 / (x + y) < 1 / x, x=1, y=1).proofs
    assert not md.verify(x**2 >= x, x=2).proofs


def test_precision_rises_until_the_sides_separate():
    def sides(gap):
        return analytic.inverse_chi2_mean(10, 3), analytic.inverse_chi2_mean(10, 3) + gap

    gaps = ["1e-80", "-1e-80", "1e-900"]
    assert verdicts(md.verify(md.Claim(sides, "<"), gap=gaps)) == ["proved", "refuted", "undecided"]
    assert verdicts(md.verify(sides, gap=gaps)) == ["proved", "refuted", "supported"]


def test_floats_prove_nothing():
    assert md.verify(lambda k: (math.sqrt(k), 2), k=3).verdict == "supported"
    assert md.verify(md.Claim(lambda k: (math.sqrt(k) ** 2, k), "=="), k=2).verdict == "supported"


def test_an_estimate_supports_or_refutes():
    def sides(factor, seed, rtol):
        return montecarlo.risk(gaussians(20, 4), seed=seed, rtol=rtol), factor * Value("4/15")

    report = md.verify(md.Claim(sides, "=="), factor=[1, "1.1"])
    assert verdicts(report) == ["supported", "refuted"]
    assert report.counterexample.basis == "statistical" and "±" in repr(report)


def test_many_rows_widen_the_allowance():
    claim = md.Claim(lambda i: (Value.estimate("1.0045", "0.001"), 1), "==")
    assert md.verify(claim, i=0).verdict == "refuted"
    assert md.verify(claim, i=range(100)).verdict == "supported"


def test_an_executor_gives_the_same_report():
    names = ["lemma2", "theorem4-gaussian-means"]
    with ProcessPoolExecutor(2) as pool:
        assert md.verify(names, seed=3, executor=pool).rows == md.verify(names, seed=3).rows


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: md.verify("theorem 4a"), "nearest are theorem4a"),
        (lambda: md.verify("theorem4a", m=3), "unknown parameter 'm'"),
        (lambda: md.verify("theorem4a", n=[]), "empty"),
        (lambda: md.verify(x < y, x=1), "needs values for y"),
        (lambda: md.verify(x < x + 1), "already settled"),
        (lambda: md.verify(x == y), "sympy.Eq"),
        (lambda: md.Claim(lambda: (1, 2), "!="), "relation"),
    ],
)
def test_bad_input(attempt, message):
    with pytest.raises(InputError, match=message):
        attempt()


def test_an_exception_is_reported_with_its_point():
    with pytest.raises(CalculatorError, match="k=0: ZeroDivisionError"):
        md.verify(lambda k: (1 / k, 2), k=[1, 0])
    with pytest.raises(CalculatorError, match=r"must return \(left, right\)"):
        md.verify(lambda k: k < 2, k=1)
