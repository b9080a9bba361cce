"""The Celery app. Its one message means "shards are ready": the worker that gets it claims them from the queue."""

import logging
from functools import cache
from pathlib import Path
from uuid import uuid4

from celery import Celery
from kombu.transport import filesystem
from kombu.utils.json import dumps

from analysis.errors import UserError
from storage.store import Store

QUEUE = "markerlab"
TASK = "markerlab.work"

log = logging.getLogger("markerlab")


class _WholeFileChannel(filesystem.Channel):
    """Kombu writes its files in place, so a worker can read half of one and crash. This renames whole ones in."""

    supports_fanout = False  # which needs an exchange file, also written in place

    def _put(self, queue: str, payload: object, **_: object) -> None:  # type: ignore[override]
        staged = Path(self.processed_folder, f"{uuid4().hex}.{queue}.msg")
        staged.write_text(dumps(payload))
        staged.rename(Path(self.data_folder_out, staged.name))


class FileTransport(filesystem.Transport):
    Channel = _WholeFileChannel


def celery_app(store: Store) -> Celery:
    app = Celery("markerlab", set_as_current=False, fixups=[])
    app.conf.update(
        accept_content=["json"],
        task_serializer="json",
        task_default_queue=QUEUE,
        task_ignore_result=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
    )
    # The read and write URLs, because a CELERY_BROKER_URL meant for another program would override `broker_url`.
    url = store.settings.broker_url or "filesystem://localhost"
    app.conf.update(broker_read_url=url, broker_write_url=url)
    if store.settings.broker_url:
        # An acknowledgement that fails during a restart of Redis leaves a worker deaf for good, so send none.
        app.conf.broker_transport_options = {"socket_connect_timeout": 2, "socket_timeout": 5, "ack_emulation": False}
    else:
        waiting = str(store.folder("messages"))
        app.conf.broker_transport = f"{__name__}:FileTransport"
        app.conf.broker_transport_options = {
            "data_folder_in": waiting,
            "data_folder_out": waiting,
            "control_folder": waiting,
            "processed_folder": str(store.folder("messages-taken")),
            "store_processed": True,  # or else they are moved to the temporary folder, which is not atomic
            "polling_interval": 0.03,
        }
    return app


_sender = cache(celery_app)


def send(store: Store, count: int) -> None:
    """Wake `count` workers. With none, this only proves that the broker answers."""
    app = _sender(store)
    with app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        for _ in range(count):
            app.send_task(TASK, connection=connection, retry=False, ignore_result=True)


def wake(store: Store, count: int) -> None:
    """A message that cannot be sent is not missed: supervisors send it again while shards wait."""
    try:
        send(store, count)
    except Exception as error:
        log.warning("Cannot reach the broker: %s", error)


def require_broker(store: Store) -> None:
    try:
        send(store, 0)
    except Exception as error:
        raise UserError(f"Cannot reach the broker in MARKERLAB_BROKER_URL: {error}") from error
