"""A stored file that is gone is named, and nothing half-made is left."""

import pytest

from analysis.errors import UserError
from analysis.spec import Spec
from knowledge.examples import example_spec
from services.export import export_named
from services.runs import check_run
from storage.accounts import operator
from storage.results import result_folder
from storage.settings import Settings
from storage.sources import source_folder
from storage.store import Store
from tests.examples import datasets
from tests.finished import finished_run, store_datasets


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    store = Store(Settings(home=tmp_path_factory.mktemp("home")))
    panel, _ = store_datasets(store, operator(store), datasets("ridge", True))
    return store, panel, finished_run(store, operator(store), example_spec("ridge"))


def each_missing(folder):
    for path in [path for path in folder.iterdir() if path.is_file()]:
        aside = path.rename(folder.parent / "aside")
        yield path.name
        aside.rename(path)


def test_any_missing_file_of_a_run_stops_its_export_and_its_use(stored, tmp_path):
    store, _, run = stored
    apply = Spec(method="apply", based_on=[run.id], cohorts=example_spec("ridge").cohorts)
    for name in each_missing(result_folder(store, run.id)):
        with pytest.raises(UserError, match=f"missing from the data folder: results/{run.id}/{name}"):
            export_named(store, operator(store), run.id, tmp_path / "out", shows_names=False)
        with pytest.raises(UserError, match=name):
            check_run(store, operator(store), apply)
    assert not list(tmp_path.iterdir())


def test_any_missing_file_of_a_dataset_stops_its_export_and_its_use(stored, tmp_path):
    store, panel, _ = stored
    for _ in each_missing(source_folder(store, panel.id)):
        with pytest.raises(UserError, match=f"missing from the data folder: sources/{panel.id}/"):
            export_named(store, operator(store), panel.name, tmp_path / "out", shows_names=False)
        with pytest.raises(UserError, match="missing from the data folder"):
            check_run(store, operator(store), example_spec("ridge"))
    assert not list(tmp_path.iterdir())


def test_an_export_that_fails_at_its_last_file_leaves_the_earlier_export(stored, tmp_path, monkeypatch):
    store, _, run = stored
    (tmp_path / "spec.toml").write_text("earlier")
    monkeypatch.setattr("services.run_view.RunView.report", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        export_named(store, operator(store), run.id, tmp_path, shows_names=False)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
