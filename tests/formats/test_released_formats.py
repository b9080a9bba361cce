"""What users stored with a released version opens, whole, in every later one."""

import json

import pytest
from sqlalchemy import MetaData, create_engine, text
from sqlalchemy.exc import DBAPIError

from services.links import list_links, open_link
from services.run_view import RunView
from storage.accounts import authenticate, operator
from storage.migrate import upgrade
from storage.runs import list_runs
from storage.settings import Settings
from storage.store import Store
from tests.formats.cards import FOLDER, RELEASED, losses, shown, unpack
from tests.formats.contents import PASSWORD, contents
from tests.servers import free_port, postgresql

pytestmark = pytest.mark.parametrize("number", RELEASED)


@pytest.fixture
def home(number, tmp_path):
    return unpack(number, tmp_path)


def assert_whole(store):
    assert contents(store) == json.loads(store.home.with_name("contents.json").read_text())
    assert authenticate(store, "owner", PASSWORD).is_admin
    assert {run.owner.name for run in list_runs(store, operator(store))} == {"owner"}
    linked = [
        (run, link) for run in list_runs(store, operator(store)) for link in list_links(store, operator(store), run.id)
    ]
    assert linked
    for run, link in linked:
        opened, whole = open_link(store, link.token), RunView(store, run, shows_names=True)
        assert (opened.run.name, list(opened.tabs())) == (run.name, list(whole.tabs()))
    with pytest.raises(DBAPIError, match=r"(?i)foreign key"), store.session() as session:
        session.execute(text("DELETE FROM users"))


def test_a_folder_of_each_format_opens_whole(number, home):
    store = Store(Settings(home=home))
    assert_whole(store)
    assert not list(losses(json.loads((FOLDER / f"cards-{number}.json").read_text()), shown(store)))


def test_a_migration_that_is_interrupted_loses_nothing(number, home, monkeypatch):
    def dies_after_five(descriptor, calls=iter(range(5))):  # noqa: B008
        if next(calls, None) is None:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("os.fsync", dies_after_five)
        Store(Settings(home=home))
    assert int((home / "format").read_text()) == number
    assert_whole(Store(Settings(home=home)))


def test_a_folder_is_converted_even_if_its_database_was_upgraded_without_it(number, home, tmp_path):
    Store(Settings(home=tmp_path / "not mounted", database_url=f"sqlite:///{home}/markerlab.db")).engine.dispose()
    store = Store(Settings(home=home))
    assert_whole(store)
    assert any(run.outcome.get("deciding") for run in list_runs(store, operator(store)))


@pytest.mark.slow
def test_so_does_one_whose_records_are_in_postgresql(number, home):
    with postgresql(free_port()) as server:
        frozen, tables = create_engine(f"sqlite:///{home}/markerlab.db"), MetaData()
        lab = create_engine(server.url.replace("postgresql", "postgresql+pg8000"))
        with frozen.connect() as source, lab.begin() as target:
            upgrade(target, number)
            tables.reflect(source, only=lambda name, _: name != "alembic_version")
            for table in tables.sorted_tables:
                for row in source.execute(table.select()).mappings():
                    target.execute(table.insert(), dict(row))
        frozen.dispose(), lab.dispose()
        (home / "markerlab.db").unlink()
        store = Store(Settings(home=home, database_url=server.url))
        assert_whole(store)
        store.engine.dispose()
