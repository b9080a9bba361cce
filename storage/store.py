"""The data folder and its database, opened together and brought up to date."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.orm import Session, sessionmaker

from storage.migrate import check_format, migrate
from storage.settings import Settings


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.home = settings.home
        check_format(self.home)
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.engine = _engine(settings)
        migrate(self.home, self.engine)
        self._sessions = sessionmaker(self.engine, expire_on_commit=False)

    def session(self) -> AbstractContextManager[Session]:
        """One transaction. The records it returns stay readable after it."""
        return self._sessions.begin()

    def folder(self, name: str) -> Path:
        """A top-level part of the data folder, which only its owner can enter."""
        path = self.home / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path


def _engine(settings: Settings) -> Engine:
    if settings.database_url:
        url = make_url(settings.database_url)
        if url.drivername in ("postgres", "postgresql"):
            return create_engine(url.set(drivername="postgresql+pg8000"), pool_pre_ping=True, hide_parameters=True)
    else:
        url = make_url("sqlite://").set(database=str(settings.home / "markerlab.db"))
    engine = create_engine(url, connect_args={"timeout": 30}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")

    return engine
