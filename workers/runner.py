"""What a task does: take its shard, compute it, record it. The same for every method."""

import logging
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, get_args

from sqlalchemy.exc import DBAPIError

from analysis.errors import UserError
from analysis.method import Method, Shard
from analysis.registry import find_method
from analysis.spec import Spec
from analysis.tables import Tables
from storage import jobs as queue
from storage.inputs import load_inputs, source_records
from storage.jobs import installed_version, reload
from storage.results import outcome_for_lists, result_folder, save_result
from storage.schema import Job
from storage.shards import ShardTables, write_shard
from storage.sources import Kind
from storage.space import DISK_FULL, is_disk_full, spend_reserve
from storage.store import Store
from storage.turns import TaskKey, finish_task, note_progress, start_task
from workers.kinds import find_kind

MAX_PLANS = 3
WORTH_SYNCING = 0.5  # seconds: waiting for the disk would noticeably slow a shorter shard
CRASHED = "Markerlab met an error of its own, not a mistake of yours. The workers' log has the details under {id}."
NO_MEMORY = "There was not enough memory. Try fewer genes or samples, or fewer workers (MARKERLAB_WORKERS)."

log = logging.getLogger("markerlab")


class _Unwanted(BaseException):
    """Ends a cancelled job's function. Not an Exception, so that the function does not catch it."""


@dataclass(frozen=True)
class _Prepared:
    method: Method[Any, Any]
    spec: Spec
    plan: Any
    checksums: dict[str, str]


class Runner:
    def __init__(self, store: Store, worker_id: str) -> None:
        self.store, self.worker_id = store, worker_id
        self._plans: dict[str, _Prepared] = {}  # by run, the least recently used first

    def perform(self, key: TaskKey) -> None:
        """Compute one task and record how it ended. One that came twice, or whose job has ended, does nothing."""
        job, start = start_task(self.store, key, self.worker_id), time.monotonic()
        if job is None:
            return
        try:
            outcome = self._compute(job, key)
            ended_job = finish_task(self.store, key, time.monotonic() - start, outcome)
        except _Unwanted:
            return
        except Exception as error:
            self._fail(job, key, error)
            return
        log.debug("%s %s: shard %d.%d done", job.kind, job.id, key.stage, key.number)
        if ended_job:
            self._plans.pop(job.id, None)
        elif outcome and job.kind == "run" and reload(self.store, job).status != "done":
            shutil.rmtree(result_folder(self.store, job.id), ignore_errors=True)

    def drop_ended_plans(self) -> None:
        """Free the memory of the plans whose runs have ended."""
        if held := set(self._plans):
            for run_id in held - queue.unfinished_ids(self.store):
                self._plans.pop(run_id, None)

    def _fail(self, job: Job, key: TaskKey, error: Exception) -> None:
        if is_disk_full(error):
            spend_reserve(self.store)
            reason = DISK_FULL
        elif isinstance(error, DBAPIError):
            raise error  # no fault of the job's: it resumes when the database is back
        elif isinstance(error, UserError):
            reason = str(error)
        else:
            reason = NO_MEMORY if isinstance(error, MemoryError) else CRASHED.format(id=job.id)
            # A job that has ended takes its shards away from under those who still work on it.
            if job.id in queue.unfinished_ids(self.store):
                log.error("%s %s: shard %d.%d crashed", job.kind, job.id, key.stage, key.number, exc_info=error)
        queue.stop(self.store, job.id, reason)

    def _compute(self, job: Job, key: TaskKey) -> dict[str, Any]:
        if job.version != installed_version():
            raise UserError(
                f"This was started by Markerlab {job.version}, but a worker runs {installed_version()}. "
                "Use one version on every machine, then start it again."
            )
        if job.kind != "run":
            return find_kind(job.kind)(self.store, job, partial(self._report, key)) or {}
        prepared = self._prepared(job)
        outputs = partial(self._outputs, job)
        if key.stage == len(job.stages) - 1:
            result = prepared.method.finish(prepared.plan, outputs)
            save_result(self.store, job.id, prepared.spec, result, prepared.checksums)
            return outcome_for_lists(result)
        target = self._output_file(job, key.stage, key.number)
        if not target.exists():  # its last worker may have died between writing and reporting
            start = time.monotonic()
            tables = prepared.method.shard(prepared.plan, Shard(key.stage, key.number, prepared.spec.seed, outputs))
            write_shard(target, tables, survives_power_cut=time.monotonic() - start > WORTH_SYNCING)
        return {}

    def _prepared(self, job: Job) -> _Prepared:
        prepared = self._plans.pop(job.id, None)
        if prepared is None:
            for stale in list(self._plans)[: 1 - MAX_PLANS]:
                self._plans.pop(stale, None)
            method, spec = find_method(job.method), Spec.model_validate(job.spec)
            options = method.options.model_validate(spec.options)
            plan = method.prepare(load_inputs(self.store, spec, job.sources), options)
            read = [pair for kind in get_args(Kind) for pair in source_records(self.store, job.sources, kind).items()]
            prepared = _Prepared(method, spec, plan, {name: record.checksum for name, record in read})
        self._plans[job.id] = prepared
        return prepared

    def _outputs(self, job: Job, stage: int) -> Iterator[Tables]:
        for number in range(job.stages[stage]["shards"]):
            yield ShardTables(self._output_file(job, stage, number))

    def _output_file(self, job: Job, stage: int, number: int) -> Path:
        return queue.shard_folder(self.store, job.id) / f"{stage}-{number}.zip"

    def _report(self, key: TaskKey, label: str, fraction: float) -> None:
        if not note_progress(self.store, key, label, fraction):
            raise _Unwanted
