"""The list of what runs can read: datasets, gene sets and networks. Each has a record and a folder."""

import hashlib
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Literal

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from analysis.errors import UserError
from storage.access import Viewer, clean_name, owned, visible
from storage.cache import forget
from storage.files import whole_folder
from storage.jobs import UNFINISHED
from storage.schema import Job, Source, new_id
from storage.store import Store

Kind = Literal["dataset", "gene_sets", "network"]


def source_folder(store: Store, source_id: str) -> Path:
    return store.folder("sources") / source_id


def sources_by_name(store: Store, viewer: Viewer, kind: Kind) -> dict[str, Source]:
    """What the viewer may use, newest first. Other people's carry their owner's name, so names never clash."""
    query = select(Source).where(Source.kind == kind, visible(Source, viewer)).order_by(Source.created.desc())
    with store.session() as session:
        records = list(session.scalars(query))
    named = {record.name: record for record in records if record.owner_id == viewer.user_id}
    for record in records:
        if record.owner and record.owner_id != viewer.user_id:
            named.setdefault(f"{record.name} ({record.owner.name})", record)
    return named


def find_source(store: Store, viewer: Viewer, kind: Kind, name: str, *, field: str | None = None) -> Source:
    """Return what the viewer knows by this name, or refuse with the names that exist."""
    named = sources_by_name(store, viewer, kind)
    if name not in named:
        known = f" There are: {', '.join(list(named)[:10])}." if named else " Import one first."
        raise UserError(f"There is no {kind.replace('_', ' ')} called '{name}'.{known}", field=field)
    return named[name]


def free_name(store: Store, owner_id: int | None, kind: str, name: str) -> str:
    """The cleaned name, unless its owner already uses it."""
    with store.session() as session:
        return _free_name(session, owner_id, kind, name)


def _free_name(session: Session, owner_id: int | None, kind: str, name: str) -> str:
    name = clean_name(name)
    if session.scalar(select(Source.id).filter_by(kind=kind, owner_id=owner_id, name=name)):
        raise UserError(f"You already have one called '{name}'. Choose another name, or delete it.", field="name")
    return name


def add_source(
    store: Store,
    write: Callable[[Path], None],
    *,
    kind: Kind,
    name: str,
    owner_id: int | None,
    counts: Mapping[str, int],
    simulated: bool = False,
    source_id: str | None = None,
    undo: Callable[[Path], object] = shutil.rmtree,
) -> Source:
    """Store the files, then the record. With a `source_id` (a job's id, say), a repeat changes nothing.

    If another import takes the name in the meantime, `undo` gets the folder that was written, and this one is refused.
    """
    with store.session() as session:
        if source_id and (stored := session.get(Source, source_id)):
            return stored
    name = free_name(store, owner_id, kind, name)
    record = Source(id=source_id or new_id(), kind=kind, name=name, owner_id=owner_id, simulated=simulated)
    folder = source_folder(store, record.id)
    with whole_folder(folder) as staging:
        write(staging)
    record.counts, record.checksum = dict(counts), _checksum(folder)
    try:
        with store.exclusive() as session:
            if stored := session.get(Source, record.id):
                return stored
            _free_name(session, owner_id, kind, name)
            session.add(record)
    except UserError:
        undo(folder)
        raise
    return record


def _checksum(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("*.npy"), *folder.glob("*.parquet")]):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def rename_source(store: Store, viewer: Viewer, source_id: object, name: str) -> None:
    record = owned(store, viewer, Source, source_id)
    if clean_name(name) != record.name:
        with store.exclusive() as session:
            name = _free_name(session, record.owner_id, record.kind, name)
            session.execute(update(Source).where(Source.id == record.id).values(name=name))


def delete_source(store: Store, viewer: Viewer, source_id: object) -> None:
    """Finished runs keep all that their pages need, so only unfinished ones stand in the way."""
    record = owned(store, viewer, Source, source_id)
    with store.session() as session:
        in_use = session.scalars(select(Job.sources).where(Job.status.in_(UNFINISHED)))
        if any(record.id in sources.get(record.kind, {}).values() for sources in in_use):
            raise UserError(f"An unfinished run is reading '{record.name}'. Wait for it, or cancel it.")
        session.execute(delete(Source).where(Source.id == record.id))
    shutil.rmtree(source_folder(store, record.id), ignore_errors=True)
    forget(store, record.id)
