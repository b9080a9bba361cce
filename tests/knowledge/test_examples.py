import numpy as np
import pandas as pd
import pytest

from analysis.registry import MODELS
from knowledge import examples
from knowledge.gene_sets import load_gene_sets


def activity(dataset, pathway):
    return dataset.expression[load_gene_sets("Reactome")[pathway]].mean(axis=1)


@pytest.mark.parametrize("method", MODELS)
def test_a_spec_names_its_datasets_and_all_say_that_they_are_simulated(method):
    datasets, spec = examples.example_datasets(method), examples.example_spec(method)
    assert spec.dataset_names() == [dataset.name for dataset in datasets]
    assert all(dataset.simulated and dataset.name.startswith("Simulated") for dataset in datasets)
    assert spec.name.startswith("Simulated")


def test_the_seed_decides_the_samples_but_not_the_genes():
    first, again, other = (examples.simulate_panel(genes=500, lines=20, drugs=30, seed=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(first.expression, again.expression)
    assert first.expression.columns.equals(other.expression.columns)
    assert not np.allclose(first.expression, other.expression)
    assert first.expression.shape == (20, 500)
    assert first.responses.columns.nunique() == 30


def test_the_panel_has_sensitivity_and_resistance_genes_and_noise():
    panel = examples.simulate_panel()
    response = panel.responses[examples.PREDICTIVE_DRUG]
    sensitivity, resistance = (activity(panel, pathway).corr(response) for pathway in examples.PLANTED_PATHWAYS)
    assert -0.75 < sensitivity < -0.3
    assert 0.3 < resistance < 0.75


def test_one_programme_matters_in_one_arm_and_another_in_both():
    trial = examples.simulate_trial(genes=400, patients=3000)
    times = trial.samples.groupby("treatment").pfs_months
    predictive = times.corr(activity(trial, examples.SENSITIVITY_PROGRAMME[0]), method="spearman")
    prognostic = times.corr(activity(trial, examples.PROGNOSTIC_PROGRAMME[0]), method="spearman")
    assert predictive[examples.PREDICTIVE_DRUG] > 0.2
    assert abs(predictive[examples.PROGNOSTIC_DRUG]) < 0.1
    assert (prognostic > 0.2).all()
    assert 0.1 < 1 - trial.samples.pfs_event.mean() < 0.4


def test_each_study_has_both_classes_and_its_own_platform():
    studies = examples.simulate_studies()
    counts = pd.crosstab(studies.samples.study, studies.samples.response)
    assert counts.shape == (8, 2)
    assert counts.min(axis=None) >= 2
    assert counts.to_numpy().sum() == 90
    assert studies.expression.groupby(studies.samples.study).mean().std().median() > 0.7
