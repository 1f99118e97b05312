import itertools
import pickle

import numpy as np
import pytest

import analytic
from analytic import CalculatorError, Design, Gaussian, Mixture
from tests.helpers import gaussians

FIVE = gaussians(20, 5)

REFUSALS = [
    (lambda: Gaussian(-1), "sigma must be at least 0; got -1"),
    (lambda: Mixture(0), "sigma must be greater than 0; got 0"),
    (lambda: Mixture(float("nan")), "sigma must be finite; got nan"),
    (lambda: Mixture("0,5"), "with a point for decimals"),
    (lambda: Mixture("1e1000000000"), "sigma must have a decimal exponent within ±1,000,000"),
    (lambda: Mixture(1, mu=True), "mu must be a number"),
    (lambda: Design(2.5, [Gaussian()]), "n must be a whole number, at least 1; got 2.5"),
    (lambda: Design(5, []), "at least one feature"),
    (lambda: Design(5, [Gaussian]), r"features\[0\] must be a feature"),
    (lambda: Design(5, itertools.repeat(Gaussian())), "at most 1,000,000 entries"),
    (lambda: Design.from_variances(5, [1, -2]), r"variances\[1\].* at least 0; got -2"),
    (lambda: Design.from_covariance(5, [[1, 0.5], [0.4, 1]]), "symmetric"),
    (lambda: Design.from_covariance(5, [[1, 2], [2, 1]]), "positive semidefinite"),
    (lambda: Design.from_covariance(5, [[1, 2, 3]]), "square"),
    (lambda: Design.from_covariance(5, [[1, np.nan], [np.nan, 1]]), "finite"),
    (lambda: analytic.risk(FIVE, 6), "d must be at most the design's 5 features; got 6"),
    (lambda: analytic.risk(FIVE, beta=[1, 2]), "one entry for each"),
    (lambda: analytic.risk(FIVE, beta=[1] * 5, signal_sd=1), "not both"),
    (lambda: analytic.risk(FIVE, noise_sd=-1), "noise_sd must be at least 0"),
    (lambda: analytic.risk(FIVE, normalized="no"), "True or False"),
    (lambda: analytic.risk([Gaussian()]), "design must be a Design"),
    (lambda: analytic.base_case(20, digits=10**9), "digits must be at most 10,000"),
    (lambda: analytic.chi2_moment(0, 1), "df must be greater than 0"),
    (lambda: analytic.chi2_moment(3, 10**9), "order must be within"),
    (lambda: analytic.chi2_tail(3, 1, nc=-1), "nc must be at least 0"),
    (lambda: analytic.theorem4_bound(13, 2, -1), "v2 must be finite and at least 0"),
    (lambda: analytic.mixture_quantile(Mixture(1), 2), "p must lie between 0 and 1"),
    (lambda: analytic.risk(Design(9, [Mixture(1)] * 2), digits=11), "at most 10"),
    (lambda: analytic.risk(Design.from_variances(9, range(1, 999)), digits=300), "fewer digits"),
]


@pytest.mark.parametrize("mistake, cause", REFUSALS)
def test_bad_input_names_its_cause(mistake, cause):
    with pytest.raises(CalculatorError, match=cause):
        mistake()


def test_a_design_prints_as_the_code_that_makes_it():
    laws = [Mixture("1e-1000000", mu="1/3"), Gaussian.from_variance(2), Gaussian("0.5")]
    design = gaussians(7, 3, *laws)
    assert eval(repr(design)) == design == pickle.loads(pickle.dumps(design))
    assert design._repr_html_().count("<tr>") == 5
