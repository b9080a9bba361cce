"""Serving the dashboard with cheroot, which streams request bodies, beside this machine's workers."""

import errno
import os
import threading
import webbrowser
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from importlib import import_module
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication

from cheroot.wsgi import Server

from analysis.errors import UserError
from storage.accounts import first_admin
from storage.settings import Settings
from storage.store import Store
from workers.environment import ONE_THREAD
from workers.pool import running_workers

WORKER_NICENESS = 5  # pages stay quick while every core computes


def serve_dashboard(store: Store, build: Callable[[], WSGIApplication], *, open_browser: bool) -> None:
    """Serve the app that `build` returns, until interrupted.

    The port is taken first and the app built last, so that a mistake is told at once.
    """
    os.environ.update(ONE_THREAD)
    server = _listen(store.settings)
    try:
        with ExitStack() as running:
            if store.settings.workers != 0:
                running.enter_context(running_workers(store.settings, niceness=WORKER_NICENESS))
            server.wsgi_app = _draining(build())
            address = _address(store.settings, server.bind_addr[1])
            print(f"Markerlab is at {address} (data folder: {store.home}). Stop it with Ctrl-C.", flush=True)
            if store.settings.on_network and first_admin(store) is None:
                print("Nobody can sign in yet. Add the first account with: markerlab user add NAME", flush=True)
            if open_browser:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            threading.Timer(2, import_module, ["workers.broker"]).start()  # so the first job does not wait for Celery
            server.serve()
    except KeyboardInterrupt:
        # Every write is whole or absent, so a request that is still under way after this can be cut short.
        closing = threading.Thread(target=server.stop)
        closing.start()
        closing.join(2)
        os._exit(0)
    finally:
        server.stop()


def _listen(settings: Settings) -> Server:
    place = (settings.host, settings.port)
    server = Server(place, None, numthreads=32, server_name="Markerlab", request_queue_size=256, timeout=60)
    server.max_request_header_size = 2**18
    try:
        server.prepare()
    except OSError as error:
        # cheroot keeps only the text of the error.
        if os.strerror(errno.EADDRINUSE) in str(error):
            raise UserError(f"Port {settings.port} is in use, perhaps by Markerlab. Try another --port.") from None
        raise UserError(f"Cannot listen on {settings.host} port {settings.port}. Check --host and --port.") from None
    return server


def _address(settings: Settings, port: int) -> str:
    if settings.public_url:
        return settings.public_url.rstrip("/")
    host = "127.0.0.1" if settings.host in ("0.0.0.0", "::") else settings.host
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _draining(application: WSGIApplication) -> WSGIApplication:
    """cheroot reads what is left of a request in one piece, so a refused upload would fill the memory."""

    def respond(environ: dict[str, Any], start_response: StartResponse) -> Iterable[bytes]:
        response = application(environ, start_response)
        while getattr(environ["wsgi.input"], "remaining", 0) and environ["wsgi.input"].read(2**20):
            pass
        return response

    return respond
