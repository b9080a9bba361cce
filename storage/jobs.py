"""The queue. It lives in the database, so a lost or repeated message loses or repeats no work.

Every change is one exclusive transaction, and only the first of two workers to finish a task is counted.
"""

import logging
import shutil
import time
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sqlalchemy import delete, event, exists, insert, select, update
from sqlalchemy.orm import Session

from storage.schema import Job, Task, Worker
from storage.store import Store

UNFINISHED = ("queued", "running")
SILENCE = 10.0  # seconds without a heartbeat, after which a worker counts as dead
MAX_DEATHS = 3
KEEPS_DYING = (
    f"The same step stopped its worker {MAX_DEATHS} times, most likely for lack of memory. "
    "Try fewer genes or samples, or fewer workers on this machine (MARKERLAB_WORKERS)."
)

log = logging.getLogger("markerlab")


def shard_folder(store: Store, job_id: str) -> Path:
    return store.folder("shards") / job_id


def enqueue(store: Store, job: Job) -> None:
    job.stage, job.work_left = 0, sum(stage["seconds"] for stage in job.stages)
    with store.exclusive() as session:
        session.execute(update(Job).where(Job.status.in_(UNFINISHED)).values(served=0.0))
        session.add(job)
        session.flush()
        _open_stage(session, job)
        _log(session, logging.INFO, job, "queued")


def claim(store: Store, worker_id: str) -> tuple[Job, Task] | None:
    """The next task: of the person with the fewest workers, then the least served; of their job nearest its end."""
    now = time.time()
    with store.exclusive() as session:
        ready = exists().where(Task.job_id == Job.id, Task.status == "ready")
        waiting = select(Job.id, Job.owner_id).where(Job.status.in_(UNFINISHED), ready)
        in_turn = session.execute(waiting.order_by(Job.served, Job.work_left, Job.created)).all()
        if not in_turn:
            return None
        workers_of = Counter(session.scalars(select(Job.owner_id).join(Task).where(Task.status == "running")))
        job = session.get_one(Job, min(in_turn, key=lambda row: workers_of[row.owner_id]).id)
        first = select(Task).filter_by(job_id=job.id, status="ready").order_by(Task.number).limit(1)
        task = session.scalars(first).one()
        task.status, task.worker_id, task.started = "running", worker_id, now
        job.status, job.started = "running", job.started or now
        session.merge(Worker(id=worker_id, seen=now, job_id=job.id))
    return job, task


def complete(store: Store, claimed: Task, seconds: float, outcome: dict[str, Any]) -> int:
    """Record a finished task, and return how many new ones that opened. The last task's `outcome` is the job's."""
    with store.exclusive() as session:
        session.execute(update(Worker).filter_by(id=claimed.worker_id).values(job_id=None))
        task = session.get(Task, (claimed.job_id, claimed.stage, claimed.number))
        if task is None or task.status == "done":
            return 0
        task.status, task.seconds = "done", seconds
        job = session.get_one(Job, task.job_id)
        job.work_left -= job.stages[job.stage]["seconds"] / job.stages[job.stage]["shards"]
        same_owner = update(Job).filter_by(owner_id=job.owner_id).where(Job.status.in_(UNFINISHED))
        session.execute(same_owner.values(served=Job.served + seconds))
        if session.scalar(select(exists().where(Task.job_id == job.id, Task.status != "done"))):
            return 0
        if job.stage + 1 < len(job.stages):
            job.stage += 1
            return _open_stage(session, job)
        job.outcome = outcome
        _end(session, job, "done")
    shutil.rmtree(shard_folder(store, job.id), ignore_errors=True)
    return 0


def stop(store: Store, job_id: str, error: str | None = None) -> None:
    """Fail an unfinished job with a reason, or cancel it."""
    with store.exclusive() as session:
        job = session.get(Job, job_id)
        if job and job.status in UNFINISHED:
            _end(session, job, "failed" if error else "cancelled", error)
    shutil.rmtree(shard_folder(store, job_id), ignore_errors=True)


def release(store: Store, worker_id: str, *, died: bool) -> None:
    """Put back what a worker held, and forget the worker. Only a death counts against the task."""
    with store.exclusive() as session:
        _release(session, worker_id, died)


def release_silent(store: Store) -> None:
    with store.exclusive() as session:
        for worker_id in session.scalars(select(Worker.id).where(Worker.seen < time.time() - SILENCE)).all():
            _release(session, worker_id, died=True)


def beat(store: Store, worker_ids: Collection[str], *, only_if_alone: bool = False) -> bool:
    """Return whether the workers now count as alive."""
    with store.exclusive() as session:
        if only_if_alone and session.scalar(select(exists().where(Worker.seen >= time.time() - SILENCE))):
            return False
        for worker_id in worker_ids:
            session.merge(Worker(id=worker_id, seen=time.time()))
    return True


def rest(store: Store, worker_id: str) -> None:
    """Mark a worker as idle."""
    with store.exclusive() as session:
        session.execute(update(Worker).filter_by(id=worker_id).values(job_id=None))


def note_progress(store: Store, task: Task, label: str, fraction: float) -> bool:
    """Return whether the task is still wanted."""
    with store.exclusive() as session:
        stored = session.get(Task, (task.job_id, task.stage, task.number))
        if stored:
            stored.label, stored.fraction = label, min(max(float(fraction), 0.0), 1.0)
    return stored is not None


def all_workers(store: Store) -> list[Worker]:
    with store.session() as session:
        return list(session.scalars(select(Worker)))


def workers_alive(store: Store) -> list[Worker]:
    return [worker for worker in all_workers(store) if worker.seen >= time.time() - SILENCE]


def unfinished_ids(store: Store) -> set[str]:
    with store.session() as session:
        return set(session.scalars(select(Job.id).where(Job.status.in_(UNFINISHED))))


def any_ready(store: Store) -> bool:
    with store.session() as session:
        return bool(session.scalar(select(exists().where(Task.status == "ready"))))


def _open_stage(session: Session, job: Job) -> int:
    while not (count := job.stages[job.stage]["shards"]):
        job.stage += 1
    session.execute(delete(Task).filter_by(job_id=job.id))
    session.execute(insert(Task), [{"job_id": job.id, "stage": job.stage, "number": n} for n in range(count)])
    return count


def _release(session: Session, worker_id: str, died: bool) -> None:
    session.execute(delete(Worker).filter_by(id=worker_id))
    for task in session.scalars(select(Task).filter_by(worker_id=worker_id, status="running")).all():
        job = session.get_one(Job, task.job_id)
        task.status, task.worker_id, task.deaths = "ready", None, task.deaths + died
        if died:
            _log(session, logging.WARNING, job, f"worker {worker_id} died in shard {task.stage}.{task.number}")
        if task.deaths >= MAX_DEATHS:
            _end(session, job, "failed", KEEPS_DYING)


def _end(session: Session, job: Job, status: str, error: str | None = None) -> None:
    job.status, job.finished = status, time.time()
    job.error = error and error.replace("\0", "")  # PostgreSQL stores no NUL, and a message may quote a file
    session.execute(delete(Task).filter_by(job_id=job.id))
    _log(session, logging.INFO, job, status)


def _log(session: Session, level: int, job: Job, news: str) -> None:
    """Only once it is true: on a full disk the commit may fail."""
    line = f"{job.kind} {job.id}: {news}"
    event.listen(session, "after_commit", lambda _: log.log(level, "%s", line))
