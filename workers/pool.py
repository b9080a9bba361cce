"""This machine's workers, as a command sees them: started, kept going, and stopped with it."""

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from storage.settings import Settings

log = logging.getLogger("markerlab")


@contextmanager
def running_workers(settings: Settings, *, standby_for: str | None = None, niceness: int = 0) -> Iterator[None]:
    """Keep this machine's workers going within the block.

    Their main process listens to a pipe, so it also ends if this process is killed. Workers on standby for a method
    start only if, or as soon as, no others are alive.
    """
    fields = settings.model_dump(exclude_none=True)
    environment = os.environ | {f"MARKERLAB_{key.upper()}": str(value) for key, value in fields.items()}
    # -P keeps the user's folder out of the import path, and a group of its own keeps Ctrl-C from it.
    command = [sys.executable, "-P", "-m", "workers.main", *filter(None, [standby_for])]
    listening, speaking = os.pipe()
    stopping = threading.Event()

    def keep_going() -> None:
        while True:
            with subprocess.Popen(command, stdin=listening, stdout=2, env=environment, process_group=0) as main:
                os.setpriority(os.PRIO_PROCESS, main.pid, os.getpriority(os.PRIO_PROCESS, 0) + niceness)
            if stopping.wait(1.0):
                return
            log.warning("The workers' main process ended with code %d, and is started again", main.returncode)

    keeper = threading.Thread(target=keep_going, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        os.close(speaking)
        keeper.join()
        os.close(listening)
