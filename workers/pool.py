"""This machine's workers, as a command sees them: started, kept going, and stopped with it."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from sqlalchemy import select

from analysis.errors import UserError
from storage.schema import Source
from storage.store import Store
from workers.environment import ONE_THREAD

log = logging.getLogger("markerlab")


@contextmanager
def running_workers(store: Store, methods: Sequence[str] = (), *, niceness: int = 0) -> Iterator[None]:
    """`methods`, or else all, are loaded ahead. The supervisor holds a pipe, so it also ends if we are killed."""
    if store.settings.broker_url:
        from workers.broker import require_broker

        require_broker(store)
    fields = store.settings.model_dump(exclude_none=True)
    environment = os.environ | ONE_THREAD | {f"MARKERLAB_{key.upper()}": str(value) for key, value in fields.items()}
    # -P keeps the user's folder out of the import path, and a group of its own keeps Ctrl-C from it.
    command = [sys.executable, "-P", "-m", "workers.supervisor", *methods]
    listening, speaking = os.pipe()
    stopping = threading.Event()

    def keep_going() -> None:
        while True:
            with subprocess.Popen(command, stdin=listening, stdout=2, env=environment, process_group=0) as supervisor:
                os.setpriority(os.PRIO_PROCESS, supervisor.pid, os.getpriority(os.PRIO_PROCESS, 0) + niceness)
            if stopping.wait(1.0):
                return
            log.warning("The workers' supervisor ended with code %d, and is started again", supervisor.returncode)

    keeper = threading.Thread(target=keep_going, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(speaking)
        keeper.join()
        os.close(listening)


def work_until_interrupted(store: Store) -> None:
    with store.session() as session:
        newest = session.scalar(select(Source.id).order_by(Source.created.desc()).limit(1))
    if newest and not (store.folder("sources") / newest).exists():
        raise UserError(f"{store.home} is not the data folder of this database. Give workers the dashboard's folder.")
    with suppress(KeyboardInterrupt), running_workers(store):
        while True:
            time.sleep(60)
