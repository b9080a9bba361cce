import numpy as np
import pandas as pd
import pytest

from analysis.stats.survival import concordance, cox, kaplan_meier, log_rank, proportional_hazards_p
from tests.science_data import frozen_cases

CASES = frozen_cases("survival")


def columns(name):
    return (np.array(CASES[name][key], dtype=float) for key in ("time", "event", "group", "score"))


@pytest.mark.parametrize("name", CASES)
def test_curves_and_tests_match_r(name):
    (time, event, group, score), case = columns(name), CASES[name]
    curve = kaplan_meier(time, event)
    for part, expected in case["curve"].items():
        np.testing.assert_allclose(getattr(curve, part), np.array(expected, dtype=float), atol=1e-10)
    assert curve.median == pytest.approx(case["median"])
    assert log_rank(time, event, group == 1) == pytest.approx(case["log_rank"])
    assert concordance(time, event, score) == pytest.approx(case["concordance"])


@pytest.mark.parametrize("name", CASES)
def test_cox_matches_r(name):
    time, event, group, score = columns(name)
    designs = {"cox_score": score, "cox_group": group, "cox_interaction": np.c_[score, group, score * group]}
    for design, covariates in designs.items():
        found, expected = cox(time, event, covariates), CASES[name][design]
        likelihoods = [found.null_log_likelihood, found.log_likelihood]
        np.testing.assert_allclose(likelihoods, expected["log_likelihood"], atol=1e-6)
        bounded = np.array(expected["error"]) < 100  # R stops at some huge value where the estimate is infinite
        np.testing.assert_allclose(found.coefficient[bounded], np.array(expected["coefficient"])[bounded], atol=1e-6)
        np.testing.assert_allclose(found.standard_error[bounded], np.array(expected["error"])[bounded], atol=1e-6)


def test_a_group_with_no_event_has_no_finite_hazard_ratio():
    time, event, group, _ = columns("group_without_event")
    fit = cox(time, event, group)
    assert fit.coefficient[0] == -np.inf
    effect = fit.effect()
    assert (effect.value, effect.verdict, effect.n) == (None, "supported", 24)
    assert effect.p < fit.effect(2).p
    assert cox(time, event, -group).effect().verdict == "opposite"


def test_the_effect_is_the_hazard_ratio_with_a_widened_interval():
    time, event, _, score = columns("ties")
    (beta,), (error,) = (CASES["ties"]["cox_score"][key] for key in ("coefficient", "error"))
    effect = cox(time, event, -score).effect(1.1)
    assert np.log([effect.value, effect.high]) == pytest.approx([-beta, -beta + 1.959964 * 1.1 * error])
    assert effect.verdict == "supported"
    assert cox(time, event, 0 * score).effect().p is None


def test_cox_says_nothing_without_variation_or_events():
    time, event, _, score = columns("plain")
    assert np.isnan(cox(time, event, np.ones(len(time))).coefficient).all()
    assert np.isnan(cox(time, 0 * event, score).coefficient).all()
    assert np.isnan(cox(time, event, np.c_[score, 2 * score]).coefficient).all()


def test_many_fits_at_once_match_lifelines():
    from lifelines import CoxPHFitter

    time, event, _, score = columns("ties")
    scores = 1e3 + np.random.default_rng(0).lognormal(size=(3000, len(time))) + score
    together = cox(time, event, scores[..., None])
    for row in (0, 1500, 2999):
        fit = CoxPHFitter().fit(pd.DataFrame({"t": time, "e": event, "x": scores[row] - 1e3}), "t", "e")
        assert together.z[row, 0] == pytest.approx(fit.summary["z"].iloc[0], abs=1e-3)


def test_small_awkward_cohorts_never_fail():
    rng = np.random.default_rng(0)
    for _ in range(150):
        count = rng.integers(2, 9)
        time, event = rng.integers(0, 5, count).astype(float), rng.integers(0, 2, count)
        fit = cox(time, event, rng.normal(size=count) ** rng.choice([1, 5]))
        assert fit.log_likelihood >= fit.null_log_likelihood - 1e-8


def test_an_effect_that_reverses_with_time_is_noticed():
    rng = np.random.default_rng(0)
    risk, event = rng.normal(size=200), np.ones(200)
    steady = rng.exponential(np.exp(-risk))
    reversing = np.where(steady < 0.5, steady, 0.5 + rng.exponential(np.exp(risk)))
    assert proportional_hazards_p(reversing, event, risk) < 0.01 < proportional_hazards_p(steady, event, risk)
