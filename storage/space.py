"""A full disk: noticing it, and a reserve that leaves the database room to say so."""

import errno
import os
import shutil

from analysis.errors import UserError
from storage.store import Store

RESERVE = 4 * 2**20
DISK_FULL = "The disk that holds Markerlab's data folder is full. Free some space, then start this again."


def is_disk_full(error: BaseException | None) -> bool:
    """Return whether the error, or one that caused it, comes from a full disk or quota."""
    while error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
            return True
        if getattr(error, "sqlite_errorname", None) == "SQLITE_FULL":
            return True
        error = error.__cause__
    return False


def free_bytes(store: Store) -> int:
    return shutil.disk_usage(store.home).free


def require_space(store: Store, size: int = 0) -> None:
    """Refuse unless the disk has room for `size` more bytes beside the reserve."""
    if free_bytes(store) < size + 2 * RESERVE:
        raise UserError(DISK_FULL)


def keep_reserve(store: Store) -> None:
    """Write the reserve file, if it is missing and there is room."""
    path = store.home / "reserve"
    if not path.exists() and free_bytes(store) > 2 * RESERVE:
        path.write_bytes(os.urandom(RESERVE))  # zeros would take no room on a compressing file system


def spend_reserve(store: Store) -> None:
    """Delete the reserve file, so that the database can record a failure."""
    (store.home / "reserve").unlink(missing_ok=True)
