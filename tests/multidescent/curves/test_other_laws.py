"""Means, files and commands for data, SciPy's laws and any Gaussian mixture."""

import json
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

import multidescent as md
from analytic import Design, Gaussian, InputError, LimitError, Mixture, NoFormulaError, Value
from multidescent.risks import request
from tests.helpers import gaussians, holds

ROWS = [[1, k % 3, k * k % 7] for k in range(21)]
SPARSE = md.GaussianMixture([0.9, 0.1], [0, 0], [0.001, 3])
OTHERS = [
    Design.from_data(9, ROWS),
    Design(9, [stats.uniform(0, 1)] * 3),
    Design(9, [md.GaussianMixture([0.5, 0.5], [0, 1], [1, 2])] * 3),
]


@pytest.fixture
def simulated(monkeypatch):
    """The sizes that were simulated one by one. The risk at d is made up: d."""
    sizes = []

    def fake(design, d, model, settings):
        sizes.append(d)
        return Value.estimate(d, 1e-3)

    monkeypatch.setattr(request, "by_simulation", fake)
    return sizes


@pytest.mark.parametrize("design", OTHERS)
def test_each_size_of_another_law_is_taken_on_its_own(design, simulated):
    curve = md.curve(design, method="estimate", signal_sd=1, omitted_signal=True)
    assert simulated == [1, 2, 3] and all(holds(curve.step(d), 1) for d in (1, 2))


def test_an_omitted_feature_with_a_mean_is_not_taken_for_noise(simulated):
    design = gaussians(9, 2, stats.uniform(0, 1))
    assert md.curve(design, 2)[2] == Fraction(1, 3) and not simulated
    md.curve(design, 2, signal_sd=1, omitted_signal=True)
    assert simulated == [1, 2]


def test_a_step_from_bounds_to_another_law_uses_no_bound_of_that_law(monkeypatch):
    def fake(design, d, model, settings):
        if d == 3:
            raise LimitError("too rare")
        return Value.estimate(1, 0.01)

    monkeypatch.setattr(request, "by_simulation", fake)
    curve = md.curve(Design(9, [*[Mixture("1e-3")] * 3, stats.t(5)]), [3, 4])
    assert (curve[3].kind, curve[4].kind) == ("bounded", "estimated") and not curve.steps


def test_a_risk_with_no_upper_bound_is_not_taken_to_be_finite(monkeypatch):
    monkeypatch.setattr(request, "by_simulation", lambda *_: Value.between(1, np.inf))
    curve = md.curve(gaussians(3, 4, stats.bernoulli(0.5)), [4, 5])
    assert curve[4].is_infinite and not curve.steps


def test_the_last_refusal_names_the_law_the_place_and_the_ways_out():
    with pytest.raises(NoFormulaError, match="bernoulli.*n = 9, d = 2.*quantile=.*ridge="):
        md.curve(Design(9, [Gaussian(), stats.bernoulli(0.5)]))


def test_a_curve_of_penalised_means():
    # Without noise, the loss is p·(λ/(k + λ))², where k of the n samples are 1.
    by_n = md.sample_curve([stats.bernoulli(0.5)], [1, 2], noise_sd=0, signal_sd=1, ridge=1)
    truth = {1: (1 + 1 / 4) / 4, 2: (1 + 2 / 4 + 1 / 9) / 8}
    assert all(holds(by_n[n], truth[n]) for n in truth) and holds(by_n.step(1), truth[2] - truth[1])


@pytest.mark.parametrize("design", OTHERS)
def test_only_the_posterior_means_penalty_holds_for_any_law(design, simulated):
    assert md.optimal_ridge(design, signal_sd="0.5", method="estimate").ridge == 4
    with pytest.raises(NoFormulaError, match="cannot handle the law"):
        md.optimal_ridge(design, beta=[1, 1, 1])


def test_the_papers_mixture_by_another_name_has_the_same_curve():
    laws = Mixture("0.1"), md.GaussianMixture(["1/3"] * 3, [-1, 0, 1], ["0.1"] * 3)
    first, second = (md.curve(Design(12, [law] * 4), rtol=0.05) for law in laws)
    assert dict(first) == dict(second) and dict(first.steps) == dict(second.steps)


def test_rows_come_back_to_the_last_bit(tmp_path):
    rows = np.random.default_rng(0).standard_normal((5, 3)) * [1e-30, 1, 1e30]
    rows[0] = 0.1, 3, np.nextafter(1, 2)
    md.save(design := Design.from_data(4, rows), path := tmp_path / "a.json")
    record = json.loads(path.read_text())
    assert record["version"] == 3 and record["design"]["rows"] == rows.tolist()
    assert md.load(path) == design and md.load(path).data.rows.tobytes() == rows.tobytes()
    md.save(curve := md.curve(OTHERS[0], quantile=0.5, ridge=1, rtol=0.1), path)
    assert md.load(path) == curve


@pytest.mark.parametrize(
    "rows",
    ["[[1, 2], [3]]", "[[1, NaN]]", "[[1, 1e999]]", f"[[{10**400}]]", "[[1, true]]", "[[null]]"]
    + ['[["__import__(1)"]]', "[]", "[[]]", "[1, 2]", '"rows.csv"', "{}", "[[[1]]]"],
)
def test_damaged_rows_are_refused(rows, tmp_path):
    text = '{"format": "multidescent", "version": 3, "design": {"n": 3, "rows": ROWS}}'
    (path := tmp_path / "a.json").write_text(text.replace("ROWS", rows))
    with pytest.raises(InputError, match="is damaged: "):
        md.load(path)


def test_a_gaussian_mixture_takes_version_3(tmp_path):
    md.save(design := gaussians(30, 4, SPARSE), path := tmp_path / "a.json")
    assert json.loads(path.read_text())["version"] == 3 and md.load(path) == design


def test_scipys_law_is_not_saved_but_its_table_is(tmp_path):
    curve = md.curve(OTHERS[1], quantile=0.5, rtol=0.1)
    (path := tmp_path / "a.json").write_text("old")
    for thing in (curve, curve.design):
        with pytest.raises(InputError, match="cannot be saved"):
            md.save(thing, path)
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
    curve.table().save(path := tmp_path / "a.tex")
    assert "median risk" in path.read_text("utf-8")
