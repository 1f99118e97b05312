import math
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

import analytic
from analytic import InputError, UndecidedError, Value
from tests.helpers import gaussians, holds, mp

# E[1/χ²(4, λ)] = (1 − exp(−λ/2))/λ
CERTIFIED, TRUTH = analytic.inverse_chi2_mean(4, 2), (1 - mp.exp(-1)) / 2
CONVERGED = analytic.risk(analytic.Design.from_variances(2, [1, 2, 3, 4, 5]))
ESTIMATE, BOUNDS = Value.estimate("2.5", "0.125"), Value.between(1, 3)
SYMBOLIC = analytic.base_case(sympy.Symbol("n"))
EVERY_KIND = [Value("1/3"), Value(math.inf), SYMBOLIC, CERTIFIED, CONVERGED, ESTIMATE, BOUNDS]


@pytest.mark.parametrize(
    "tenth",
    [0.1, "0.1", " 1e-1 ", "1/10", Fraction(1, 10), Decimal("0.1"), np.float64(0.1)]
    + [np.float32(0.1), sympy.Rational(1, 10), sympy.Float(0.1), "0.100_0"],
)
def test_every_way_to_write_a_number_is_read_exactly(tenth):
    assert Value(tenth).exact == sympy.Rational(1, 10)


@pytest.mark.parametrize("value", EVERY_KIND)
def test_values_are_immutable_picklable_and_hash_alike(value):
    copy = pickle.loads(pickle.dumps(value))
    assert copy == value and hash(copy) == hash(value) and repr(copy) == repr(value)
    assert str(value.kind) in repr(value) and str(value.kind) in value._repr_latex_()
    with pytest.raises(AttributeError):
        value.kind = "exact"


def test_only_an_exact_value_equals_a_number():
    assert Value("1/4") == 0.25 and hash(Value("1/4")) == hash(0.25) == hash(Fraction(1, 4))
    assert ESTIMATE != 2.5 and BOUNDS != 2 and Value(1) != "1" and Value(1) != [1]


def test_ends_follow_the_kind():
    assert (ESTIMATE.lower, ESTIMATE.upper) == (2, 3)
    assert (BOUNDS.lower, BOUNDS.upper, BOUNDS.error) == (1, 3, 1)
    assert holds(CERTIFIED, TRUTH) and CERTIFIED.error < 1e-30 * TRUTH
    third = Value("1/3")
    assert third.error == 0 and third.lower < third.upper and holds(third, mp.mpf(1) / 3)


def test_conversions():
    assert float(CERTIFIED) == float(TRUTH) == mpmath.mpf(CERTIFIED)
    assert sympy.sympify(Value("1/3")) == sympy.Rational(1, 3)
    assert abs(mp.mpf(sympy.sympify(CERTIFIED)) - TRUTH) < 1e-29


@pytest.mark.parametrize("value, advice", [(BOUNDS, ".lower and .upper"), (SYMBOLIC, ".exact")])
def test_no_one_number_is_made_up(value, advice):
    for ask in (float, lambda v: v.value):
        with pytest.raises(UndecidedError, match=advice):
            ask(value)


def test_arithmetic_takes_the_weaker_kind_and_adds_errors():
    ranked = [Value(2), CERTIFIED, CONVERGED, ESTIMATE]
    for i, strong in enumerate(ranked):
        for weak in ranked[i:]:
            assert (strong * weak).kind == (weak - strong).kind == weak.kind
    assert (ESTIMATE - ESTIMATE).error == 0.25
    assert ((BOUNDS * 2 - 1).lower, (BOUNDS * 2 - 1).upper) == (1, 5)
    with pytest.raises(UndecidedError, match="proved bounds"):
        BOUNDS + ESTIMATE


@pytest.mark.parametrize(
    "formula",
    [
        lambda x, lib: (x * x - 3) / (1 + x),
        lambda x, lib: abs(1 - 7 * x) ** 3,
        lambda x, lib: lib.sqrt(x) + lib.exp(x) * lib.log(x),
        lambda x, lib: 2**x - x**-2 + x**x,
    ],
)
def test_arithmetic_keeps_the_truth_inside(formula):
    result = formula(CERTIFIED, Value)
    assert holds(result, formula(TRUTH, mp)) and result.error < 1e-27


def test_order_is_answered_only_when_settled():
    assert ESTIMATE > 1.9 and not ESTIMATE >= 3.1 and BOUNDS <= 3 and Value(math.inf) > BOUNDS
    assert Value(2).sqrt() < Value("1.4142135623730950488016887242096980785696718753769481")
    for unsure in (lambda: ESTIMATE < 2.7, lambda: BOUNDS > 2, lambda: SYMBOLIC > 1):
        with pytest.raises(UndecidedError):
            unsure()


def test_undefined_arithmetic_raises():
    for undefined in (lambda: Value(math.inf) * 0, lambda: Value(-1).sqrt(), Value(0).log):
        with pytest.raises(InputError):
            undefined()
    with pytest.raises(UndecidedError, match="may be zero"):
        1 / (ESTIMATE - 2.5)


@pytest.mark.parametrize(
    "value, text",
    [
        (Value("1/18"), "1/18 (exact)"),
        (Value(math.inf), "inf (exact)"),
        (Value.estimate("1.23456", "0.0123"), "1.235 ± 0.013 (estimated)"),
        (Value.between("1/3", "2/3"), "[0.333333, 0.666667] (bounded)"),
        (Value("2.5e-100000"), "2.5e-100000 (exact)"),
    ],
)
def test_printing(value, text):
    assert repr(value) == text


def test_printed_digits_are_right():
    rng = random.Random(0)
    for _ in range(60):
        nc, digits = rng.randint(1, 999) * 10 ** rng.randint(0, 9), rng.randint(1, 60)
        text = repr(analytic.inverse_chi2_mean(4, nc, digits=digits)).split()[0]
        last_place = mp.mpf(10) ** Decimal(text).as_tuple().exponent
        assert abs(mp.mpf(text) + mp.expm1(-mp.mpf(nc) / 2) / nc) <= last_place / 2


@pytest.mark.parametrize("spec", [".3f", "12.4e", "+.5g", "<10.2f", ",.1f", "010.2f", ".1%", ".3G"])
def test_format_is_pythons(spec):
    for number in (1234.5678, -0.123456, 7.0):
        assert format(Value(number), spec) == format(number, spec)


def test_format_stops_where_the_digits_do():
    assert f"{Value.estimate('1.23456', '0.0123'):.8f}" == "1.235"


def test_closed_forms_carry_a_values_error():
    bound = analytic.theorem4_bound(13, 2, v2=ESTIMATE)
    assert bound.kind == "estimated"
    assert float(bound.error) == pytest.approx(0.125 * 10 / 162)
    exact = analytic.theorem4_bound(13, 2, v2=analytic.risk(gaussians(13, 2)))
    assert exact == 0


def test_a_formula_with_an_astronomic_power_of_ten_prints():
    assert repr(Value("1e-226483").log()).startswith("≈ -521496.37")
