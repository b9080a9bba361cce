"""Removing what interrupted work left behind. Stored datasets and results are never judged to be left over."""

import json
import shutil
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select

from storage.jobs import UNFINISHED
from storage.schema import Job
from storage.store import Store

HOUR = 3600.0
UPLOAD_LIFE = 24 * HOUR


def tidy(store: Store) -> None:
    """Delete the shards of ended jobs, half-written folders, old uploads and lost messages."""
    from storage.files import STAGING_PREFIX  # brings pandas, which a worker on standby does not need

    # Listed before the jobs are read, so that a job submitted in between keeps its files.
    shards, uploads = list(store.folder("shards").iterdir()), list(store.folder("uploads").iterdir())
    with store.session() as session:
        unfinished = {job.id: job.spec for job in session.scalars(select(Job).where(Job.status.in_(UNFINISHED)))}
        stopped = session.scalars(select(Job.id).where(Job.status.in_(["failed", "cancelled"]))).all()
    results, mentioned = store.folder("results"), json.dumps(unfinished)
    staging = [*results.glob(f"{STAGING_PREFIX}*"), *store.folder("sources").glob(f"{STAGING_PREFIX}*")]
    for path in [
        *(path for path in shards if path.name not in unfinished),
        *(results / job_id for job_id in stopped),
        *(path for path in uploads if path.name not in mentioned and _untouched_for(path, UPLOAD_LIFE)),
        *(path for path in staging if _untouched_for(path, HOUR)),
        *(path for path in store.folder("messages").iterdir() if _untouched_for(path, HOUR)),
    ]:
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)


def _untouched_for(path: Path, seconds: float) -> bool:
    with suppress(FileNotFoundError):
        return all(part.stat().st_mtime < time.time() - seconds for part in [path, *path.rglob("*")])
    return False
