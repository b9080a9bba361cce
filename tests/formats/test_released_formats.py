"""What users stored with a released version opens, whole, in every later one."""

import json
import tarfile
from pathlib import Path

import pytest
from sqlalchemy import MetaData, create_engine, text
from sqlalchemy.exc import DBAPIError

from pages.run_view import RunView
from storage.accounts import authenticate, operator
from storage.migrate import FORMAT, upgrade
from storage.runs import list_runs
from storage.settings import Settings
from storage.store import Store
from tests.formats.contents import PASSWORD, contents
from tests.servers import free_port, postgresql

pytestmark = pytest.mark.parametrize("number", range(1, FORMAT + 1))


@pytest.fixture
def home(number, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{number}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "home"


def assert_whole(store):
    assert contents(store) == json.loads(store.home.with_name("contents.json").read_text())
    assert authenticate(store, "owner", PASSWORD).is_admin
    assert {run.owner.name for run in list_runs(store, operator(store))} == {"owner"}
    with pytest.raises(DBAPIError, match=r"(?i)foreign key"), store.session() as session:
        session.execute(text("DELETE FROM users"))


def test_a_folder_of_each_format_opens_whole(home):
    store = Store(Settings(home=home))
    assert_whole(store)
    for run in list_runs(store, operator(store)):
        for title, cards in RunView(store, run, shows_names=False).tabs().items():
            assert list(cards({})), (run.method, title)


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
