"""What pages and commands do with a job of any kind: submit it, watch it, cancel it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from sqlalchemy import func, select

from storage import jobs as queue
from storage.access import Viewer, owned
from storage.jobs import installed_version, live_workers, reload
from storage.schema import Batch, Job, Task
from storage.space import keep_reserve, require_space
from storage.store import Store

ENDINGS = {"done": "Finished", "failed": "Failed", "cancelled": "Cancelled"}


@dataclass(frozen=True)
class Progress:
    label: str
    fraction: float
    seconds_left: float | None  # None: not known
    workers_alive: bool


def submit_job(
    store: Store,
    viewer: Viewer,
    kind: str,
    name: str,
    spec: Mapping[str, Any],
    *,
    label: str = "Working",
    seconds: float = 0.0,
) -> Job:
    """Queue a job of one of `workers.kinds.KINDS`, and return it. `label` and `seconds` are for its progress bar."""
    stages = [{"label": label, "shards": 1, "seconds": seconds}]
    return submit(store, Job(kind=kind, name=name, owner_id=viewer.user_id, spec=dict(spec), stages=stages))


def submit(store: Store, job: Job) -> Job:
    """Queue the job, and return it as stored."""
    submit_together(store, [job])
    return reload(store, job)


def submit_together(store: Store, jobs: Sequence[Job], batch: Batch | None = None) -> None:
    """Queue all the jobs or none, with the record of their `batch`. A full disk refuses them."""
    from workers.broker import dispatch  # the first page does not wait for Celery

    keep_reserve(store)
    require_space(store)
    for job in jobs:
        job.version = installed_version()
    queue.enqueue(store, *jobs, batch=batch)
    dispatch(store)


def cancel(store: Store, viewer: Viewer, job_id: object) -> None:
    """Cancel one of the viewer's jobs. One that has ended stays as it is."""
    queue.stop(store, owned(store, viewer, Job, job_id).id)


def expected_seconds(stages: Sequence[Mapping[str, Any]], workers: float) -> float:
    """Return how long the stages should take on this many workers."""
    return sum(stage["seconds"] / max(min(stage["shards"], workers), 1) for stage in stages)


def progress(store: Store, job: Job) -> Progress:
    """Return what the job is doing now, how far it has come and how long it may still take."""
    workers = live_workers(store)
    job = reload(store, job)
    if job.status in ENDINGS:
        return Progress(ENDINGS[job.status], float(job.status == "done"), 0.0, workers > 0)
    if job.status == "queued":
        return Progress("Waiting for a worker", 0.0, None, workers > 0)
    columns = select(Task.status, Task.started, Task.seconds, Task.label, Task.fraction)
    others = select(func.count()).where(Task.status == "running", Task.job_id != job.id)
    with store.session() as session:
        tasks = session.execute(columns.filter_by(job_id=job.id, stage=job.stage)).all()
        free = max(workers - (session.scalar(others) or 0), 1)
    stage = job.stages[job.stage]
    if len(job.stages) == 1 and tasks:
        return _reported(tasks[0], stage["label"], workers > 0)
    # With no tasks, the stage or the whole job ended between the two reads.
    left = _seconds_left_in_stage(tasks, stage, free) if tasks else 0.0
    left += expected_seconds(job.stages[job.stage + 1 :], free)
    planned = sum(stage["seconds"] for stage in job.stages)
    if planned and len(job.stages) > 1:
        fraction = 1 - job.work_left / planned
    else:
        fraction = (job.stage + (not tasks)) / len(job.stages)
    return Progress(stage["label"], min(max(fraction, 0.0), 0.99), left if workers else None, workers > 0)


def joint_progress(store: Store, jobs: Sequence[Job]) -> Progress:
    """Return the progress of freshly read runs as one, by their planned work. The time left follows their pace."""
    workers, planned = live_workers(store), sum(stage["seconds"] for job in jobs for stage in job.stages)
    waiting = [job for job in jobs if job.status in queue.UNFINISHED]
    work_left = sum(job.work_left for job in waiting)
    fraction, left = 1 - work_left / planned, work_left / max(workers, 1)
    if fraction > 0.2 and (started := [job.started for job in jobs if job.started]):
        left = (time.time() - min(started)) * (1 / fraction - 1)
    label = f"{len(jobs) - len(waiting):,} of {len(jobs):,} runs have ended"
    return Progress(label, min(max(fraction, 0.0), 0.99), left if workers else None, workers > 0)


def _reported(task: Any, label: str, alive: bool) -> Progress:
    known = alive and task.status == "running" and task.fraction > 0.05
    left = (time.time() - task.started) * (1 / task.fraction - 1) if known else None
    return Progress(task.label or label, min(task.fraction, 0.99), left, alive)


def _seconds_left_in_stage(tasks: Sequence[Any], stage: Mapping[str, Any], workers: int) -> float:
    # The median, because the first shards also load or compile kernels.
    measured = [task.seconds for task in tasks if task.status == "done"]
    each = median(measured) if len(measured) > 2 else stage["seconds"] / stage["shards"]
    running = [max(each - (time.time() - task.started), 0.1 * each) for task in tasks if task.status == "running"]
    ready = len(tasks) - len(measured) - len(running)
    return (sum(running) + ready * each) / max(min(workers, len(running) + ready), 1)
