from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from sklearn.linear_model import LogisticRegression

from analysis.errors import UserError
from analysis.evidence.interaction import interaction_test
from analysis.spec import Cohort
from knowledge.examples import PREDICTIVE_DRUG, PROGNOSTIC_DRUG, TRIAL
from tests.evidence_runs import as_imported, evidence, finished

SURVIVAL = {"dataset": TRIAL, "time": "pfs_months", "event": "pfs_event"}


def two_arms(seed, in_a, in_b, n=200):
    rng = np.random.default_rng(seed)
    arm, risk = np.resize(["a", "b"], n), rng.normal(size=n)
    time = rng.exponential(np.exp(-risk * np.where(arm == "a", in_a, in_b))).round(1)
    outcomes = {"time": time, "event": 1.0 * (rng.random(n) < 0.8), "responder": 1.0 * (time > 0.7)}
    return pd.DataFrame({"arm": arm, "risk": risk, "basis": "external", "unit": range(n), "stratum": 1, **outcomes})


def design(rows):
    marker = rows.risk / (rows.risk - rows.groupby("arm").risk.transform("mean")).std()
    treated = 1.0 * (rows.arm == "a")
    return pd.DataFrame({"product": marker * treated, "marker": marker, "treated": treated})


def test_the_cox_interaction_agrees_with_lifelines():
    rows = two_arms(0, 0.7, 0.2)
    fit = CoxPHFitter().fit(design(rows).join(rows[["time", "event"]]), "time", "event").summary.loc["product"]
    expected = fit[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]].tolist()
    found = interaction_test(rows, "a")
    assert [found.value, found.low, found.high, found.p] == pytest.approx(expected, rel=1e-3)


def test_the_logistic_interaction_agrees_with_scikit_learn():
    rows = two_arms(0, 0.7, 0.2).assign(time=np.nan)
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(design(rows), 1 - rows.responder)
    assert interaction_test(rows, "a").value == pytest.approx(np.exp(fit.coef_[0, 0]), rel=1e-4)


@pytest.mark.parametrize("outcome", [{}, {"time": np.nan}], ids=["survival", "response"])
def test_a_prognostic_marker_passes_only_by_chance(outcome):
    verdicts = Counter(interaction_test(two_arms(seed, 0.6, 0.6).assign(**outcome), "a").verdict for seed in range(150))
    assert verdicts["supported"] <= 8
    assert verdicts["opposite"] <= 8


def test_a_marker_that_points_the_wrong_way_in_its_own_arm_is_not_supported():
    found = interaction_test(two_arms(1, -0.4, -1.5, n=600), "a")
    assert found.low > 1
    assert found.verdict == "inconclusive"


def test_no_test_is_made_in_sample_or_without_information():
    rows = two_arms(0, 1, 0)
    assert interaction_test(rows.assign(basis=np.where(rows.arm == "a", "in sample", "external")), "a").value is None
    assert interaction_test(rows.assign(event=1.0 * (rows.arm == "b")), "a").value is None
    assert interaction_test(rows.assign(risk=1.0), "a").value is None
    assert interaction_test(rows.assign(time=np.nan, responder=1.0 * (rows.risk < 0)), "a").value is None


@pytest.mark.parametrize("method", ["ridge", pytest.param("plsr", marks=pytest.mark.slow)])
def test_the_predictive_marker_passes_and_the_prognostic_one_does_not(method):
    predictive, prognostic = (finished(method, drug, small=False) for drug in (PREDICTIVE_DRUG, PROGNOSTIC_DRUG))
    assert evidence("specificity", predictive).summary.verdict == "supported"
    result = evidence("specificity", prognostic, predictive)
    assert result.summary.verdict == "inconclusive"
    assert "merely prognostic" in result.summary.sentence
    cells = result.tables["specificity"]
    assert cells.own_arm.tolist() == (cells.model == cells.arm).tolist() == [False, True, True, False]


def test_its_own_arm_has_the_figures_of_the_run_and_alike_models_are_told_apart():
    cells = evidence("specificity", finished(), finished()).tables["specificity"]
    assert cells.model.nunique() == 2
    assert cells.hazard_ratio[cells.own_arm].tolist() == [finished()[1].summary.cohorts[0].survival.hazard.value] * 2


def test_a_cohort_with_subgroups_by_arm_can_be_tested():
    plain, split = (
        evidence("specificity", finished(), cohorts=[Cohort(**SURVIVAL, subgroups=columns)])
        for columns in ([], ["treatment"])
    )
    assert split.summary.sentence == plain.summary.sentence


def test_arms_ignore_case_and_tiny_ones_are_left_out():
    trial = finished()[0].datasets[TRIAL]
    treatment = trial.samples.treatment.copy()
    treatment.iloc[::3], treatment.iloc[:2] = treatment.iloc[::3].str.upper(), "other"
    datasets = {TRIAL: replace(trial, samples=trial.samples.assign(treatment=treatment))}
    arguments = {"cohorts": [Cohort(**SURVIVAL)], "arm_column": "treatment", "datasets": datasets}
    result = evidence("specificity", as_imported(finished()), **arguments)
    assert result.tables["specificity"].n.tolist() == treatment[2:].str.lower().value_counts().sort_index().tolist()
    assert "Arms left out" in result.summary.notes[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"cohorts": [Cohort(dataset=TRIAL)]}, "survival or response"),
        ({"arms": [PREDICTIVE_DRUG]}, "needs two arms"),
        ({"arms": ["Placebo"]}, "No sample has 'Placebo'"),
        ({"arm_column": "cancer_type"}, "Say which arm"),
        ({"datasets": {}}, "no dataset called"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(UserError, match=message):
        evidence("specificity", finished(), **arguments)
