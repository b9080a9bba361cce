"""A worker's turn at the queue: it hands in one task and takes the next, in one transaction.

Every shard pays for a turn, so the statements are few and are built once.
"""

import shutil
import time
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Integer, String, bindparam, case, exists, func, select, tuple_, update
from sqlalchemy.orm import Session

from storage.jobs import UNFINISHED, end, open_stage, shard_folder
from storage.schema import Base, Job, Worker
from storage.store import Store


@dataclass(frozen=True)
class Claim:
    job: Job  # as it was when the worker began on it
    stage: int
    number: int

    @property
    def key(self) -> dict[str, Any]:
        return {"job": self.job.id, "in_stage": self.stage, "task": self.number}


@dataclass(frozen=True)
class Done:
    claim: Claim
    seconds: float
    outcome: dict[str, Any]  # the last task's becomes the job's


@dataclass(frozen=True)
class Turn:
    claim: Claim | None
    opened: int  # new tasks, if the one handed in ended a stage
    ended_job: bool


_jobs, _tasks, _workers = (Base.metadata.tables[name] for name in ("jobs", "tasks", "workers"))
_job, _task, _other_job, _other_task = _jobs.c, _tasks.c, _jobs.alias().c, _tasks.alias().c
_JOB, _TASK = bindparam("job", type_=String), bindparam("task", type_=Integer)

_change = update(_tasks).where(_task.job_id == _JOB, _task.stage == bindparam("in_stage"), _task.number == _TASK)
_others_left = exists().where(
    _other_task.job_id == _JOB, _other_task.number != _TASK, _other_task.status.in_(["ready", "running"])
)
_REPORT = _change.values(label=bindparam("doing"), fraction=bindparam("part"))
_FINISH = _change.where(_task.status != "done").values(status="done", seconds=bindparam("took")).returning(_others_left)
_OCCUPY = update(_workers).where(_workers.c.id == bindparam("worker")).values(job_id=_JOB)

_owner = select(_other_job.owner_id).where(_other_job.id == _JOB).scalar_subquery()
_CHARGE = (
    update(_jobs)
    .where(_job.status.in_(UNFINISHED), _job.owner_id.is_not_distinct_from(_owner))
    .values(
        served=_job.served + bindparam("took"),
        work_left=case((_job.id == _JOB, _job.work_left - bindparam("planned")), else_=_job.work_left),
    )
)

_ready = (_other_task.job_id == _job.id, _other_task.stage == _job.stage, _other_task.status == "ready")
_first_ready = select(func.min(_other_task.number)).where(*_ready).scalar_subquery()
_running = _tasks.alias().c
_workers_of_owner = select(func.count()).where(
    _running.status == "running",
    _running.job_id == _other_job.id,
    _other_job.owner_id.is_not_distinct_from(_job.owner_id),
)
# Of the person with the fewest workers, then the least served; of their job nearest its end.
_next = (
    select(_job.id, _job.stage, _first_ready)
    .where(_job.status.in_(UNFINISHED), _first_ready.is_not(None))
    .order_by(_workers_of_owner.scalar_subquery(), _job.served, _job.work_left, _job.created)
    .limit(1)
)
_key = (_task.job_id, _task.stage, _task.number)
_START = (
    update(_tasks)
    .where(tuple_(*_key) == _next.scalar_subquery())
    .values(status="running", worker_id=bindparam("worker"), started=bindparam("now"))
    .returning(*_key)
)


def take_turn(store: Store, worker_id: str, done: Done | None = None) -> Turn:
    """Only the first of two workers to finish a task is counted."""
    opened, ended_job = 0, False
    with store.exclusive() as session:
        if done and _ends_stage(session, done):
            job = session.merge(done.claim.job, load=False)
            if ended_job := done.claim.stage + 1 == len(job.stages):
                job.outcome = done.outcome
                end(session, job, "done")
            else:
                job.stage = done.claim.stage + 1
                opened = open_stage(session, job)
            session.flush()
        claim = _claim(session, worker_id, done.claim.job if done else None)
    if done and ended_job:
        shutil.rmtree(shard_folder(store, done.claim.job.id), ignore_errors=True)
    return Turn(claim, opened, ended_job)


def note_progress(store: Store, claim: Claim, label: str, fraction: float) -> bool:
    """Return whether the task is still wanted."""
    with store.exclusive() as session:
        news = {"doing": label, "part": min(max(float(fraction), 0.0), 1.0)}
        return bool(session.connection().execute(_REPORT, claim.key | news).rowcount)


def _ends_stage(session: Session, done: Done) -> bool:
    execute, claim = session.connection().execute, done.claim
    others_left = execute(_FINISH, claim.key | {"took": done.seconds}).scalar()
    if others_left is None:  # another worker was first, or the job has ended
        return False
    stage = claim.job.stages[claim.stage]
    execute(_CHARGE, {"job": claim.job.id, "took": done.seconds, "planned": stage["seconds"] / stage["shards"]})
    return not others_left


def _claim(session: Session, worker_id: str, last_job: Job | None) -> Claim | None:
    execute, now = session.connection().execute, time.time()
    found = execute(_START, {"worker": worker_id, "now": now}).first()
    if found is None:
        execute(_OCCUPY, {"worker": worker_id, "job": None})
        return None
    job_id, stage, number = found
    if last_job and last_job.id == job_id:
        job = last_job
    else:
        job = session.get_one(Job, job_id)
        job.status, job.started = "running", job.started or now
    if not execute(_OCCUPY, {"worker": worker_id, "job": job_id, "seen": now}).rowcount:
        session.add(Worker(id=worker_id, seen=now, job_id=job_id))
    return Claim(job, stage, number)
