"""The data folder and its database, opened together and brought up to date."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import Engine, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session, sessionmaker

from analysis.errors import UserError
from storage.migrate import check_format, migrate
from storage.settings import Settings

_LOCKS = {
    "sqlite": "BEGIN IMMEDIATE",
    # The timeout takes the lock from a machine that vanishes while holding it.
    "postgresql": "SELECT set_config('idle_in_transaction_session_timeout', '20s', true), pg_advisory_xact_lock(1)",
}


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.home = settings.home
        try:
            check_format(self.home)
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.engine = _engine(settings)
            with ExitStack() as on_refusal:
                on_refusal.callback(self.engine.dispose)
                migrate(self.home, self.engine)
                on_refusal.pop_all()
        except OSError as error:
            raise UserError(f"Cannot use {self.home} as the data folder: {error.strerror}.") from error
        except DBAPIError as error:
            raise UserError(f"Cannot open the database: {error.orig}") from error
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)

    def session(self) -> AbstractContextManager[Session]:
        """One transaction. The records it returns stay readable after it."""
        return self._sessions.begin()

    @contextmanager
    def exclusive(self) -> Iterator[Session]:
        """One transaction that no other exclusive one overlaps, in any process on any machine."""
        with self.session() as session:
            session.execute(text(_LOCKS[self.engine.dialect.name]))
            yield session

    def folder(self, name: str) -> Path:
        """A top-level part of the data folder, which only its owner can enter."""
        path = self.home / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path


def _engine(settings: Settings) -> Engine:
    url = make_url("sqlite://").set(database=str(settings.home / "markerlab.db"))
    try:
        url = make_url(settings.database_url or url)
        if url.get_backend_name() not in ("sqlite", "postgres", "postgresql"):
            raise ArgumentError
    except (ArgumentError, ValueError):
        raise UserError("MARKERLAB_DATABASE_URL must look like postgresql://user:password@host/database.") from None
    options: dict[str, Any] = {"hide_parameters": True, "json_serializer": _to_json}
    if url.get_backend_name() != "sqlite":
        url = url.set(drivername="postgresql+pg8000")
        return create_engine(url, connect_args={"timeout": 30}, pool_pre_ping=True, **options)
    engine = create_engine(url, connect_args={"timeout": 30}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")

    return engine


def _to_json(value: object) -> str:
    """NaN becomes null: PostgreSQL accepts only valid JSON."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
