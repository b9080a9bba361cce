"""The Celery app's settings, its two brokers, and sending tasks to them."""

import logging
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from uuid import uuid4

from celery import Celery
from kombu.transport import filesystem
from kombu.utils.json import dumps, loads

from analysis.errors import UserError
from storage.store import Store
from storage.turns import TaskKey, hand_out

QUEUE = "markerlab-shards"
TASK = "markerlab.shard"
POLL_EVERY = 0.02  # seconds

log = logging.getLogger("markerlab")


class _FileChannel(filesystem.Channel):
    """Kombu writes its files in place, so a worker can read half of one and crash. This renames whole ones in."""

    supports_fanout = False  # which needs an exchange file, also written in place

    def _put(self, queue: str, payload: object, **_: object) -> None:  # type: ignore[override]
        staged = Path(self.data_folder_out, f"{time.time_ns()}-{uuid4().hex}")
        staged.write_text(dumps(payload))
        staged.rename(f"{staged}.{queue}.msg")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        from celery.worker.state import reserved_requests

        if len(reserved_requests) < self.qos.prefetch_count:  # a busy pool leaves the task to another
            for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
                with suppress(FileNotFoundError, ValueError):  # another worker took it, or a power cut emptied it
                    message = path.read_text()
                    path.unlink()
                    return loads(message)
        raise Empty


class FileTransport(filesystem.Transport):
    """Polled from Celery's event loop. Without that loop Celery uses a pool that one killed process can block."""

    Channel = _FileChannel
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        def poll() -> None:
            with suppress(TimeoutError):
                while True:
                    self.drain_events(connection, timeout=0)
                    for callback in loop.on_tick - {poll}:  # the pool's may have had its turn, and would miss the task
                        callback()

        loop.call_repeatedly(POLL_EVERY, poll)
        loop.on_tick.add(poll)  # a shard that ends wakes the loop, and has just sent the next


@cache
def celery_app(store: Store) -> Celery:
    """Return the Celery app for the store's broker: Redis, or files in the data folder."""
    app = Celery("markerlab", set_as_current=False, fixups=[])
    # The read and write URLs, because a CELERY_BROKER_URL meant for another program would override `broker_url`.
    url = _checking_certificates(store.settings.broker_url or "filesystem://localhost")
    app.conf.update(
        broker_url=url,
        broker_read_url=url,
        broker_write_url=url,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_default_queue=QUEUE,
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_proc_alive_timeout=60,
        worker_pool_start_method="fork" if sys.platform == "linux" else "spawn",  # a fork is not safe on macOS
    )
    if store.settings.broker_url:
        app.conf.worker_disable_prefetch = True
        # Leases bring lost tasks back, so Redis need not keep a copy of each until it is acknowledged.
        app.conf.broker_transport_options = {"socket_connect_timeout": 2, "socket_timeout": 5, "ack_emulation": False}
    else:
        folder = str(store.folder("messages"))
        app.conf.broker_transport = f"{__name__}:FileTransport"
        app.conf.broker_transport_options = {"data_folder_in": folder, "data_folder_out": folder}
        app.conf.worker_enable_remote_control = False
    return app


def _checking_certificates(url: str) -> str:
    """Kombu accepts any certificate, unless the URL says otherwise."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"} | dict(parse_qsl(parts.query))
    return parts._replace(query=urlencode(options)).geturl()


def send(store: Store, keys: Sequence[TaskKey]) -> None:
    """Send one Celery task for each key, or raise at once if the broker does not answer."""
    app = celery_app(store)
    with app.producer_or_acquire() as producer:
        producer.connection.ensure_connection(max_retries=0)
        for key in keys:
            app.send_task(TASK, kwargs=key._asdict(), producer=producer, retry=False, ignore_result=True)


def dispatch(store: Store) -> None:
    """Send a task for each free worker. One that cannot be sent counts as lost, and is sent again later."""
    if keys := hand_out(store):
        try:
            send(store, keys)
        except Exception as error:
            log.warning("Cannot reach the broker: %s", error)


def require_broker(store: Store) -> None:
    """Refuse if the broker does not answer."""
    try:
        send(store, [])
    except Exception as error:
        raise UserError(f"Cannot reach the broker in MARKERLAB_BROKER_URL: {error}") from error
