"""Files on their way in: one folder each, private to whoever sent it, and cleared away if nobody saves it."""

import hashlib
import re
import secrets
import shutil
from collections.abc import Collection
from pathlib import Path
from typing import IO

from analysis.errors import UserError
from importers.files.limits import MAX_FILE_BYTES
from storage.files import whole_folder
from storage.space import require_space
from storage.store import Store


def upload_folder(store: Store, owner_id: int | None, token: str) -> Path:
    """The folder's name is the upload's id. It starts with the owner, so nobody else's id can name it."""
    return store.folder("uploads") / f"{owner_id or 0}-{token}"


def download_folder(store: Store, owner_id: int | None, token: str, name: str) -> Path:
    """The upload folder for one file of a download. A later try with the same token finds it again."""
    folder = upload_folder(store, owner_id, token + hashlib.sha256(name.encode()).hexdigest()[:12])
    folder.mkdir(exist_ok=True)
    # Files that arrived early must not be cleared away as old while a later try fetches the rest.
    folder.touch()
    return folder


def discard_download(store: Store, owner_id: int | None, token: str, keep: Collection[str] = ()) -> None:
    """Remove a download's files, also those that are half there, but for the uploads to `keep`."""
    for folder in store.folder("uploads").glob(f"{upload_folder(store, owner_id, token).name}*"):
        if folder.name not in keep:
            shutil.rmtree(folder, ignore_errors=True)


def safe_name(name: str) -> str:
    """As much of a user's file name as is safe on any file system. Its end is kept, for the suffix."""
    name = re.sub(r"[^\w.()+ -]", "_", name).encode()[-150:].decode(errors="ignore")
    return name.strip(". ") or "file"


def receive(store: Store, owner_id: int | None, name: str, stream: IO[bytes], size: int) -> Path:
    """Copy `size` bytes to a new upload, a piece at a time, and return its path."""
    if size > MAX_FILE_BYTES:
        raise UserError(f"This file is over the limit of {MAX_FILE_BYTES / 1e9:.0f} GB. Compress it with gzip or zip.")
    require_space(store, size)
    folder = upload_folder(store, owner_id, secrets.token_hex(12))
    with whole_folder(folder) as staging, (staging / safe_name(name)).open("wb") as file:
        shutil.copyfileobj(stream, file, 2**20)
        if file.tell() != size:
            raise UserError("The upload was cut short. Try again.")
        file.flush()
    return folder / safe_name(name)


def find_upload(store: Store, owner_id: int | None, upload_id: object) -> Path | None:
    """Return the file of this owner's upload, or None if there is none."""
    if not (parts := re.fullmatch(rf"{owner_id or 0}-([0-9a-z]{{12,40}})", str(upload_id))):
        return None
    return next(upload_folder(store, owner_id, parts[1]).glob("[!.]*"), None)


def upload_path(store: Store, owner_id: int | None, upload_id: object) -> Path:
    """Return the file of this owner's upload, or refuse if it has gone."""
    if path := find_upload(store, owner_id, upload_id):
        return path
    raise UserError("An uploaded file is no longer there: files are kept for a day. Upload it again.")


def discard_upload(store: Store, owner_id: int | None, upload_id: object) -> None:
    if path := find_upload(store, owner_id, upload_id):
        shutil.rmtree(path.parent, ignore_errors=True)
