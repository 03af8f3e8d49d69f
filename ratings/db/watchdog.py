"""Ending the wait for a server that has frozen.

Its host still acknowledges every packet, so TCP notices nothing, and a limit on each statement would cut off the long
ones of a healthy server too. What tells the two apart is whether a new connection gets an answer.
"""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from sqlalchemy import Engine, event
from sqlalchemy.pool import ConnectionPoolEntry

CONNECT_SECONDS = 5
CHECK_SECONDS = 3
PROBES = 2

KEEPALIVE_SECONDS = 5
UNREACHABLE_SECONDS = 15
"""When TCP itself gives up on a host that acknowledges nothing, asked every `KEEPALIVE_SECONDS`."""

log = logging.getLogger("ratings")
_watchdogs: WeakSet["Watchdog"] = WeakSet()


class Watchdog:
    """Shuts down the sockets of an engine's connections in use, once its server has stopped answering.

    Its thread runs only while connections are in use, and asks the server only about those that are out for long.
    """

    def __init__(self, engine: Engine, descriptor_of: Callable[[Any], int]) -> None:
        self._dialect, self._url, self._descriptor_of = engine.dialect, engine.url, descriptor_of
        self._reset()
        _watchdogs.add(self)
        event.listen(engine, "connect", self._watch, insert=True)  # setting a connection up runs statements too
        event.listen(engine, "checkout", self._watch)
        event.listen(engine, "checkin", self._release)
        event.listen(engine, "detach", self._release)

    def _reset(self) -> None:
        """After a fork the thread is gone, and the connections are the parent's."""
        self._since: WeakKeyDictionary[ConnectionPoolEntry, float] = WeakKeyDictionary()
        self._on_duty = threading.Lock()
        self._dismissed = threading.Event()
        self._thread: threading.Thread | None = None

    def _watch(self, _: object, entry: ConnectionPoolEntry, *__: object) -> None:
        self._since[entry] = time.monotonic()
        self._start()

    def _start(self) -> None:
        if self._on_duty.acquire(blocking=False):
            thread = threading.Thread(target=self._patrol, name="ratings-watchdog", daemon=True)
            try:
                thread.start()
                self._thread = thread
            except RuntimeError:  # no thread starts while the interpreter exits, yet a host may still write then
                self._on_duty.release()

    def _pause(self) -> None:
        """A fork is safe only without threads, and Python warns of any. One that is stuck in a probe is not awaited."""
        self._dismissed.set()
        if self._thread:
            self._thread.join(1)

    def _resume(self) -> None:
        self._dismissed.clear()
        if self._since:
            self._start()

    def _release(self, _: object, entry: ConnectionPoolEntry) -> None:
        self._since.pop(entry, None)

    def _patrol(self) -> None:
        while True:
            due = not self._dismissed.wait(CHECK_SECONDS) and self._out_for(CHECK_SECONDS)
            if due and all(self._is_silent() for _ in range(PROBES)):
                self._cut_off(self._out_for(CHECK_SECONDS))
            self._on_duty.release()  # before looking, or a connection taken just now would be left unwatched
            if self._dismissed.is_set() or not (self._since and self._on_duty.acquire(blocking=False)):
                return

    def _out_for(self, seconds: float) -> list[ConnectionPoolEntry]:
        now, entries = time.monotonic(), [reference() for reference in self._since.keyrefs()]
        return [entry for entry in entries if entry and now - self._since.get(entry, now) >= seconds]

    def _is_silent(self) -> bool:
        """A refusal, such as for too many connections, is an answer too."""
        arguments, options = self._dialect.create_connect_args(self._url)
        limits = {name: CONNECT_SECONDS for name in ("connect_timeout", "read_timeout") if name in options}
        try:
            if self._url.host and not self._url.host.startswith("/"):
                socket.getaddrinfo(self._url.host, None)
        except OSError:  # without a name server no new connection is made, though the old ones may be fine
            return False
        started = time.monotonic()
        try:
            self._dialect.connect(*arguments, **{**options, **limits}).close()
        except Exception:
            return time.monotonic() - started > 0.9 * CONNECT_SECONDS
        return False

    def _cut_off(self, entries: list[ConnectionPoolEntry]) -> None:
        """Whoever waits on one wakes up with the driver's error for a lost connection."""
        if entries:
            log.error("the database has not answered for %d s; giving up its connections", PROBES * CONNECT_SECONDS)
        for entry in entries:
            with suppress(Exception):  # its owner may close it at any moment
                connection = entry.dbapi_connection
                descriptor = self._descriptor_of(connection)
                with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as duplicate:
                    if self._descriptor_of(connection) == descriptor:  # so the number was not given to another file
                        duplicate.shutdown(socket.SHUT_RDWR)


def _on_all(method: Callable[[Watchdog], None]) -> None:
    for watchdog in list(_watchdogs):
        method(watchdog)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=partial(_on_all, Watchdog._pause),
        after_in_parent=partial(_on_all, Watchdog._resume),
        after_in_child=partial(_on_all, Watchdog._reset),
    )
