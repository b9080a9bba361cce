"""Adjustment, subgroups and forests of one gene, on simulated patients."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.data.content_signatures import CLASSICS, INFLAMED
from analysis.data.covariates import read_covariates, read_subgroups
from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.errors import UserError
from analysis.method import Inputs
from analysis.spec import Cohort, Spec
from analysis.validation.clinical.across_cohorts import forests_across_cohorts
from analysis.validation.clinical.views import clinical_tables
from benchmarks.calibration.clinical import CLINICAL, clinical_verdicts
from benchmarks.calibration.sources import simulated_source
from components.cards import View
from components.sections.clinical import CLINICAL as SECTIONS
from components.sections.evidence.tumour_content import tumour_content
from knowledge.signatures import SIGNATURES
from tests.evidence_runs import evidence, run

COUNT = 240
GENES = [*(f"G{number}" for number in range(80)), *SIGNATURES[INFLAMED]]


def trial(name="trial", seed=0):
    """Stage drives the outcome. G0 only follows it, as do the immune genes; G1 matters in women alone."""
    rng = np.random.default_rng(seed)
    names, stage = [f"P{number}" for number in range(COUNT)], rng.normal(size=COUNT)
    expression = pd.DataFrame(rng.normal(size=(COUNT, len(GENES))), names, GENES)
    expression[["G0", *SIGNATURES[INFLAMED]]] += 2 * stage[:, None]
    woman = rng.random(COUNT) < 0.5
    benefit = stage + 1.2 * woman * expression["G1"].to_numpy()
    samples = {
        "os_months": rng.exponential(np.exp(benefit)),
        "os_event": (rng.random(COUNT) < 0.9).astype(float),
        "response": np.where(benefit + rng.logistic(size=COUNT) > 0, "R", "NR"),
        "study": np.repeat(["A", "B", "C"], COUNT // 3),
        "stage": stage,
        "age": rng.integers(30, 90, COUNT).astype(float),
        "sex": np.where(woman, "F", "M"),
        "id": [f"Patient {number}" for number in range(COUNT)],
    }
    mutations = pd.DataFrame({"KRAS": (rng.random(COUNT) < 0.3).astype(float)}, names)
    samples = pd.DataFrame(samples, names).assign(pfs_months=lambda table: table["os_months"] / 2)
    return Dataset(name, expression, samples, mutations=mutations, settled_design=Design(study="study"))


def with_columns(**columns):
    return replace(trial(), samples=trial().samples.assign(**columns))


def cohort(dataset="trial", **more):
    return Cohort(**{"dataset": dataset, "time": "os_months", "event": "os_event"} | more)


def marker_run(gene, *cohorts, datasets=()):
    spec = Spec(method="signature", cohorts=list(cohorts), options={"genes": [gene], "favourable": "high"})
    return run(Inputs(spec, {each.name: each for each in (trial(), *datasets)}, {CLASSICS: SIGNATURES}))


def cards(result, sections=SECTIONS):
    view = View(Spec(method="signature"), result.summary, result.tables)
    return {card.title.partition(":")[0]: card for section in sections for card in section(view)}


def read(reader, entry, **columns):
    dataset = with_columns(**columns)
    return reader(dataset, [entry], pd.Series(range(COUNT), dataset.samples.index), "here").iloc[:, 0]


def test_a_marker_that_only_follows_a_covariate_is_not_supported_once_adjusted():
    gaps = with_columns(age=trial().samples["age"].mask(np.arange(COUNT) < 40))
    asked = cohort(label="response", adjust_for=["stage", "age", "KRAS"])
    result = marker_run("G0", asked, datasets=[gaps])[1]
    found = result.summary.cohorts[0]
    assert (found.verdict, result.summary.verdict) == ("supported", "inconclusive")
    for adjustment in found.clinical.adjustments:
        table = adjustment.table
        assert table.unadjusted.verdict == "supported" != adjustment.effect.verdict
        assert (table.n, table.unadjusted.n, table.lost_to_gaps) == (200, 200, 40)
    survival = found.clinical.adjustment
    assert 0.6 < survival.combined_accuracy == pytest.approx(survival.clinical_accuracy, abs=0.03)
    assert "mutated against wild type" in set(cards(result)["Whole table, response"].table["Compares"])
    exported = clinical_tables([found], [])["adjustments"]
    assert exported["value"][1] == found.clinical.adjustment.effect.value


def test_too_few_events_give_no_figure():
    rare = with_columns(age=trial().samples["age"].where(np.arange(COUNT) < 12))
    result = marker_run("G0", cohort(adjust_for=["age", "stage", "sex"]), datasets=[rare])[1]
    assert result.summary.cohorts[0].clinical.adjustment.effect.value is None
    assert "could not be adjusted" in result.summary.sentence
    assert cards(result)["Adjusted, OS (months)"].figure is None


def test_a_marker_that_separates_the_responders_gives_no_figure():
    separated = with_columns(response=np.where(trial().expression["G2"] > 0, "R", "NR"))
    asked = Cohort(dataset="trial", label="response", adjust_for=["age"], subgroups=["sex"])
    result = marker_run("G2", asked, datasets=[separated])[1]
    assert "separates the outcomes completely" in result.summary.sentence
    assert cards(result)["Forest, response"].data["value"].isna().all()


def test_an_interaction_is_found_where_it_is_and_is_exploratory_if_asked_later():
    parent = marker_run("G1", cohort(subgroups=["sex", "age"]))
    sex, age = parent[1].summary.cohorts[0].clinical.subgroups[0].splits
    assert sex.corrected_p == 2 * sex.interaction_p < 0.001 < 0.05 < age.corrected_p
    assert [part.effect.verdict for part in sex.parts] == ["supported", "inconclusive"]
    assert cards(parent[1])["Subgroups, OS (months)"].badge is None

    later = evidence("adjust", parent, cohorts=[cohort(subgroups=["sex", "KRAS"])])
    again, mutation = later.summary.cohorts[0].clinical.subgroups[0].splits
    assert (again.parts, again.exploratory, mutation.exploratory) == (sex.parts, False, True)
    assert cards(later)["Subgroups, OS (months)"].badge == "Exploratory"


def test_one_large_study_cannot_carry_a_verdict_against_all_the_others():
    rng, study = np.random.default_rng(0), np.repeat(list("ABCDEFGHI"), [2000, *[30] * 8])
    expression = pd.DataFrame(rng.normal(size=(len(study), 2)), columns=GENES[:2]).rename(index=str)
    benefit = np.where(study == "A", 0.4, -1.0) * expression["G0"]
    samples = pd.DataFrame({"os_months": rng.exponential(np.exp(benefit)), "os_event": 1.0, "study": study})
    dataset = Dataset("trial", expression, samples.set_axis(expression.index), settled_design=Design(study="study"))
    summary = marker_run("G0", cohort(), datasets=[dataset])[1].summary
    (found,) = summary.cohorts
    assert (found.score.hazard.verdict, found.clinical.forests[0].pooled.effect.verdict) == ("supported", "opposite")
    assert summary.verdict == "inconclusive"
    assert "would find the reverse" in summary.sentence


def test_cohorts_are_pooled_with_each_patient_once_and_each_outcome_apart():
    first, new = trial(), trial("new", seed=1)  # their patients have the same names
    copied = first.expression[:80].rename(index=lambda name: f"X{name}")
    mixed = replace(
        new,
        expression=pd.concat([2 * copied + 3, new.expression[80:]]),
        samples=pd.concat([first.samples[:80].set_axis(copied.index), new.samples[80:]]),
        mutations=pd.DataFrame(),
    )
    results = [marker_run("G0", cohort(), cohort(), cohort("new"), datasets=[mixed])[1]]
    (forest,) = forests_across_cohorts([(each.summary, each.tables) for each in results])
    assert [part.name for part in forest.studies] == ["A in trial", "B in trial", "C in trial", "B in new", "C in new"]
    assert (forest.pooled.effect.n, sum(forest.repeated.values())) == (400, 320)

    unlike = marker_run("G0", cohort(), cohort("new", time="pfs_months"), datasets=[new])[1]
    assert forests_across_cohorts([(unlike.summary, unlike.tables)]) == []


def test_controls_say_that_a_score_follows_immune_content():
    parent = marker_run("G0", cohort())
    result = evidence("controls", parent, signatures=100)
    proliferation, immune, _ = (found := result.summary.figures.contents[0]).contents
    assert (proliferation.measured, proliferation.correlation) == (0, None)
    assert immune.correlation.value > 0.6
    assert (found.together.table.unadjusted.verdict, immune.adjusted.verdict) == ("supported", "inconclusive")
    assert "closest to immune content" in result.summary.sentence
    assert len(cards(result, [tumour_content])) == 2


def test_only_a_skewed_column_is_logged_unasked():
    burden = np.exp(np.random.default_rng(0).normal(2, 1.2, COUNT))
    assert read(read_covariates, "age").name == "age"
    assert read(read_covariates, "burden", burden=burden).to_numpy() == pytest.approx(np.log1p(burden))
    assert read(read_covariates, "linear(burden)", burden=burden).to_numpy() == pytest.approx(burden)
    assert read(read_covariates, "log(burden)", burden=burden).to_numpy() == pytest.approx(np.log(burden))


@pytest.mark.parametrize(
    ("entry", "cells", "levels"),
    [
        ("x", np.arange(COUNT) / 1.0, {"≤ 119.5": 120, "> 119.5": 120}),
        ("x >= 65", np.arange(COUNT), {"< 65": 65, "≥ 65": 175}),
        ("x > 65", [*map(str, range(COUNT - 2)), ">300", "unknown"], {"≤ 65": 66, "> 65": 173}),
        ("x", np.arange(COUNT) % 3 + 1.0, {"1": 80, "2": 80, "3": 80}),
        ("x", ["Male", "Male", "male", "Female"] * 60, {"Female": 60, "Male": 180}),
    ],
)
def test_columns_form_subgroups(entry, cells, levels):
    assert read(read_subgroups, entry, x=cells).value_counts(sort=False).to_dict() == levels


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("agee", "Did you mean age"),
        ("id", "240 different values"),
        ("os_event", "is the outcome itself"),
        ("log(stage)", "has no log"),
        ("log(sex)", "needs numbers"),
        ("age > 200", "one side"),
    ],
)
def test_an_unusable_column_is_refused(entry, message):
    with pytest.raises(UserError, match=message) as refusal:
        marker_run("G0", cohort(adjust_for=[entry]))
    assert refusal.value.field == "cohorts.0.adjust_for"


@pytest.mark.slow
@pytest.mark.parametrize("name", CLINICAL)
def test_noise_is_mostly_inconclusive(name):
    assert clinical_verdicts(name, simulated_source(), repeats=10).count("inconclusive") >= 8
