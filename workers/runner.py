"""What a worker does: claim the next task, compute it, record it. The same for every method."""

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
from analysis.result import Tables
from analysis.spec import Spec
from storage import jobs as queue
from storage.files import StoredTables, whole_folder, write_tables
from storage.results import outcome_for_lists, result_folder, save_result
from storage.schema import Job, Task
from storage.sources import Kind
from storage.space import DISK_FULL, is_disk_full, spend_reserve
from storage.store import Store
from workers.broker import wake
from workers.inputs import load_inputs, source_records
from workers.jobs import installed_version, live_workers, reload
from workers.kinds import find_kind

MOST_PLANS = 3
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

    def work(self) -> None:
        """Take tasks until none is ready. Each is chosen afresh, so a new job waits for one shard at most."""
        while claimed := queue.claim(self.store, self.worker_id):
            self._perform(*claimed)
        self.drop_ended_plans()

    def drop_ended_plans(self) -> None:
        if held := set(self._plans):
            for run_id in held - queue.unfinished_ids(self.store):
                self._plans.pop(run_id, None)

    def _perform(self, job: Job, task: Task) -> None:
        start = time.monotonic()
        try:
            outcome = self._compute(job, task)
            opened = queue.complete(self.store, task, time.monotonic() - start, outcome)
        except _Unwanted:
            queue.rest(self.store, self.worker_id)
        except Exception as error:
            self._fail(job, task, error)
        else:
            log.debug("%s %s: shard %d.%d done", job.kind, job.id, task.stage, task.number)
            if opened > 1:
                wake(self.store, min(opened, live_workers(self.store)) - 1)
            if outcome and job.kind == "run" and reload(self.store, job).status != "done":
                shutil.rmtree(result_folder(self.store, job.id), ignore_errors=True)

    def _fail(self, job: Job, task: Task, error: Exception) -> None:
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
                log.error("%s %s: shard %d.%d crashed", job.kind, job.id, task.stage, task.number, exc_info=error)
        queue.stop(self.store, job.id, reason)
        queue.rest(self.store, self.worker_id)

    def _compute(self, job: Job, task: Task) -> dict[str, Any]:
        if job.version != installed_version():
            raise UserError(
                f"This was started by Markerlab {job.version}, but a worker runs {installed_version()}. "
                "Use one version on every machine, then start it again."
            )
        if job.kind != "run":
            return find_kind(job.kind)(self.store, job, partial(self._report, task)) or {}
        prepared = self._prepared(job)
        outputs = partial(self._outputs, job)
        if task.stage == len(job.stages) - 1:
            result = prepared.method.finish(prepared.plan, outputs)
            save_result(self.store, job.id, prepared.spec, result, prepared.checksums)
            return outcome_for_lists(result)
        target = self._output_folder(job, task.stage, task.number)
        if not target.exists():  # its last worker may have died between writing and reporting
            start = time.monotonic()
            tables = prepared.method.shard(prepared.plan, Shard(task.stage, task.number, prepared.spec.seed, outputs))
            with whole_folder(target, survives_power_cut=time.monotonic() - start > WORTH_SYNCING) as folder:
                write_tables(folder, tables, compact=False)
        return {}

    def _prepared(self, job: Job) -> _Prepared:
        prepared = self._plans.pop(job.id, None)
        if prepared is None:
            for stale in list(self._plans)[: 1 - MOST_PLANS]:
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
            folder = self._output_folder(job, stage, number)
            if not folder.is_dir() or any(not file.stat().st_size for file in folder.iterdir()):
                raise UserError("Part of this run's work was lost, as can happen in a power cut. Start it again.")
            yield StoredTables(folder)

    def _output_folder(self, job: Job, stage: int, number: int) -> Path:
        return queue.shard_folder(self.store, job.id) / f"{stage}-{number}"

    def _report(self, task: Task, label: str, fraction: float) -> None:
        if not queue.note_progress(self.store, task, label, fraction):
            raise _Unwanted
