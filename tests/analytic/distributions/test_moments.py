import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import mpmath
import pytest
import sympy
from flint import arb

import analytic
from analytic import Gaussian, Mixture, Value
from analytic.distributions import chi2, norms, tails
from analytic.distributions.laplace import Entry
from analytic.exact import balls, inputs
from tests.helpers import close, holds, mp


def chi2_moment(df, order, nc):
    b, r = mp.mpf(df) / 2, mp.mpf(order)
    return 2**r * mp.rf(b, r) * mp.hyp1f1(-r, b, -mp.mpf(nc) / 2)


def test_noncentral_moments_hold_mpmaths_value():
    rng = random.Random(1)
    for _ in range(60):
        df, nc = rng.choice([3, "4.5", 30, 200]), f"{10 ** rng.uniform(-3, 4):.3g}"
        order, digits = rng.choice([-1, "-0.25", "0.5", "7.5"]), rng.choice([10, 30, 80])
        value = analytic.chi2_moment(df, order, nc, digits=digits)
        assert value.kind == "certified" and holds(value, chi2_moment(df, order, nc))
        assert value.error <= mp.mpf(10) ** -digits * value.value


def test_exact_moments():
    assert analytic.chi2_moment(5, 2, nc=3) == 2 * (5 + 2 * 3) + (5 + 3) ** 2
    assert analytic.chi2_moment(7, -2) == Fraction(1, 15)
    assert analytic.chi2_moment(2, "0.5").exact == sympy.sqrt(sympy.pi / 2).expand()
    assert analytic.f_mean(3, 5) == Fraction(5, 3)
    assert analytic.f_mean(3, 5, nc=6) == 5
    k, nc = sympy.symbols("k nc", positive=True)
    assert analytic.chi2_moment(k, 1, nc).exact == k + nc
    assert analytic.inverse_chi2_mean(k).exact == 1 / (k - 2)


def test_doubly_noncentral_f():
    truth = (3 + 1) * (1 - mp.exp(-1)) / 2 * 4 / 3
    assert holds(analytic.f_mean(3, 4, 1, nc2=2), truth)


@pytest.mark.parametrize(
    "diverging",
    [
        analytic.chi2_moment(3, "-1.5", nc=9),
        analytic.f_mean(3, 2),
        analytic.f_moment(2, 9, -1),
        analytic.norm_moment(Mixture("0.1"), 2),
    ],
)
def test_a_diverging_moment_is_exactly_infinite(diverging):
    assert diverging.is_infinite and diverging.kind == "exact"


def same(first, second):
    return first.overlaps(second) and min(x.rel_accuracy_bits() for x in (first, second)) > 80


@pytest.mark.parametrize("order", ["-1", "-0.3", "2.5"])
def test_the_series_and_the_integral_agree(order):
    r = inputs.rational("order", order)
    with balls.precision(200):
        for df, nc in [(3, 1), (100, 100), (9, 10**6)]:
            series = chi2.moment_in_nc(arb(df), r, 100)(arb(nc))
            assert same(series, chi2.moment_by_integral(arb(df), r, arb(nc), 100))


@pytest.mark.parametrize("sigma", ["3", "0.5", "1e-3", "1e-30"])
@pytest.mark.parametrize("n, order", [(3, "-1"), (20, "-1"), (130, "-1"), (7, "-2.5"), (5, "1.5")])
def test_the_sum_over_labels_and_the_integral_agree(sigma, n, order):
    with balls.precision(200):
        arguments = Entry(Mixture(sigma)), n, inputs.rational("order", order), 100
        assert same(norms.by_sum(*arguments), norms.by_integral(*arguments))


def test_the_rare_event_carries_the_norm_moment():
    value = analytic.norm_moment(Mixture("1e-400"), 1000)
    assert close(value, mp.mpf(10) ** 800 / 3**1000 / 998, 29)


