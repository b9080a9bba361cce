import numpy as np
import pytest

from analysis.stats.correlation import pearson, spearman
from analysis.stats.intervals import correlation_estimate, fisher_estimate
from analysis.stats.logistic import logistic
from analysis.stats.survival import concordance, cox, log_rank, martingale_residuals, proportional_hazards_p
from tests.science_data import frozen_cases

CASES = frozen_cases("strata")


def columns(name, keys="time event group score study"):
    return (np.array(CASES[name][key], dtype=float) for key in keys.split())


def assert_fit(found, expected):
    np.testing.assert_allclose(found.coefficient, expected["coefficient"], atol=1e-6)
    np.testing.assert_allclose(found.standard_error, expected["standard_error"], atol=1e-6)
    np.testing.assert_allclose([found.null_log_likelihood, found.log_likelihood], expected["log_likelihood"], atol=1e-6)


@pytest.mark.parametrize("name", CASES)
def test_stratified_figures_match_r(name):
    (time, event, group, score, study), case = columns(name), CASES[name]
    assert_fit(cox(time, event, score, study), case["cox_one"])
    assert_fit(cox(time, event, np.c_[score, group], study), case["cox_two"])
    assert_fit(logistic(np.array(case["responder"]), np.c_[score, group], study), case["logistic"])
    assert log_rank(time, event, group == 1, strata=study) == pytest.approx(case["log_rank"])
    assert concordance(time, event, score, study) == pytest.approx(case["concordance"])
    np.testing.assert_allclose(martingale_residuals(time, event, study), case["martingale"], atol=1e-9)
    assert pearson(score, time, study) == pytest.approx(case["pearson"])
    assert spearman(score, time, study) == pytest.approx(case["spearman"])


def test_the_stratified_hazard_check_matches_the_residuals_of_r():
    time, event, _, score, study = columns("plain")
    expected = CASES["plain"]["proportional_hazards"]
    assert proportional_hazards_p(time, event, score, study) == pytest.approx(expected, abs=1e-4)
    time, event, _, score, study = columns("barren_and_lone_studies")
    assert 0 < proportional_hazards_p(time, event, score, study) <= 1


def test_many_stratified_fits_equal_single_ones():
    time, event, _, score, study = columns("ties")
    scores = score + np.random.default_rng(0).normal(size=(5, len(time)))
    singly = [cox(time, event, row, study).z for row in scores]
    np.testing.assert_allclose(cox(time, event, scores[..., None], study.astype(str)).z, singly)


def test_a_score_that_only_knows_the_study_has_no_effect():
    time, event, responder, study = columns("plain", "time event responder study")
    assert cox(time, event, study / 10, study).effect().p is None
    assert np.isnan(logistic(responder, study / 10, study).coefficient).all()
    assert concordance(time, event, study, study) == 0.5
    assert correlation_estimate(study / 10, time, study).value is None


def test_a_cohort_without_events_gives_no_figure():
    time, event, _, score, study = columns("plain")
    assert np.isnan(concordance(time, 0 * event, score, study))
    assert cox(time, 0 * event, score, study).effect().p is None


def test_a_small_study_on_a_wide_scale_does_not_pass_for_many_samples():
    rng, study = np.random.default_rng(0), np.repeat([0, 1], [12, 100])
    noise = rng.normal(size=(300, 2, 112)) * np.where(study, 1, 20)
    assert np.mean([correlation_estimate(x, y, study).verdict != "inconclusive" for x, y in noise]) < 0.08
    x, y = noise[0]
    assert correlation_estimate(x, y).p == pytest.approx(fisher_estimate("", pearson(x, y), 109).p)
