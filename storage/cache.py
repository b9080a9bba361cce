"""Drawn tabs, kept on disk. Deleting the cache loses nothing."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from sqlite3 import OperationalError

from diskcache import Cache, Timeout

from storage.store import Store


@cache
def _open(folder: Path) -> Cache:
    # Text keys and bytes values are stored as they are, so diskcache has nothing to pickle.
    return Cache(str(folder), size_limit=2**29, timeout=1, tag_index=True)


def _drawn(store: Store) -> Cache:
    return _open(store.folder("cache") / "drawn")


def cached(store: Store, record_id: str, key: bytes, make: Callable[[], bytes]) -> bytes:
    """Return what `make` gave for this key of a record, and call it only if that is not kept."""
    name = f"{record_id} {hashlib.sha256(key).hexdigest()}"
    # A full disk or a deleted cache must not take the page with it.
    with suppress(OSError, OperationalError, Timeout):
        if (content := _drawn(store).get(name)) is not None:
            return content
    content = make()
    with suppress(OSError, OperationalError, Timeout):
        _drawn(store).set(name, content, tag=record_id)
    return content


def forget(store: Store, record_id: str | None = None) -> None:
    """Drop what was drawn of one record, or of all."""
    with suppress(OSError, OperationalError, Timeout):
        if record_id:
            _drawn(store).evict(record_id)
        else:
            _drawn(store).clear()
