from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.errors import UserError
from analysis.methods.elastic_net import METHOD, fitting
from analysis.methods.elastic_net.figures import ElasticNetFigures
from analysis.spec import Spec, Train
from analysis.stats.concordance import concordance_estimate
from components.cards import View
from components.sections.methods.elastic_net import TABS
from knowledge import examples
from tests.examples import small_inputs
from tests.in_process import run_in_process

QUICK = {"tuning_folds": 3}


def learning(datasets, options=None, **train):
    spec = Spec(method="elastic-net", train=Train(dataset=datasets[0].name, **train), options=QUICK | (options or {}))
    return replace(small_inputs("elastic-net"), spec=spec, datasets={each.name: each for each in datasets})


def planned(inputs):
    return METHOD.prepare(inputs, METHOD.options.model_validate(inputs.spec.options))


def drawn(inputs):
    result = run_in_process(METHOD, inputs)
    view = View(inputs.spec, result.summary, result.tables)
    return result, {card.title for sections in TABS.values() for section in sections for card in section(view)}


def trial(**columns):
    first = small_inputs("elastic-net").datasets[examples.FIRST_TRIAL]
    return replace(first, samples=first.samples.assign(**columns))


def test_survival_is_learnt_and_carries_over_to_another_trial():
    result, titles = drawn(small_inputs("elastic-net", **QUICK))
    assert (result.summary.held_out.metric, result.summary.held_out.verdict) == ("Concordance", "supported")
    assert result.summary.cohorts[0].verdict == "supported"
    assert result.tables["stability"]["selected"].between(0, 1).all()
    wanted = {"Held-out survival", "Time-dependent ROC", "Calibration", "Coefficient paths", "Stability of selection"}
    assert wanted <= titles


def test_classes_are_held_out_by_study():
    studies = examples.simulate_studies(genes=400, samples=60, studies=4)
    result, titles = drawn(learning([studies], label="response", responder="sensitive"))
    rows = result.tables["held_out"]
    assert (rows.groupby("study")["fold"].nunique() == 1).all()
    assert result.summary.held_out.verdict == "supported"
    assert result.summary.overall is None  # no fold holds two studies, so it would repeat the headline
    assert rows["score"][rows["responder"] == 1].mean() < rows["score"][rows["responder"] == 0].mean()
    assert {"Held-out ROC", "Calibration", "Held-out accuracy in each study"} <= titles


def test_a_measured_response_is_predicted_on_its_own_scale():
    result, titles = drawn(learning([examples.simulate_panel(genes=400, lines=150)], response=examples.PREDICTIVE_DRUG))
    rows = result.tables["held_out"]
    assert result.summary.held_out.verdict == "supported"
    assert rows["score"].mean() == pytest.approx(rows["observed"].mean(), abs=0.2)
    assert "Held-out cell lines" in titles


def test_covariates_are_written_as_for_an_adjustment_and_read_alike_in_every_dataset():
    def part(name, rows, word):
        whole = trial(age=np.arange(300) % 50 + 40, sex=np.resize([word, word, "male"], 300))
        samples = whole.samples.iloc[rows]
        mutations = pd.DataFrame({"KRAS": np.arange(len(samples)) % 2.0}, samples.index)
        return replace(whole, name=name, expression=whole.expression.iloc[rows], samples=samples, mutations=mutations)

    parts = [part("Z", slice(200), "female"), part("A", slice(200, 300), "Female")]
    entries = {"covariates": ["KRAS mutation", "age >= 65", "sex"]}
    plan = planned(learning(parts, entries, time="pfs_months", more=[{"dataset": "A"}]))
    assert plan.terms == ["KRAS mutation = wild type", "age >= 65 = ≥ 65", "sex = male"]
    row = np.arange(300)
    np.testing.assert_array_equal(plan.x[:, :3].T, [row % 2 == 0, row % 50 >= 25, row % 3 == 2])


def test_genes_get_no_credit_for_what_a_covariate_says():
    rng, count = np.random.default_rng(1), len(trial().samples)
    age = rng.normal(60, 10, count)
    times = rng.exponential(np.exp(-(age - 60) / 10)).round(1)  # with ties and zeros
    patients = trial(age=np.where(np.arange(count) < 3, np.nan, age), pfs_months=times)
    result, titles = drawn(learning([patients], {"covariates": ["age", "treatment"]}, time="pfs_months"))
    figures = result.summary.figures.read_as(ElasticNetFigures)
    assert result.summary.baseline.value > 0.68
    assert result.summary.verdict == figures.gain.verdict == "inconclusive"
    assert len(result.tables["held_out"]) == count - 3
    assert "Genes beside the clinical covariates" in titles


def test_a_fold_is_fitted_without_its_own_outcomes_and_on_the_named_genes():
    plan = planned(learning([trial()], time="pfs_months"))
    time = np.where(plan.folds == 0, 1.0, plan.observed.time)
    changed = replace(plan, observed=replace(plan.observed, time=time))
    first, second = (fitting.fit_member(each, 0, 0.0, np.arange(5, 25))["coefficients"] for each in (plan, changed))
    pd.testing.assert_frame_equal(first, second)
    assert np.flatnonzero(first["coefficient"]).tolist() == list(range(5, 25))


def test_two_datasets_are_two_studies_even_with_the_same_sample_names():
    first, second = small_inputs("elastic-net").datasets.values()
    result, _ = drawn(learning([first, second], time="pfs_months", more=[{"dataset": second.name}]))
    rows = result.tables["held_out"]
    assert rows.groupby("fold")["study"].nunique().tolist() == [1, 1]
    assert rows["sample"].is_unique
    assert result.summary.held_out.verdict == "supported"


@pytest.mark.parametrize(
    ("train", "options", "words"),
    [
        ({}, {}, "Choose what to learn"),
        ({"time": "pfs_months", "label": "response"}, {}, "learns one outcome"),
        ({"time": "pfs_months"}, {"covariates": ["pfs_event"]}, "the outcome itself"),
        ({"time": "pfs_months"}, {"covariates": ["agee"]}, "no clinical column or mutation called 'agee'"),
        ({"time": "pfs_months", "event": "rare", "event_value": "1"}, {}, "Too few events"),
    ],
)
def test_a_spec_that_cannot_work_is_refused(train, options, words):
    patients = trial(rare=lambda table: (np.arange(len(table)) < 3).astype(int))
    with pytest.raises(UserError, match=words):
        run_in_process(METHOD, learning([patients], options, **train))


def test_the_concordance_has_the_standard_error_of_shuffles():
    rng = np.random.default_rng(3)
    time, event, strata = rng.integers(8, size=40).astype(float), rng.integers(2, size=40), np.arange(40) % 2
    found = [concordance_estimate(time, event, rng.normal(size=40), strata) for _ in range(400)]
    assert np.std([each.value for each in found]) == pytest.approx(found[0].standard_error, rel=0.1)
