import numpy as np
import pandas as pd
import pytest

from analysis.data.design_summary import open_questions, patient_survival
from importers.dataset import Choices, Files, import_dataset
from tests.uploads import upload


def counts(dataset):
    rows = {each.time: patient_survival(dataset, each) for each in dataset.design.survival}
    return {time: (len(table), table["event"].sum()) for time, table in rows.items()}


def sheet(shared, name, **choices):
    folder = shared / "cases" / "clinical-sheets"
    return import_dataset("x", Files(folder / "expression.csv", samples=[folder / name]), Choices(**choices))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("survival-status.xlsx", {"OS (months)": (36, 14)}),
        ("outcome.xlsx", {"Survival (months)": (36, 14)}),
        ("months.xlsx", {"Months": (36, 14)}),
        ("over-60.xlsx", {"OS (months)": (36, 14)}),
        ("two-endpoints.xlsx", {"PFS (months)": (40, 32), "OS (months)": (36, 14)}),
        ("tcga-cdr.csv", {"PFI.time": (40, 30), "OS.time": (40, 20)}),
        ("tcga-cdr-vital-status.csv", {"PFI.time": (40, 30), "OS.time": (40, 20)}),
    ],
)
def test_clinical_sheets(shared, name, expected):
    assert counts(sheet(shared, name).dataset) == expected


def test_d_or_a_is_asked(shared):
    asked = sheet(shared, "d-or-a.xlsx")
    assert [(question.key, list(question.answers)) for question in asked.questions] == [("Status", ["A", "D"])]
    assert open_questions(asked.dataset) == ["Which values of 'Status' mean that the event happened?"]
    assert counts(sheet(shared, "d-or-a.xlsx", events={"Status": "D"}).dataset) == {"OS (months)": (36, 14)}


@pytest.mark.parametrize(
    ("case", "time", "normals"), [("tcga-normals", "os_days", 10), ("tcga-two-times", "days_to_death", 0)]
)
def test_tcga(shared, case, time, normals):
    folder = shared / "cases" / case
    dataset = import_dataset("x", Files(folder / "expression.tsv", samples=[folder / "clinical.tsv"])).dataset
    assert (counts(dataset), len(dataset.design.normal_samples)) == ({time: (30, 10)}, normals)


@pytest.mark.parametrize("with_samples", [True, False])
def test_replicates(shared, with_samples):
    folder = shared / "cases" / "replicates"
    tables = {"samples": [folder / "samples.tsv"], "responses": [folder / "ln_ic50.tsv"]} if with_samples else {}
    dataset = import_dataset("x", Files(folder / "expression.tsv", **tables)).dataset
    assert dataset.design.units(dataset.samples).value_counts().tolist() == [3] * 20


def own(tmp_path, *tables, **choices):
    genes = ["EGFR", "TP53", "KRAS", "MYC"]
    values = np.random.default_rng(0).normal(8, 1, (4, 6)).round(2)
    pd.DataFrame(values, pd.Index(genes, name="gene"), list("ABCDEF")).to_csv(tmp_path / "expression.csv")
    paths = [tmp_path / f"table{at}.csv" for at in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        pd.DataFrame(table).to_csv(path, index=False)
    return import_dataset("x", Files(tmp_path / "expression.csv", samples=paths), Choices(**choices)).dataset


def test_samples_that_share_a_clinical_row_count_once(tmp_path):
    names = {"sample": list("ABCDEF"), "record id": ["r1", "r1", "r2", "r3", "r3", "r4"]}
    clinical = {"record id": ["r1", "r2", "r3", "r4"], "OS": [5, 9, 14, 30], "dead": [1, 0, 1, 0]}
    assert counts(own(tmp_path, names, clinical)) == {"OS": (4, 2)}


def test_deaths_stay_deaths_once_they_are_0_and_1(tmp_path):
    table = {"sample": list("ABCDEF"), "PFS": [5, 9, 14, 30, 2, 7], "Status": ["dead", "alive"] * 3}
    assert open_questions(own(tmp_path, table)) == ["Which column says whether the time in 'PFS' ended in an event?"]


@pytest.mark.parametrize("column", ["censOS", "censored", "Alive"])
def test_an_answer_settles_a_status_that_may_be_reversed(tmp_path, column):
    table = {"sample": list("ABCDEF"), "OS": [5, 9, 14, 30, 2, 7], column: [0, 0, 1, 1, 1, 1]}
    assert open_questions(own(tmp_path, table))
    assert counts(own(tmp_path, table, events={column: "0"})) == {"OS": (6, 2)}


def test_dead_and_alive_are_clear_under_any_name(tmp_path):
    table = {"sample": list("ABCDEF"), "OS": [5, 9, 14, 30, 2, "<1"], "Alive/Dead": ["dead", "alive"] * 3}
    assert counts(own(tmp_path, table)) == {"OS": (6, 3)}


@pytest.mark.parametrize("mark", ["x", "1", "yes"])
def test_blanks_beside_marked_deaths_are_asked_about(tmp_path, mark):
    table = {"sample": list("ABCDEF"), "OS": [5, 9, 14, 30, 2, 7], "Died": [mark, ""] * 3}
    assert open_questions(own(tmp_path, table))
    assert counts(own(tmp_path, table, events={"Died": mark})) == {"OS": (6, 3)}


def test_nat_is_normal_tissue_and_no_missing_date(tmp_path):
    dataset = upload(
        tmp_path, samples="sample,sample_type,seen\nS1,Tumor,NaT\nS2,NAT,NaT\nS3,Tumor,2020-03-04\n"
    ).dataset
    assert dataset.design.normal_values == ("NAT",)
    assert dataset.samples["seen"].count() == 1
