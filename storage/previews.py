"""An import that has been read but not saved: its job, its uploads, and the dataset ready to be moved into place."""

import shutil
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sqlalchemy import delete, select

from analysis.errors import UserError
from storage import jobs as queue
from storage.access import NotFoundError, Viewer, clean_name, owned
from storage.cache import forget
from storage.schema import Job, Source
from storage.sources import add_source
from storage.store import Store
from storage.uploads import discard_download, discard_upload

IMPORT_KINDS = ("import", "download", "single_file")
LISTED_FOR = 24 * 3600  # seconds; after that their files are cleared away

# Role -> upload ids.
Uploads = dict[str, list[str]]


def own_import(store: Store, viewer: Viewer, job_id: object) -> Job:
    """Return one of the viewer's import jobs, or raise NotFoundError."""
    job = owned(store, viewer, Job, job_id)
    if job.kind not in IMPORT_KINDS:
        raise NotFoundError
    return job


def unsaved_imports(store: Store, viewer: Viewer) -> list[Job]:
    """Return the viewer's imports of the last day that were not saved, newest first."""
    recent = select(Job).where(Job.kind.in_(IMPORT_KINDS), Job.created > time.time() - LISTED_FOR)
    with store.session() as session:
        jobs = session.scalars(recent.filter_by(owner_id=viewer.user_id).order_by(Job.created.desc()))
        return [job for job in jobs if "added" not in job.outcome]


def uploads_of(job: Job) -> Uploads:
    """Return the files of an import: those that were uploaded, or those that its download brought."""
    return job.outcome.get("files") or job.spec.get("files", {})


def download_token(job: Job) -> str:
    """Return the name of a download's folders. A new try keeps the last one's, and so finds its files."""
    return job.spec.get("token", job.id)


def keep_draft(store: Store, job: Job, name: str = "", **changes: Any) -> Job:
    """Store a typed `name`, and `changes` to the spec for the next reading. Return the changed job."""
    with store.exclusive() as session:
        if not (record := session.get(Job, job.id)):
            raise NotFoundError
        record.name = clean_name(name) if name else record.name
        record.spec = record.spec | {"draft": record.spec.get("draft", {}) | changes}
    return record


def preview_folder(store: Store, job: Job) -> Path:
    return store.folder("uploads") / job.id


def save_preview(store: Store, job: Job, name: str) -> Source:
    """Move a preview into place as the dataset `name`, and return its record.

    The dataset takes the job's id, so a second click stores nothing twice.
    """
    gone = UserError("This preview is no longer there. Read the files again.")
    if job.status != "done" or "counts" not in job.outcome:
        raise gone

    def move_in(staging: Path) -> None:
        staging.rmdir()
        try:
            preview_folder(store, job).rename(staging)
        except FileNotFoundError:
            raise gone from None

    counts = job.outcome["counts"]
    record = add_source(
        store,
        move_in,
        kind="dataset",
        name=name,
        owner_id=job.owner_id,
        counts=counts,
        source_id=job.id,
        undo=lambda folder: folder.rename(preview_folder(store, job)),
    )
    discard_import(store, job)
    return record


def forget_import(store: Store, job: Job) -> None:
    """Remove the job and its preview, and leave its uploads."""
    queue.stop(store, job.id)
    with store.session() as session:
        session.execute(delete(Job).where(Job.id == job.id))
    shutil.rmtree(preview_folder(store, job), ignore_errors=True)
    forget(store, job.id)


def discard_import(store: Store, job: Job, keep: Collection[str] = ()) -> None:
    """Remove the job and its files, but for the uploads to `keep`."""
    forget_import(store, job)
    discard_download(store, job.owner_id, download_token(job), keep)
    for upload_id in {upload_id for ids in uploads_of(job).values() for upload_id in ids}.difference(keep):
        discard_upload(store, job.owner_id, upload_id)
