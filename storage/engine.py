"""The connection to SQLite or PostgreSQL, made from the settings."""

import ssl
from typing import Any

import orjson
from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from analysis.errors import UserError
from storage.settings import Settings

_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_TLS_OPTIONS = ("sslmode", "sslrootcert", "sslcert", "sslkey")
_URL_OPTIONS = (*_TLS_OPTIONS, "application_name", "unix_sock")


def make_engine(settings: Settings) -> Engine:
    """Return the engine for the settings' database. It does not connect yet."""
    url = make_url("sqlite://").set(database=str(settings.home / "markerlab.db"))
    try:
        url = make_url(settings.database_url or url)
        if url.get_backend_name() not in ("sqlite", "postgres", "postgresql"):
            raise ArgumentError
    except (ArgumentError, ValueError):
        raise UserError("MARKERLAB_DATABASE_URL must look like postgresql://user:password@host/database.") from None
    options: dict[str, Any] = {"hide_parameters": True, "json_serializer": _to_json}
    if url.get_backend_name() != "sqlite":
        if unknown := [name for name in url.query if name not in _URL_OPTIONS]:
            raise UserError(f"MARKERLAB_DATABASE_URL has the option {unknown[0]}. It takes {', '.join(_URL_OPTIONS)}.")
        arguments = {"timeout": 30, "ssl_context": _tls(url)}
        url = url.set(drivername="postgresql+pg8000").difference_update_query(_TLS_OPTIONS)
        return create_engine(url, connect_args=arguments, pool_pre_ping=True, **options)
    engine = create_engine(url, connect_args={"timeout": 30}, **options)

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON")

    return engine


def _tls(url: URL) -> ssl.SSLContext | bool | None:
    """PostgreSQL's own TLS options, as pg8000 takes them: False for no TLS, and None for TLS if the server has it."""
    given = {name: values[-1] for name, values in url.normalized_query.items()}
    mode = given.get("sslmode", "verify-full" if "sslrootcert" in given else "prefer")
    if mode not in _SSL_MODES:
        raise UserError(f"In MARKERLAB_DATABASE_URL, sslmode must be one of {', '.join(_SSL_MODES)}.")
    if mode in ("disable", "allow", "prefer"):
        return False if mode == "disable" else None
    authority = given.get("sslrootcert")
    try:
        context = ssl.create_default_context(cafile=None if authority == "system" else authority)
        if "sslcert" in given:
            context.load_cert_chain(given["sslcert"], given.get("sslkey"))
    except OSError as error:
        raise UserError(f"Cannot read a certificate or key that MARKERLAB_DATABASE_URL names: {error}") from error
    context.check_hostname = mode == "verify-full"
    if mode == "require" and not authority:
        context.verify_mode = ssl.CERT_NONE
    return context


def _to_json(value: object) -> str:
    """NaN becomes null: PostgreSQL accepts only valid JSON."""
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
