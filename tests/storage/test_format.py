"""Migrations give the schema, and what a newer version wrote is left alone."""

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from analysis.errors import UserError
from storage.migrate import FORMAT, upgrade
from storage.schema import Base
from storage.settings import Settings
from storage.store import Store
from tests.servers import free_port, postgresql


@pytest.fixture(params=["SQLite", pytest.param("PostgreSQL", marks=pytest.mark.slow)])
def settings(request, tmp_path):
    if request.param == "SQLite":
        yield Settings(home=tmp_path, database_url=None)
    else:
        with postgresql(free_port()) as server:
            yield Settings(home=tmp_path, database_url=server.url)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_migrations_give_the_schema_and_a_newer_database_is_refused(settings):
    store = Store(settings)
    with store.engine.begin() as connection:
        Base.metadata.drop_all(connection)  # a new database is made straight from the schema
        connection.execute(text("DELETE FROM alembic_version"))
        upgrade(connection)
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == str(FORMAT)
        connection.execute(text(f"UPDATE alembic_version SET version_num = '{FORMAT + 1}'"))
    store.engine.dispose()
    before = contents(settings.home)
    with pytest.raises(UserError, match="database was written by a newer Markerlab"):
        Store(settings)
    assert contents(settings.home) == before


def test_an_upgrade_that_was_cut_short_after_the_database_is_finished(tmp_path):
    Store(Settings(home=tmp_path))
    (tmp_path / "format").write_text(f"{FORMAT - 1}\n")
    Store(Settings(home=tmp_path))
    assert int((tmp_path / "format").read_text()) == FORMAT


def test_a_newer_data_folder_is_refused_untouched(tmp_path):
    (tmp_path / "format").write_text(f"{FORMAT + 1}\n")
    (tmp_path / "markerlab.db").write_text("in a format yet to come")
    before = contents(tmp_path)
    with pytest.raises(UserError, match="written by a newer Markerlab"):
        Store(Settings(home=tmp_path))
    assert contents(tmp_path) == before
