"""One format number covers the folder and the database: it is the newest Alembic revision."""

from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, Engine, inspect, text

from analysis.errors import UserError
from storage.schema import Base

FORMAT = 3


def check_format(home: Path) -> None:
    """Refuse a newer folder before anything in it is opened."""
    _refuse_newer(_folder_format(home), f"The data folder {home}")


def migrate(home: Path, engine: Engine) -> None:
    """Bring the data folder `home` and its database to the current format, or create what does not exist yet."""
    if _folder_format(home) == _database_format(engine) == FORMAT:
        return
    with FileLock(home / "migration.lock"):
        found = _database_format(engine)
        # The database may be ahead of the folder, if it was first opened with another folder.
        has_old_files = any(0 < number < 3 for number in (found, _folder_format(home)))
        if has_old_files:
            from storage.migrations.format_3 import convert_files

            convert_files(home)
        with engine.begin() as connection:
            if engine.dialect.name == "sqlite":
                # SQLite alters a table by copying it and dropping the old one, which would delete what refers to it.
                connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # the driver would not roll back schema changes
            if not found:
                _create(connection)
            elif found < FORMAT:
                upgrade(connection)
            if has_old_files:
                from storage.migrations.format_3.results import list_deciding_figures

                list_deciding_figures(connection, home)
        engine.dispose()  # new connections check foreign keys
        staged = home / "format.new"
        staged.write_text(f"{FORMAT}\n")
        staged.replace(home / "format")


def upgrade(connection: Connection, to: int = FORMAT) -> None:
    """Apply the Alembic revisions up to the format `to`."""
    # Alembic takes a third of a second to import, so only an upgrade waits for it.
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "storage:migrations")
    command.upgrade(config, str(to))


def _create(connection: Connection) -> None:
    Base.metadata.create_all(connection)
    connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY)"))
    connection.execute(text("INSERT INTO alembic_version VALUES (:format)"), {"format": str(FORMAT)})


def _folder_format(home: Path) -> int:
    marker = home / "format"
    if not marker.exists():
        return 0
    if not (found := marker.read_bytes().strip()).isdigit():
        raise UserError(f"{home} is not a Markerlab data folder: its file 'format' holds no format number.")
    return int(found)


def _database_format(engine: Engine) -> int:
    with engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return 0
        found = int(connection.scalar(text("SELECT version_num FROM alembic_version")) or 0)
    _refuse_newer(found, "The database")
    return found


def _refuse_newer(found: int, what: str) -> None:
    if found > FORMAT:
        raise UserError(
            f"{what} was written by a newer Markerlab (format {found}; this one reads up to {FORMAT}). "
            "Nothing was changed. Upgrade Markerlab to open it."
        )