def test_norm_moment_at_a_million_samples():
    # The delta method: E[1/R] = (1 + Var R/(E R)² + O(n⁻²))/E R.
    n, second, fourth = 10**6, mp.mpf(5) / 3, 3 + mp.mpf(2) / 3 * 7
    truth = (1 + (fourth / second**2 - 1) / n) / (n * second)
    assert close(analytic.norm_moment(Mixture(1), n), truth, 11)


def test_whole_norm_moments_are_exact():
    law = Mixture("0.5", mu=2)
    second, fourth = Fraction(1, 4) + Fraction(8, 3), Fraction(3, 16) + Fraction(2, 3) * (16 + 6)
    assert [analytic.mixture_moment(law, k) for k in range(5)] == [1, 0, second, 0, fourth]
    assert analytic.norm_moment(law, 5, 2) == 5 * fourth + 20 * second**2
    assert analytic.norm_moment(Gaussian(2), 10) == Fraction(1, 32)


@pytest.mark.parametrize("x, nc", [(2, 1), (4000, 1000), (10, 900), (10**8 + 10**5, 10**8)])
def test_both_tails_at_one_degree_of_freedom(x, nc):
    a, b = mp.sqrt(x), mp.sqrt(nc)
    assert holds(analytic.chi2_tail(1, x, nc), mp.ncdf(b - a) + mp.ncdf(-a - b))
    assert holds(analytic.chi2_cdf(1, x, nc), mp.ncdf(a - b) - mp.ncdf(-a - b))


@pytest.mark.parametrize("x, upper", [(9000, True), (7000, False)])
def test_the_two_methods_for_a_tail_agree(x, upper):
    with balls.precision(300):
        arguments = arb(3000), arb(x), arb(5000), upper, 100
        assert same(tails.tail_by_series(*arguments), tails.tail_by_contour(*arguments))


def test_tails_at_zero():
    assert analytic.chi2_tail(3, 0) == 1 and analytic.chi2_cdf(3, -1) == 0


def mixture_cdf(x, sigma="0.2"):
    return sum(mp.ncdf(mp.mpf(x), centre, mp.mpf(sigma)) for centre in (-1, 0, 1)) / 3


def test_the_mixtures_law():
    law = Mixture("0.2")
    assert holds(analytic.mixture_cdf(law, "0.7"), mixture_cdf("0.7"))
    assert holds(analytic.mixture_pdf(law, "0.7"), mp.diff(mixture_cdf, mp.mpf("0.7")))
    for p in ("1e-40", "0.3", "0.9"):
        root = analytic.mixture_quantile(law, p)
        assert mixture_cdf(root.lower) <= mp.mpf(p) <= mixture_cdf(root.upper)
    image = analytic.mixture_map(law, -2)
    assert mixture_cdf(image.lower) <= mp.ncdf(-2) <= mixture_cdf(image.upper)
    assert analytic.mixture_quantile(law, 1).is_infinite


def test_a_quantile_between_narrow_humps():
    assert close(analytic.mixture_quantile(Mixture("1e-3"), "2/3"), "0.5", 25)


def test_threads_get_their_digits_and_leave_the_precision_alone():
    def work(digits):
        return analytic.inverse_chi2_mean(4, 2, digits=digits)

    wanted, found = [5, 100, 20, 60] * 20, (mpmath.mp.prec, flint.ctx.prec)
    with ThreadPoolExecutor(8) as pool:
        for digits, value in zip(wanted, pool.map(work, wanted), strict=True):
            assert close(value, (1 - mp.exp(-1)) / 2, digits)
    assert (mpmath.mp.prec, flint.ctx.prec) == found


def test_the_users_precision_does_not_reach_the_result():
    with mpmath.workdps(3):
        value = analytic.inverse_chi2_mean(4, 2) + Value(1)
        text = repr(value)
    assert close(value, (3 - mp.exp(-1)) / 2, 30)
    assert text.startswith("1.3160602794142788392022381")
