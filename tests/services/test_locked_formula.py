import shutil
import subprocess
from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from openpyxl import load_workbook

from services.export import export_named
from services.export_run import zipped_run
from services.locked_formula import locked_formula
from storage.accounts import operator
from storage.results import load_result
from tests.science_data import SURVIVAL, cell_lines, trial
from tests.services.stored_runs import RIDGE, store_with, stored_run

RUNS = {
    "ridge": RIDGE,
    "panel": RIDGE | {"options": {"max_genes": 6}},
    "box-cox": RIDGE | {"options": {"fit": "automatic", "harmonisation": "joint-combat"}},
    "quantile": RIDGE | {"options": {"harmonisation": "quantile"}},
    "unmapped": RIDGE | {"options": {"harmonisation": "none"}},
    "net": RIDGE | {"method": "elastic-net"},
    "given": {
        "method": "signature",
        "cohorts": [SURVIVAL],
        "options": {"genes": {"G0": -1, "G2": 0.5, "LOST": 0.1}, "favourable": "high"},
    },
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    patients = trial(41)  # an odd number, so that one score is the cutoff
    names = {"S0": "=1+1", "S1": "bell\a"}
    expression, lines = patients.expression.rename(index=names, columns={"G3": "=G3"}), cell_lines()
    expression.loc["S2", "G7"] = np.nan
    patients = replace(patients, expression=expression, samples=patients.samples.rename(index=names))
    lines = replace(lines, expression=lines.expression.rename(columns={"G3": "=G3"}))
    return store_with(tmp_path_factory.mktemp("lab") / "home", lines, patients)


def test_users_text_stays_text_and_examples_need_access_to_the_dataset(lab):
    run = stored_run(lab, **RIDGE, name='=HYPERLINK("x")')
    book = load_workbook(BytesIO(locked_formula(lab, operator(lab), run)))
    sheet = book["Scale 1"]
    gene = next(cell for cell in sheet["A"] if cell.value == "=G3")
    assert [(cell.value, cell.data_type) for cell in (book["About"]["A1"], sheet["H9"], gene)] == [
        (text, "s") for text in (run.name, "=1+1", "=G3")
    ]
    assert sheet["H2"].data_type == "f"
    assert sheet.protection.sheet
    bare = load_workbook(BytesIO(locked_formula(lab, None, run)))["Scale 1"]
    assert (bare["H9"].value, bare["H10"].value, bare["B10"].value) == (None, None, sheet["B10"].value)
    zipped = ZipFile(BytesIO(zipped_run(lab, operator(lab), run))).read("formula.xlsx")
    assert load_workbook(BytesIO(zipped))["Scale 1"]["H9"].value == "=1+1"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not on PATH")
def test_libreoffice_recalculates_the_stored_scores_and_groups(lab, tmp_path):
    stored = {}
    for name, fields in RUNS.items():
        run = stored_run(lab, **fields)
        stored[name] = load_result(lab, run.id).tables["predictions"]
        if name == "panel":
            export_named(lab, operator(lab), run.id, tmp_path / "export", shows_names=False)
            shutil.copy(tmp_path / "export" / "formula.xlsx", tmp_path / "panel.xlsx")
        else:
            (tmp_path / f"{name}.xlsx").write_bytes(locked_formula(lab, operator(lab), run))
    # A user pastes four samples into a workbook without examples.
    book = load_workbook(BytesIO(locked_formula(lab, None, stored_run(lab, **RIDGE))))
    sheet, values = (
        book["Scale 1"],
        trial(41).expression.rename(columns={"G3": "=G3"}).loc["S2"].mask(lambda s: s.index == "G7"),
    )
    for row in range(10, 70):
        value = values[sheet[f"A{row}"].value]
        sheet[f"H{row}"], sheet[f"I{row}"] = ("NA", None) if np.isnan(value) else (value, 2**value)
    sheet["J10"] = 7
    book.save(tmp_path / "pasted.xlsx")

    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", tmp_path / "out"]
    subprocess.run([*command, *tmp_path.glob("*.xlsx")], check=True, capture_output=True, timeout=300)

    def computed(name):
        sheet = load_workbook(tmp_path / "out" / f"{name}.xlsx", data_only=True)["Scale 1"]
        return ([cell.value for cell in sheet[row][7:]] for row in (2, 3))

    for name, rows in stored.items():
        scores, groups = computed(name)
        print(name, np.abs(np.array(scores[:41]) - rows["score"]).max())
        assert scores[:41] == pytest.approx(rows["score"].tolist(), abs=1e-6, rel=0), name
        assert name == "unmapped" or groups[:41] == rows["group"].tolist(), name
        assert not any(scores[41:])
    scores, groups = computed("pasted")
    assert scores[0] == pytest.approx(stored["ridge"]["score"][2], abs=1e-6)
    assert (groups[1], scores[2] or None) == ("another scale?", None)
