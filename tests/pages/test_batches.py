"""Batches: launching, the list, the page, and who may see and change one."""

import json

import pytest
from plotly.io.json import to_json_plotly
from sqlalchemy import select

from analysis.errors import UserError
from analysis.validation.batch import correct_verdicts
from commands.batches import _print
from knowledge.examples import PREDICTIVE_DRUG
from pages import home
from pages.batches import detail
from pages.runs import listing
from pages.server.guard import Visit
from pages.server.page import Address
from services.batches import BatchSpec, cancel_batch, check_batch, delete_batch, submit_batch
from services.run_view import RunView
from services.specs import parse
from storage.access import STRANGER, NotFoundError, Viewer, share_with_lab
from storage.batches import find_batch, rename_batch, share_batch
from storage.jobs import reload_all
from storage.runs import delete_run, list_runs
from storage.schema import Batch, Job, User
from storage.settings import Settings
from storage.store import Store
from tests.examples import datasets
from tests.finished import store_datasets
from tests.working import work_until_idle

PANEL, TRIAL = datasets("ridge", True)
DRUGS = [PREDICTIVE_DRUG, PANEL.responses.columns[-1]]
OWNER, OTHER = Viewer(1), Viewer(2)
SMALL = {"balanced_splits": 3, "random_splits": 20, "permutations": 50, "max_p": 0.05, "gene_sets": ["Hallmark"]}


def spec(**changes):
    return parse(BatchSpec, {"drugs": DRUGS, "methods": ["ridge"], "train": {"dataset": PANEL.name}} | changes)


@pytest.fixture
def store(tmp_path):
    store = Store(Settings(home=tmp_path))
    with store.session() as session:
        session.add_all(User(id=number, name=f"user{number}", password_hash="", is_admin=False) for number in (1, 2))
    store_datasets(store, OWNER, [PANEL, TRIAL])
    return store


def rows(store, viewer):
    return listing.refresh(Visit(store, viewer), 1)[0]


def page(store, batch, viewer=OWNER):
    return to_json_plotly(detail.layout(Visit(store, viewer), Address({"id": batch.id}, {}, "")))


def test_a_batch_is_one_row_and_compares_its_methods_on_the_same_folds(store, capsys):
    options = {"plsr": SMALL, "ridge": {"gene_sets": ["Hallmark"]}}
    batch, runs = submit_batch(store, OWNER, spec(methods=["ridge", "plsr"], options=options))
    assert [row["deciding"] for row in rows(store, OWNER)] == ["0 of 4 have ended"]
    assert "0 of 4 runs have ended" in page(store, batch)
    work_until_idle(store)
    runs = reload_all(store, runs)
    assert [row["state"] for row in rows(store, OWNER)] == ["Done"]
    latest = to_json_plotly(home.layout(Visit(store, OWNER), Address({}, {}, "")))
    assert batch.id in latest
    assert not [run for run in runs if run.id in latest]  # their own verdicts are not corrected
    assert "Drug by drug" in page(store, batch)
    assert "one of 4 runs" in to_json_plotly(RunView(store, runs[0], shows_names=True).banner())
    _print(store, batch, runs, as_json=True)
    printed, r = json.loads(capsys.readouterr().out), [run.outcome["held_out"]["value"] for run in runs]
    assert [each["effect"]["value"] for each in printed["by_drug"]] == pytest.approx([r[0] - r[1], r[2] - r[3]])
    assert printed["methods"][0]["effect"]["value"] == pytest.approx((r[0] - r[1] + r[2] - r[3]) / 2)
    best = min(printed["runs"], key=lambda run: run["effect"]["p"])
    assert best["corrected_p"] == pytest.approx(4 * best["effect"]["p"], rel=1e-9, abs=0)
    delete_run(store, OWNER, runs[-1].id)
    assert " of 4 supported" in rows(store, OWNER)[0]["deciding"]
    assert "count as tries too: 1 deleted" in page(store, batch)


def test_one_lucky_run_of_many_is_not_supported():
    runs = [("supported", 0.01), ("supported", 1e-4), ("opposite", 1e-4), ("inconclusive", 1e-4), (None, None)]
    verdicts = [each.verdict for each in correct_verdicts(runs, tries=50)]
    assert verdicts == ["inconclusive", "supported", "opposite", "inconclusive", None]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"drugs": [DRUGS[0], "Water"]}, "Water, .*has no response called"),
        ({"drugs": DRUGS * 2}, "named twice"),
        ({"drugs": list(map(str, range(201)))}, "201 runs"),
        ({"methods": ["signature"]}, "cannot run 'signature'"),
        ({"options": {"plsr": {}}}, "not among the methods"),
        ({"options": {"ridge": {"folds": 1}}}, "at least 2"),
    ],
)
def test_a_refused_batch_launches_nothing(store, changes, message):
    with pytest.raises(UserError, match=message):
        submit_batch(store, OWNER, spec(**changes))
    assert not list_runs(store, OWNER)


def test_each_drug_is_tested_only_on_its_own_arm(store):
    checked = check_batch(store, OWNER, spec(cohorts=[{"dataset": TRIAL.name, "time": "pfs_months"}]))
    own, none = (run.inputs.spec.cohorts for run in checked)
    assert [[arm.casefold() for arm in cohort.where[TRIAL.design.arm]] for cohort in own] == [[DRUGS[0].casefold()]]
    assert not none


def test_only_its_owner_changes_a_batch_and_others_see_it_once_all_is_shared(store):
    batch, runs = submit_batch(store, OWNER, spec(name="Secret"))
    share_with_lab(store, OWNER, Job, runs[0].id, True)
    assert [row["id"] for row in rows(store, OTHER)] == [runs[0].id]
    for viewer in (OTHER, STRANGER):
        with pytest.raises(NotFoundError):
            find_batch(store, viewer, batch.id)
    share_batch(store, OWNER, batch.id, True)
    assert "Secret" in page(store, batch, OTHER)
    for change, *more in [(cancel_batch,), (delete_batch,), (rename_batch, "Mine"), (share_batch, False)]:
        with pytest.raises(NotFoundError):
            change(store, OTHER, batch.id, *more)
    with pytest.raises(UserError, match="has not finished"):
        delete_batch(store, OWNER, batch.id)
    cancel_batch(store, OWNER, batch.id)
    assert "2 cancelled" in page(store, batch)
    delete_batch(store, OWNER, batch.id)
    with store.session() as session:
        assert not [*session.scalars(select(Batch)), *session.scalars(select(Job))]
