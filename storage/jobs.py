"""What the broker cannot keep: each job's state, its tasks' attempts, and the workers' leases.

Every change is one exclusive transaction. Tasks are handed out and handed in through `storage.turns`.
"""

import logging
import shutil
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from sqlalchemy import ColumnElement, delete, event, exists, insert, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from storage.schema import Batch, Job, Task, Worker
from storage.store import Store

UNFINISHED = ("queued", "running")
SILENCE = 10.0  # seconds that a lease lasts: a worker that is silent for longer counts as dead
MAX_DEATHS = 3
KEEPS_DYING = (
    f"The same step stopped its worker {MAX_DEATHS} times, most likely for lack of memory. "
    "Try fewer genes or samples, or fewer workers on this machine (MARKERLAB_WORKERS)."
)

log = logging.getLogger("markerlab")


def shard_folder(store: Store, job_id: str) -> Path:
    return store.folder("shards") / job_id


def enqueue(store: Store, *jobs: Job, batch: Batch | None = None) -> None:
    """Queue all the `jobs`, with the record of their `batch`, or nothing."""
    with store.exclusive() as session:
        session.execute(update(Job).where(Job.status.in_(UNFINISHED)).values(served=0.0))
        session.add_all([*jobs, batch] if batch else jobs)
        session.flush()
        for job in jobs:
            job.stage, job.work_left = 0, sum(stage["seconds"] for stage in job.stages)
            open_stage(session, job)
            _log(session, logging.INFO, job, "queued")


def stop(store: Store, job_id: str, error: str | None = None) -> None:
    """Fail an unfinished job with a reason, or cancel it."""
    with store.exclusive() as session:
        job = session.get(Job, job_id)
        if job and job.status in UNFINISHED:
            end(session, job, "failed" if error else "cancelled", error)
    shutil.rmtree(shard_folder(store, job_id), ignore_errors=True)


def renew(store: Store, pool_name: str, pids: Collection[int], *, only_if_alone: bool = False) -> bool:
    """Renew the leases of a pool's processes, and release those that it has lost. Return whether that was done."""
    worker_ids = [f"{pool_name}/{pid}" for pid in pids]
    with store.exclusive() as session:
        if only_if_alone and session.scalar(select(exists().where(Worker.seen >= time.time() - SILENCE))):
            return False
        _release(session, Worker.id.startswith(f"{pool_name}/") & Worker.id.not_in(worker_ids), died=True)
        session.execute(delete(Worker).where(Worker.id.in_(worker_ids)))
        session.add_all(Worker(id=worker_id, seen=time.time()) for worker_id in worker_ids)
    return True


def release_silent(store: Store, now: float) -> None:
    """Put back the tasks of the workers whose leases had ended by `now`."""
    with store.exclusive() as session:
        _release(session, Worker.seen < now - SILENCE, died=True)


def leave(store: Store, pool_name: str) -> None:
    """An orderly stop, which counts against no task. If the database is down, the pool's silence tells the others."""
    with suppress(DBAPIError), store.exclusive() as session:
        _release(session, Worker.id.startswith(f"{pool_name}/"), died=False)
        session.execute(update(Task).filter_by(status="sent").values(status="ready"))  # it may have taken some along


def workers_alive(store: Store) -> list[Worker]:
    """Return the workers whose leases still hold."""
    with store.session() as session:
        return list(session.scalars(select(Worker).where(Worker.seen >= time.time() - SILENCE)))


def unfinished_ids(store: Store) -> set[str]:
    with store.session() as session:
        return set(session.scalars(select(Job.id).where(Job.status.in_(UNFINISHED))))


def open_stage(session: Session, job: Job) -> None:
    """Replace the job's tasks by those of its current stage, passing over any stage without shards."""
    while not (count := job.stages[job.stage]["shards"]):
        job.stage += 1
    session.execute(delete(Task).filter_by(job_id=job.id))
    session.execute(insert(Task), [{"job_id": job.id, "stage": job.stage, "number": n} for n in range(count)])


def _release(session: Session, which: ColumnElement[bool], *, died: bool) -> None:
    """Forget some workers, and put back the tasks that they held."""
    for worker_id in session.scalars(delete(Worker).where(which).returning(Worker.id)).all():
        for task in session.scalars(select(Task).filter_by(worker_id=worker_id, status="running")).all():
            job = session.get_one(Job, task.job_id)
            task.status, task.worker_id, task.deaths = "ready", None, task.deaths + died
            if died:
                _log(session, logging.WARNING, job, f"worker {worker_id} died in shard {task.stage}.{task.number}")
            if task.deaths >= MAX_DEATHS:
                end(session, job, "failed", KEEPS_DYING)


def end(session: Session, job: Job, status: str, error: str | None = None) -> None:
    """Give the job its final status, and delete its tasks."""
    job.status, job.finished = status, time.time()
    job.error = error and error.replace("\0", "")  # PostgreSQL stores no NUL, and a message may quote a file
    session.execute(delete(Task).filter_by(job_id=job.id))
    _log(session, logging.INFO, job, status)


def _log(session: Session, level: int, job: Job, news: str) -> None:
    """Only once it is true: on a full disk the commit may fail."""
    line = f"{job.kind} {job.id}: {news}"
    event.listen(session, "after_commit", lambda _: log.log(level, "%s", line))


@cache
def installed_version() -> str:
    return metadata.version("markerlab")


def live_workers(store: Store) -> int:
    """Return the number of workers whose leases still hold."""
    return len(workers_alive(store))


def reload_all(store: Store, jobs: Sequence[Job]) -> list[Job]:
    """Return those that still exist, in the order of their launch."""
    with store.session() as session:
        return list(session.scalars(select(Job).where(Job.id.in_([job.id for job in jobs])).order_by(Job.created)))


def reload(store: Store, job: Job) -> Job:
    """Return the job as it is stored now, or as given if it was deleted."""
    with store.session() as session:
        return session.get(Job, job.id) or job
