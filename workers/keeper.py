"""What Markerlab adds to a Celery worker: a step in its main process that renews the leases of its pool.

The pool's processes cannot do that themselves, because a compiled kernel may hold the GIL for seconds.
"""

import atexit
import gc
import logging
import os
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module
from typing import Any

from celery import bootsteps
from celery.concurrency import prefork
from celery.worker.state import active_requests

from storage import jobs as queue
from storage.housekeeping import tidy
from storage.schema import new_id
from storage.space import DISK_FULL, free_bytes, is_disk_full, keep_reserve, spend_reserve
from storage.store import Store
from storage.turns import hand_out
from workers.broker import TASK, send

TICK = 1.0
TIDY_EVERY = 600.0
MIN_TICKS_AWAKE = 4  # before it judges others: after a pause or an outage, they too need time to report
# In the environment, so that it reaches the pool's processes, whether forked or spawned.
POOL_NAME = os.environ.setdefault("MARKERLAB_POOL_NAME", f"{socket.gethostname()}/{new_id()}")

log = logging.getLogger("markerlab")


class Keeper(bootsteps.StartStopStep):
    """It runs in Celery's event loop, so a worker that has lost its broker falls silent."""

    def __init__(self, worker: Any, only_method: str | None = None, **_: object) -> None:
        if not issubclass(worker.pool_cls, prefork.TaskPool):
            sys.exit("Error: Markerlab needs Celery's prefork pool. Leave out --pool.")
        self.store: Store = worker.app.store
        self._pids: list[int] = []
        self._unwanted: set[str] = set()
        self._last_tick, self._ticks_awake, self._tidied, self._trouble = 0.0, 0, 0.0, ""
        os.register_at_fork(before=self.store.engine.dispose)  # an open connection must not cross a fork
        atexit.register(queue.leave, self.store, POOL_NAME)
        if worker.pool_start_method == "fork":
            _preload(only_method)

    def register_with_event_loop(self, worker: Any, hub: Any) -> None:
        self._guarded_tick(worker.pool)
        hub.call_repeatedly(TICK, self._guarded_tick, worker.pool)

    def _guarded_tick(self, pool: Any) -> None:
        """An unreachable database or broker is waited out, and logged once."""
        try:
            self._tick(pool)
            self._trouble = ""
        except Exception as error:
            if str(error) != self._trouble:
                self._trouble = str(error)
                log.warning("The workers are held up, and will keep trying: %s", error)
            with suppress(Exception):
                if is_disk_full(error) or not free_bytes(self.store):  # SQLite may call it an I/O error
                    spend_reserve(self.store)
                    for job_id in queue.unfinished_ids(self.store):
                        queue.stop(self.store, job_id, DISK_FULL)

    def _tick(self, pool: Any) -> None:
        now, pids = time.time(), pool.info["processes"]  # the monotonic clock stands still while a laptop sleeps
        queue.renew(self.store, POOL_NAME, pids)
        self._ticks_awake = self._ticks_awake + 1 if now - self._last_tick < queue.SILENCE / 2 else 0
        self._last_tick = now
        if self._ticks_awake >= MIN_TICKS_AWAKE:
            queue.release_silent(self.store, now)
        if not self._pids:
            log.info("Starting %d workers", len(pids))
        self._end_unwanted(pool)
        send(self.store, hand_out(self.store))
        keep_reserve(self.store)
        if pids != self._pids or now - self._tidied > TIDY_EVERY:
            self._pids, self._tidied = pids, now
            tidy(self.store)

    def _end_unwanted(self, pool: Any) -> None:
        """Kill a task whose job has ended. It first gets one tick to end by itself, which keeps its loaded kernels."""
        active = [request for request in active_requests if request.name == TASK]
        wanted = queue.unfinished_ids(self.store) if active else set()
        unwanted = [request for request in active if request.kwargs["job_id"] not in wanted]
        for request in unwanted:
            if request.id in self._unwanted:
                log.info("Replacing a worker: job %s has ended", request.kwargs["job_id"])
                request.terminate(pool, "KILL")
        self._unwanted = {request.id for request in unwanted}


def _preload(only_method: str | None) -> None:
    """Import once, before the pool forks, what each of its processes needs."""
    gc.disable()
    import_module("workers.runner")
    from analysis.registry import EVIDENCE, MODELS, find_method

    for method in [only_method] if only_method else MODELS + EVIDENCE:
        with suppress(Exception):  # the run that needs it reports it
            find_method(method)
    if not only_method:
        import_module("lifelines")  # with SciPy's statistics, half a second that a server's first run is spared
    gc.freeze()  # or each process's collector would copy the memory that they share
    gc.enable()
