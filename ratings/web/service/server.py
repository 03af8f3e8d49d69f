"""Running the app on granian."""

import errno
import gc
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from wsgiref.types import WSGIApplication

from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from ratings.config import Config
from ratings.errors import Invalid
from ratings.store import Ratings
from ratings.web.app import create_app
from ratings.web.service.cores import take_core
from ratings.web.service.lanes import THREADS
from ratings.web.service.logs import log_settings

log = logging.getLogger("ratings")


def serve(config: Config) -> None:
    """Serve until SIGTERM or SIGINT, and then finish the requests under way."""
    address = _free_address(config.host, config.port)
    with Ratings(config.database_url) as store:
        has_keys = bool(store.keys())
    server = Granian(
        "ratings",
        address=address,
        port=config.port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=config.workers,
        blocking_threads=THREADS,
        backpressure=4096,
        backpressure_timeout=10_000,
        respawn_failed_workers=True,
        respawn_interval=0,
        workers_kill_timeout=config.shutdown_seconds,
        log_level=LogLevels.error,  # it warns of many threads, but ours mostly wait in a lane
        log_dictconfig=log_settings(config.log_level),
    )
    url = f"http://{f'[{address}]' if ':' in address else address}:{config.port}"
    log.info("serving the API's docs at %s/docs and the dashboard at %s/admin", url, url)
    if not has_keys:
        log.warning("there are no keys yet; make one with `ratings key create --scope admin`")
    with TemporaryDirectory(prefix="ratings-metrics-") as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder  # read by each worker as it starts
        server.serve(target_loader=partial(_start_worker, config, Path(folder)), wrap_loader=False)
    log.info("stopped")


def _free_address(host: str, port: int) -> str:
    """Granian sets SO_REUSEPORT, and so would share a port with another instance without a word."""
    try:
        family, _, _, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))  # IPv4 first
        socket.create_server(address, family=family).close()
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise Invalid(
                f"port {port} on {host} is in use; stop what listens there, or choose another --port"
            ) from None
        raise Invalid(f"cannot listen on {host}, port {port}: {error}; check --host and --port") from None
    return str(address[0])


def _start_worker(config: Config, folder: Path) -> WSGIApplication:
    take_core(config.workers, folder)
    if hasattr(os, "setsid"):
        # Ctrl-C would reach a worker as well as its parent's SIGTERM, and granian can hang on the second signal.
        os.setsid()
    # A ranking lets go of the interpreter at every row, and would wait 5 ms each time behind a busy export.
    sys.setswitchinterval(0.0005)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    import_module("ratings.domain.scoring")  # SciPy, or the first rating would wait for it
    app = create_app(config=config, log_requests=config.log_level == "info")
    gc.freeze()  # so that no collection stops a request to walk through all the modules again
    return app


def _stop_with_parent() -> None:
    """A worker that outlived a killed parent would keep the port from its successor."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
