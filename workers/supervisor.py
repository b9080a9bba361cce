"""The process that keeps one machine's workers going. It ends when its standard input is closed.

It beats for them, because a worker inside a kernel cannot. It replaces the dead, kills those who work on a
cancelled job, and repeats lost messages. Celery's own pools do none of this on the filesystem broker.
"""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from joblib import cpu_count

from analysis.errors import UserError
from storage import jobs as queue
from storage.schema import new_id
from storage.settings import Settings
from storage.space import DISK_FULL, free_bytes, is_disk_full, keep_reserve, spend_reserve
from storage.store import Store
from workers.broker import send
from workers.environment import start_logging
from workers.housekeeping import tidy

MOST_BY_DEFAULT = 16  # each worker holds a run's matrices
TICK = 0.5
BEAT_EVERY = 2.0
TIDY_EVERY = 600.0
DEAF_AFTER = 30.0
GRACE = 1.0  # for a cancelled shard to end by itself, which keeps its worker's loaded kernels

log = logging.getLogger("markerlab")


class Supervisor:
    def __init__(self, store: Store) -> None:
        self.store = store
        count = store.settings.workers or min(cpu_count(), MOST_BY_DEFAULT)
        self.ids = [f"{socket.gethostname()}/{new_id()}" for _ in range(count)]
        self.processes: dict[str, BaseProcess] = {}
        self.stopping = False
        self._due: dict[str, float] = {}
        self._stuck_since: dict[tuple[str, str | None], float] = {}
        self._broken_until: dict[str, float] = {}
        self._trouble = ""

    def run(self, standby_for: str | None) -> None:
        """On standby for a method, start only once no other worker is alive."""
        try:
            while standby_for and not queue.beat(self.store, self.ids, only_if_alone=True):
                if self._told_to_stop(TICK):
                    return
            for _ in _preload(standby_for):
                if self._told_to_stop(0):
                    return
                with suppress(Exception):  # the first tick reports it
                    self._beat(self.ids)
            log.info("Starting %d workers", len(self.ids))
            self._guarded_tick()
            while not self._told_to_stop(TICK):
                self._guarded_tick()
        finally:
            for process in self.processes.values():
                process.kill()
            for process in self.processes.values():
                process.join()
            with suppress(Exception):  # then their silence tells the others
                for worker_id in self.ids:
                    queue.release(self.store, worker_id, died=False)

    def _told_to_stop(self, timeout: float) -> bool:
        return bool(wait([sys.stdin.fileno()], timeout)) or self.stopping

    def _guarded_tick(self) -> None:
        """An unreachable database or broker is waited out, and logged once."""
        try:
            self._tick()
            self._trouble = ""
        except Exception as error:
            if str(error) != self._trouble:
                self._trouble = str(error)
                log.warning("The workers are held up, and will keep trying: %s", error)
            with suppress(Exception):
                # SQLite may call it an I/O error.
                if is_disk_full(error) or not free_bytes(self.store):
                    spend_reserve(self.store)
                    for job_id in queue.unfinished_ids(self.store):
                        queue.stop(self.store, job_id, DISK_FULL)

    def _tick(self) -> None:
        busy = {w.id: w.job_id for w in queue.all_workers(self.store) if w.job_id and w.id in self.processes}
        work_waits = queue.any_ready(self.store)
        self._kill_stuck(busy, work_waits)
        self._replace_dead()
        try:
            send(self.store, len(self.ids) - len(busy) if work_waits else 0)
        except Exception:
            self._beat(list(busy))  # an idle worker that no message can reach is as good as dead
            raise
        self._beat([each for each in self.ids if self._broken_until.get(each, 0.0) < time.monotonic()])
        keep_reserve(self.store)
        if self._is_due("tidy", TIDY_EVERY):
            tidy(self.store)

    def _beat(self, worker_ids: Sequence[str]) -> None:
        if self._is_due("beat", BEAT_EVERY):
            queue.beat(self.store, worker_ids)
            queue.release_silent(self.store)

    def _kill_stuck(self, busy: dict[str, str], work_waits: bool) -> None:
        """A worker is stuck if it keeps on at a job that has ended, or keeps idle while work waits."""
        wanted = queue.unfinished_ids(self.store) if busy else set()
        now, before = time.monotonic(), self._stuck_since
        states = [(worker_id, busy.get(worker_id)) for worker_id in self.processes]
        stuck = [(worker_id, job) for worker_id, job in states if (job not in wanted if job else work_waits)]
        self._stuck_since = {state: before.get(state, now) for state in stuck}
        for (worker_id, job_id), since in list(self._stuck_since.items()):
            if now - since >= (GRACE if job_id else DEAF_AFTER):
                reason = f"job {job_id} has ended" if job_id else "it takes no work"
                log.info("Replacing worker %s: %s", worker_id, reason)
                del self._stuck_since[worker_id, job_id]
                self.processes[worker_id].kill()
                self._bury(worker_id, died=False)

    def _replace_dead(self) -> None:
        for worker_id in self.ids:
            if worker_id in self.processes and not self.processes[worker_id].is_alive():
                if self.processes[worker_id].exitcode in (0, 1):  # not killed: one that keeps failing is not alive
                    self._broken_until[worker_id] = time.monotonic() + 5
                self._bury(worker_id, died=True)
            if worker_id not in self.processes and self._is_due(worker_id, 1.0):
                self._start(worker_id)

    def _bury(self, worker_id: str, *, died: bool) -> None:
        self.processes[worker_id].join()
        queue.release(self.store, worker_id, died=died)
        self.processes.pop(worker_id).close()
        self._due["beat"] = self._due["tidy"] = 0.0

    def _start(self, worker_id: str) -> None:
        from workers.process import main

        self.store.engine.dispose()  # an open connection must not cross a fork
        # A fork starts at once, with the libraries loaded. It is not safe on macOS.
        start = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn").Process  # type: ignore[attr-defined]
        process = start(target=main, args=(worker_id, self.store.settings.model_dump_json()))
        process.start()
        self.processes[worker_id] = process

    def _is_due(self, chore: str, every: float) -> bool:
        due = time.monotonic() >= self._due.get(chore, 0.0)
        if due:
            self._due[chore] = time.monotonic() + every
        return due


def _preload(only_method: str | None) -> Iterator[None]:
    """Import once what every worker needs, pausing between the steps."""
    modules = ("pandas", "pyarrow.parquet", "workers.process", "celery.worker.consumer")
    gc.disable()
    for module in modules:
        yield
        import_module(module)
    from analysis.registry import EVIDENCE, MODELS, find_method

    for method in [only_method] if only_method else MODELS + EVIDENCE:
        yield
        with suppress(Exception):  # the run that needs it reports it
            find_method(method)
    gc.freeze()  # or each worker's collector would copy the memory that they share
    gc.enable()


def main() -> None:
    settings = Settings()
    start_logging(settings.log_level)
    try:
        supervisor = Supervisor(Store(settings))
    except UserError as error:
        log.info("The workers cannot start: %s", error)  # a waiting command says it itself
        sys.exit(1)
    signal.signal(signal.SIGTERM, lambda *_: setattr(supervisor, "stopping", True))
    supervisor.run(next(iter(sys.argv[1:]), None))
    os._exit(0)  # unloading the libraries would keep a command waiting


if __name__ == "__main__":
    main()
