"""One worker process: a Celery worker that runs its tasks itself, so that killing it frees its core."""

import fcntl
import logging
import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import wait

from celery.worker import WorkController
from sqlalchemy.exc import SQLAlchemyError

from storage.settings import Settings
from storage.store import Store
from workers.broker import TASK, celery_app
from workers.environment import start_logging
from workers.runner import Runner

log = logging.getLogger("markerlab")


def main(worker_id: str, settings_json: str) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    settings = Settings.model_validate_json(settings_json)
    start_logging(settings.log_level)
    store = Store(settings)
    runner = Runner(store, worker_id)
    threading.Thread(target=_watch, args=[runner], daemon=True).start()
    app = celery_app(store)
    app.set_current()

    @app.task(name=TASK, shared=False)
    def work() -> None:
        try:
            runner.work()
        except BaseException:
            # Not even a failure could be recorded. The supervisor puts back whatever a dead worker held.
            log.exception("Worker %s cannot go on", worker_id)
            os._exit(1)

    WorkController(
        app=app,
        hostname=f"markerlab@{worker_id}",
        pool_cls="solo",
        concurrency=1,
        without_heartbeat=True,
        without_gossip=True,
        without_mingle=True,
    ).start()


def _watch(runner: Runner) -> None:
    """Die with the supervisor, and until then free the plans of runs that other workers ended."""
    supervisor = multiprocessing.parent_process()
    assert supervisor
    # A kernel may hold the GIL, and so this thread, for seconds. On Linux, SIGIO from the pipe kills at once.
    with suppress(OSError):
        fcntl.fcntl(supervisor.sentinel, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(supervisor.sentinel, fcntl.F_SETFL, os.O_ASYNC)
    while not wait([supervisor.sentinel], timeout=2):
        with suppress(SQLAlchemyError):
            runner.drop_ended_plans()
    os._exit(1)
