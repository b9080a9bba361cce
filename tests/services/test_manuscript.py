"""The manuscript pack: its counts against the data, and its files against users' text and sample names."""

import io
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from analysis.data.dataset import Dataset
from analysis.data.design import Design
from analysis.spec import Cohort, Spec
from cli import markerlab
from components.cards import Card, Choice
from components.manuscript.checklists import checklist_cards
from components.manuscript.effects import effects_table
from components.manuscript.pack import pack_files
from services.manuscript import open_manuscript
from services.runs import import_model
from storage.accounts import operator
from storage.results import model_path
from storage.runs import list_runs
from storage.settings import Settings
from storage.sources import delete_source
from storage.store import Store
from tests.examples import small_inputs
from tests.finished import finished_run, store_datasets
from tests.formats.cards import unpack

SECRET = "SECRET"
ODD = "=1+1 <b>&\x07 %{x}"


def trial():
    """60 samples: 1 left out by name, 10 of another arm, 3 normal, 4 without a time, and 2 second samples."""
    rng = np.random.default_rng(1)
    names = [f"{SECRET}{number:02}" for number in range(60)]
    samples = pd.DataFrame(
        {
            "arm": ["B"] * 10 + ["A"] * 50,
            "months": rng.exponential(10, 60).round(2),
            "died": (rng.random(60) < 0.8).astype(float),
            "age": rng.integers(40, 80, 60).astype(float),
            ODD: [ODD, "other", None] * 20,
            "record id": rng.integers(10**6, 10**7, 60).astype(float),
            "patient": [f"{SECRET} person {number // 10}" for number in range(60)],
        },
        names,
    )
    samples.loc[names[14:18], "months"] = np.nan
    samples.iloc[58:] = samples.iloc[56:58]
    units = {names[56]: "p", names[58]: "p", names[57]: "q", names[59]: "q"}
    design = Design(shared_units=units, unit_signs=("name",), normal_samples=tuple(names[11:14]))
    expression = pd.DataFrame(rng.normal(8, 1, (60, 3)), names, ["EGFR", "KRAS", "TP53"])
    return Dataset("Trial", expression, samples, settled_design=design)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A finished run whose dataset was then deleted."""
    store = Store(Settings(home=tmp_path_factory.mktemp("manuscript")))
    viewer = operator(store)
    (source,) = store_datasets(store, viewer, [trial()])
    cohort = {"dataset": "Trial", "where": {"arm": "A"}, "exclude": [f"{SECRET}10"], "time": "months", "event": "died"}
    options = {"genes": ["EGFR"], "favourable": "high"}
    spec = Spec(
        method="signature", name=ODD.replace("\x07", ""), cohorts=[cohort | {"adjust_for": ["age"]}], options=options
    )
    run = finished_run(store, viewer, spec)
    delete_source(store, viewer, source.id)
    return store, run


@pytest.fixture(scope="module")
def paper(lab):
    return open_manuscript(*lab, shows_names=False)


def word_text(content):
    document = docx.Document(io.BytesIO(content))
    return "\n".join(node.text or "" for node in document.element.iter("{*}t"))


def test_the_flow_counts_each_exclusion_and_ends_at_those_tested(paper):
    flow = paper.figures[0].data.set_index(["Stage", "Who"])["Number"]
    assert flow["Samples in the dataset"].to_dict() == {"Included": 60}
    assert flow["Samples scored"].to_dict() == {
        "Left out: Excluded by name": 1,
        "Left out: 'arm' is not A": 10,
        "Included": 49,
    }
    assert flow["Patients with an outcome"].to_dict() == {
        "Left out: Normal tissue": 3,
        "Left out: No usable outcome": 4,
        "Left out: Further samples of the same patient or line": 2,
        "Included": 40,
    }
    survival, score = flow["Analysed for survival"], paper.views[0].summary.cohorts[0].score
    assert (survival["Included"], survival["Events"]) == (score.hazard.n, score.events)
    response = flow["Analysed for response"]
    assert response["Included"] == score.auc.n == 40 - response.filter(like="Left out").sum()


def test_the_table_of_patients_agrees_with_the_sample_table(lab, paper):
    groups = open_manuscript(*lab, shows_names=True).views[0].tables["predictions"].set_index("sample")["group"]
    tested = trial().samples.iloc[18:58]
    table = paper.tables[0].table
    rows = table.set_index(table["Characteristic"].str.strip())
    for group in ("sensitive", "resistant"):
        part = tested[groups[tested.index] == group]
        cells = rows[f"{group.capitalize()} (n = {len(part)})"]
        assert cells["Age"] == "{:.3g} ({:.3g} to {:.3g})".format(*np.quantile(part["age"], [0.5, 0.25, 0.75]))
        for level, inside in (("other", part[ODD] == "other"), ("Not known", part[ODD].isna())):
            assert cells[level] == f"{inside.sum()} ({inside.mean():.0%})"
    assert not {"Record id", "Patient", "Died"} & set(rows.index)


def test_the_checklists_say_what_the_run_holds_and_lacks(paper):
    remark, tripod = (card.table.set_index("Item")["What this run answers"] for card in checklist_cards(paper))
    assert list(remark.index) == [str(number) for number in range(1, 21)]
    parts = {3: "abc", 5: "ab", 6: "abc", 8: "abc", 9: "abc", 12: "abcdefg", 18: "abcdef", 20: "abc", 23: "ab"}
    parts[27] = "abc"
    assert list(tripod.index) == [f"{number}{part}" for number in range(1, 28) for part in parts.get(number, [""])]
    assert "40 patients" in remark["9"]
    assert remark["12"] == "See Figure 1."
    assert "adjusted for age" in remark["16"]
    assert remark["4"] == tripod["17"] == "Nothing."


def test_users_text_stays_text_and_sample_names_stay_out(lab, paper):
    files = dict(pack_files(replace(paper, tries=6), {paper.figures[0].title: "Who was studied"}, shows_names=False))
    text = word_text(files["manuscript.docx"])
    assert text.count("=1+1 <b>& %{x}") >= 3
    assert "one of 6 runs" in text
    assert "Figure 1. Who was studied." in text
    assert paper.views[0].summary.methods_text in text
    assert b"\n'=1+1" in files["tables/table-1-patients-by-marker-group-trial-arm-a.tsv"]
    assert b"=1+1 <b>" not in files["figures.html"]
    with zipfile.ZipFile(io.BytesIO(files.pop("manuscript.docx"))) as word:
        files |= {name: word.read(name) for name in word.namelist()}
    assert not [name for name, content in files.items() if SECRET.encode() in content]


def test_the_command_writes_the_pack_with_names_if_asked(lab, tmp_path, monkeypatch):
    store, run = lab
    monkeypatch.setenv("MARKERLAB_HOME", str(store.home))
    done = CliRunner().invoke(markerlab, ["manuscript", run.id, str(tmp_path), "--sample-names"])
    assert done.exit_code == 0, done.output
    assert f"{SECRET}20" in word_text((tmp_path / "manuscript.docx").read_bytes())
    assert list((tmp_path / "figures").glob("figure-2-kaplan-meier-*.tsv"))


def test_the_cards_of_other_tabs_join_but_not_those_of_tools(paper):
    titles = " ".join(card.title for card in paper.further_figures)
    assert "Adjusted" in titles
    assert "Power" not in titles
    assert "Sample" not in titles


def test_a_card_stands_once_and_every_cohort_of_a_list_is_reached(paper):
    def table(title, value, **parts):
        return Card(title, "Read it. Click a row.", table=pd.DataFrame({"value": [value]}), **parts)

    def listed(selection):
        choice = Choice("cohort", "Cohort", {"0": "first", "1": "second"}, selection.get("cohort", "0"))
        return [table(f"Scores: {choice.options[choice.value]}", 1, controls=[choice])]

    tabs = {"A": lambda _: [table("Same", 1)], "B": lambda _: [table("Same", 1), table("Same", 2)], "C": listed}
    tables = replace(paper, tabs=tabs).further_tables
    assert [card.title for card in tables] == ["Same", "Same (B)", "Scores: first", "Scores: second"]
    assert (tables[3].number, tables[3].guide) == ("Table S4", "Read it. Cohort: second.")


def test_a_figure_that_two_tabs_title_differently_stands_once(paper):
    figure = paper.figures[1]
    tabs = {"A": lambda _: [figure], "B": lambda _: [replace(figure, title="Again"), paper.figures[2]]}
    assert [card.title for card in replace(paper, tabs=tabs).further_figures] == [paper.figures[2].title]


def test_the_table_of_effects_says_when_the_run_withholds_a_cohorts_verdict(paper):
    summary = paper.views[0].summary
    (cohort,) = summary.cohorts
    supported = cohort.model_copy(update={"score": cohort.score.model_copy(update={"verdict": "supported"})})
    for verdict in ("supported", "inconclusive"):
        (card,) = effects_table(summary.model_copy(update={"verdict": verdict, "cohorts": [supported]}), [supported])
        assert ("as a whole is inconclusive" in card.guide) == (verdict == "inconclusive")


@pytest.mark.slow
def test_every_run_that_an_earlier_version_stored_has_a_pack(tmp_path):
    store = Store(Settings(home=unpack(2, tmp_path)))
    runs = list_runs(store, operator(store))
    assert {"plsr", "dual-filter", "pathway-net", "ridge"} <= {run.method for run in runs}
    for run in runs:
        paper = open_manuscript(store, run, shows_names=False)
        text = word_text(dict(pack_files(paper, {}, shows_names=False))["manuscript.docx"])
        assert all(view.summary.sentence in text for view in paper.views)
        assert ("did not store clinical columns" in text) == bool(paper.cohorts)
        flows = paper.figures[: len(paper.cohorts)]
        for flow, (_, cohort) in zip(flows, paper.cohorts, strict=True):
            if effect := cohort.result.score.effect:
                assert (
                    effect.n
                    in flow.data.query("Who == 'Included' and Stage.str.startswith('Analysed')")["Number"].values
                )


@pytest.mark.slow
def test_training_patients_a_screen_and_an_imported_model_have_packs(store):
    viewer, net, screen = operator(store), small_inputs("elastic-net", tuning_folds=3), small_inputs("screen")
    store_datasets(store, viewer, [*net.datasets.values(), *screen.datasets.values()])
    own = Cohort(**net.spec.train.model_dump(include=set(Cohort.model_fields)))
    learnt = finished_run(store, viewer, net.spec.model_copy(update={"cohorts": [own]}))
    imported = import_model(store, viewer, "Imported", model_path(store, learnt.id).read_bytes())
    bare = open_manuscript(store, imported, shows_names=False)
    assert "manuscript.docx" in dict(pack_files(bare, {}, shows_names=False))
    unknown = {"dataset": net.spec.cohorts[0].dataset}
    finished_run(store, viewer, Spec(method="apply", based_on=[imported.id], cohorts=[unknown]))
    expected = [
        (learnt, "Analysed for survival"),
        (imported, "Samples scored"),
        (finished_run(store, viewer, screen.spec), None),
    ]
    for run, stage in expected:
        paper = open_manuscript(store, run, shows_names=False)
        text = word_text(dict(pack_files(paper, {}, shows_names=False))["manuscript.docx"])
        assert paper.views[-1].summary.sentence in text
        assert paper.figures
        if stage:
            assert "Sensitive" in set(paper.figures[0].data.query("Stage == @stage")["Who"])
            assert "Table 1. Patients by marker group" in text
