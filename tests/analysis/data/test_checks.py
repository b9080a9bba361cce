from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.data.dataset import Measure
from analysis.data.outcomes import check_cohorts, responders_by_time
from analysis.data.selection import matches
from analysis.errors import UserError
from analysis.methods.shared.panel import check_panel, load_panel
from tests.science_data import SURVIVAL, cell_lines, inputs_for, trial, with_columns


def lines_with(measure=None, **responses):
    lines = cell_lines()
    measures = lines.measures | ({"Drug": measure} if measure else {})
    return replace(lines, responses=lines.responses.assign(**responses), measures=measures)


def cohort(**parts):
    return {"cohorts": [SURVIVAL | parts]}


def alternating(first, second):
    return [first, second] * 30


MISTAKES = [
    ([], {"train": {"dataset": "nothing"}}, "train.dataset", "no dataset"),
    ([], {"train": {"dataset": "trial"}}, "train.dataset", "no drug responses"),
    ([], {"train": {"response": "drugg"}}, "train.response", "Did you mean Drug"),
    ([lines_with(**{"Ab (gdsc1, ln IC50)": 1})], {"train": {"response": "Ab"}}, "train.response", "mean Ab \\(gdsc1"),
    ([], {"train": {"tissue": "organ"}}, "train.tissue", "no column 'organ'"),
    ([], {"train": {"replicates": "tissue"}}, "train.replicates", "2 groups"),
    ([lines_with(Drug=1.0)], {}, "train.response", "constant"),
    ([cell_lines(12)], {}, "train.response", "Too few samples: 12"),
    ([lines_with(Measure())], {}, "train.sensitive", "low or a high"),
    ([lines_with(Measure("IC50", "low", True), Drug=np.arange(60))], {}, "train.response", "negative for S0"),
    ([replace(trial(), expression=trial().expression.add_prefix("x"))], {}, "cohorts.0.dataset", "shares no genes"),
    ([], cohort(where={"arm": "3"}), "cohorts.0.where", "No sample has '3'"),
    ([], cohort(exclude=["S999"]), "cohorts.0.exclude", "S999"),
    ([], cohort(time=None), "cohorts.0.time", "survival times"),
    ([], cohort(time="response"), "cohorts.0.time", "not a number"),
    ([with_columns(trial(), months=np.arange(60) - 1)], {}, "cohorts.0.time", "negative for S0"),
    ([], cohort(event="arm"), "cohorts.0.event_value", "holds 1, 2"),
    *(
        ([with_columns(trial(), **{name: alternating(0, 1)})], cohort(event=name), "cohorts.0.event_value", "holds")
        for name in ("censored", "OScensor", "relapse_free", "Disease-free", "Survival", "status (0=dead)")
    ),
    (
        [with_columns(trial(), os_status=alternating("Progressed", "Alive"))],
        cohort(event="os_status"),
        "cohorts.0.event_value",
        "holds",
    ),
    ([], cohort(label="arm"), "cohorts.0.responder", "which value"),
    *(
        ([with_columns(trial(), **{name: alternating(0, 1)})], cohort(label=name), "cohorts.0.responder", "which value")
        for name in ("non_responder", "Resistant", "progressed", "relapse")
    ),
    ([], cohort(label="response", responder="yes"), "cohorts.0.responder", "No sample has 'yes'"),
    ([], cohort(label="months", responder="1"), "cohorts.0.label", "60 different values"),
]


@pytest.mark.parametrize(("datasets", "parts", "field", "words"), MISTAKES)
def test_a_mistake_names_its_cause_and_its_field(datasets, parts, field, words):
    with pytest.raises(UserError, match=words) as raised:
        check_panel(inputs_for(*datasets, **parts))
    assert raised.value.field == field


def test_checking_reads_no_expression_value():
    def unreadable(dataset):
        return replace(dataset, expression=dataset.expression.map(lambda _: object()), settled_design=dataset.design)

    outline = check_panel(inputs_for(unreadable(cell_lines()), unreadable(trial()), **cohort(where={"arm": "2"})))
    assert (len(outline.lines), len(outline.genes), len(outline.cohorts[0].samples)) == (60, 60, 30)


def test_numbers_and_text_match_as_a_user_expects():
    assert matches(pd.Series([1.0, 2.5, np.nan]), ["1", "2.50"]).tolist() == [True, True, False]
    assert matches(pd.Series([" Erlotinib", "1.0", None]), ["erlotinib", "1"]).tolist() == [True, True, False]
    assert matches(pd.Series([True, False]), "true").tolist() == [True, False]
    assert matches(pd.Series(["01", "1"]), "01").tolist() == [True, False]


@pytest.mark.parametrize(
    ("happened", "censored", "named"),
    [
        (1, 0, None),
        (True, False, None),
        ("1:DECEASED", "0:LIVING", None),
        ("Dead", "Censored", None),
        ("Recurred/Progressed", "DiseaseFree", None),
        ("DOD", "NED", None),
        (2, 1, "2"),
    ],
)
def test_usual_spellings_of_an_event(happened, censored, named):
    inputs = inputs_for(with_columns(trial(), event=alternating(happened, censored)), **cohort(event_value=named))
    assert check_cohorts(inputs)[0].table["event"].tolist() == alternating(1, 0)


def test_several_values_may_mean_responder():
    dataset = with_columns(trial(), recist=["CR", "PR", "SD", "PD", None] * 12)
    outcomes = check_cohorts(inputs_for(dataset, **cohort(label="recist", responder="CR, PR")))[0]
    np.testing.assert_array_equal(outcomes.table["responder"][:5], [1, 1, 0, 0, np.nan])


def test_responder_values_in_a_list_may_hold_commas():
    dataset = with_columns(trial(), recist=["CR, confirmed", "CR", "confirmed", "PR"] * 15)
    outcomes = check_cohorts(inputs_for(dataset, **cohort(label="recist", responder=["CR, confirmed", "PR"])))[0]
    assert outcomes.table["responder"][:4].tolist() == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("name", "responder", "other"),
    [("pfs6", 1, 0), ("progression_free", "yes", "no"), ("resistance", "sensitive", "resistant")],
)
def test_plain_responders_need_not_be_named(name, responder, other):
    inputs = inputs_for(with_columns(trial(), **{name: alternating(responder, other)}), **cohort(label=name))
    assert check_cohorts(inputs)[0].table["responder"].tolist() == alternating(1, 0)


def test_patients_censored_before_the_boundary_are_neither_class():
    found = responders_by_time(np.array([1, 1, 2, 2, 3, 3, np.nan]), np.array([1, 0, 1, 0, 1, 0, np.nan]), 2)
    np.testing.assert_array_equal(found, [0, np.nan, 0, 1, 1, 1, np.nan])


def test_inside_low_is_sensitive_and_concentrations_are_logged():
    plain = cell_lines().responses["Drug"]
    for measure, values in ((Measure("area", "high"), -plain), (Measure("IC50", "low", True), np.exp(plain))):
        np.testing.assert_allclose(load_panel(inputs_for(lines_with(measure, Drug=values))).response, plain)


def test_gaps_are_filled_without_the_held_out_fold():
    lines = cell_lines()
    lines.expression.iloc[0, 0] = lines.expression.iloc[:20, 1] = np.nan
    lines.expression["G2"] = 4.0
    panel = load_panel(inputs_for(lines))
    fold = panel.split(panel.folds[0])
    assert fold.test_x[0, 0] == pytest.approx(fold.train_x[:, 0].mean())
    assert list(panel.genes[:2]) == ["G0", "G3"]
    assert len(panel.notes) == 2


def test_replicates_stay_in_one_fold():
    lines = with_columns(cell_lines(), line=np.arange(60) // 2)
    folds = load_panel(inputs_for(lines, train={"replicates": "line"})).replicate_tables()["replicates"]["fold"].values
    assert (folds[::2] == folds[1::2]).all()
    assert np.bincount(folds).tolist() == [12] * 5
