"""Locks that keep two runs of one job apart, and that end with their process.

They only spare wasted work. A Galera cluster has no lock that spans its nodes, so a job must be right without one.
"""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any

from sqlalchemy.exc import SQLAlchemyError

from ratings.db.backends.base import Cursor, Mode
from ratings.db.database import Database
from ratings.db.types import MYSQL

_SPACE = int.from_bytes(b"rate")
_NOT_SUPPORTED = 1235  # what some releases of Galera say to GET_LOCK
_in_memory: dict[tuple[bytes, int], threading.Lock] = {}


class Claim(Enum):
    TAKEN = auto()  # by someone else
    OURS = auto()
    OURS_ON_THIS_NODE = auto()


@contextmanager
def job_lock(database: Database, key: int, *, patience: float = 0) -> Iterator[Claim]:
    """Hold the lock `key` if it comes free within `patience` seconds."""
    with ExitStack() as stack:
        try:
            claim = stack.enter_context(_lock(database, key, patience))
        except (database.engine.dialect.loaded_dbapi.Error, SQLAlchemyError) as error:
            raise database.explained(error) from None
        yield claim


def _lock(database: Database, key: int, patience: float) -> AbstractContextManager[Claim]:
    if database.engine.name != "sqlite":
        return _on_server(database, key, patience)
    path = database.run(Mode.READ, lambda tx: tx.cursor.execute("PRAGMA database_list").fetchall()[0][2])
    return _in_file(Path(f"{path}-run-{key}"), patience) if path else _in_process((database.salt, key), patience)


@contextmanager
def _in_process(key: tuple[bytes, int], patience: float) -> Iterator[Claim]:
    lock = _in_memory.setdefault(key, threading.Lock())
    if not lock.acquire(timeout=patience):
        yield Claim.TAKEN
        return
    try:
        yield Claim.OURS
    finally:
        lock.release()


@contextmanager
def _in_file(path: Path, patience: float) -> Iterator[Claim]:
    """The write lock of an empty database beside ours, which works wherever SQLite's own locks do."""
    with closing(sqlite3.connect(path, timeout=patience, isolation_level=None)) as connection:
        with suppress(OSError):  # it holds nothing, and the next run may be another user's
            path.chmod(0o666)
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN IMMEDIATE")
            claim = Claim.OURS
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            claim = Claim.TAKEN
        yield claim


@contextmanager
def _on_server(database: Database, key: int, patience: float) -> Iterator[Claim]:
    """On a connection of its own, outside the pool, so that closing it frees the lock whatever happened."""
    pooled = database.engine.raw_connection()
    connection: Any = pooled.dbapi_connection
    is_mysql = database.engine.name in MYSQL
    try:
        cursor = connection.cursor()
        take, release = (_on_mysql, "DO RELEASE_LOCK(@ratings_run)") if is_mysql else (_on_postgresql, "ROLLBACK")
        claim = take(cursor, key, patience)
        if claim is Claim.OURS and database.backend.is_cluster(cursor):
            claim = Claim.OURS_ON_THIS_NODE
        pooled.detach()  # only now, since the watchdog looks after the pool's connections alone
        yield claim
        with suppress(Exception):  # a server may take a while over a closed connection, and keep the next run out
            cursor.execute(release)
    finally:
        pooled.invalidate()
        with suppress(Exception):  # the server may have closed it first
            connection.close()


def _on_postgresql(cursor: Cursor, key: int, patience: float) -> Claim:
    # A lock of the transaction, not of the session, so that it also holds behind a pooler of transactions.
    verb = "BEGIN" if cursor.connection.autocommit else "SET TRANSACTION"
    cursor.execute(f"{verb} ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0")
    deadline = time.monotonic() + patience
    while True:
        cursor.execute(f"SELECT pg_try_advisory_xact_lock({_SPACE}, {key % 2**31})")
        if cursor.fetchone()[0]:
            return Claim.OURS
        if time.monotonic() >= deadline:
            return Claim.TAKEN
        time.sleep(0.02)


def _on_mysql(cursor: Cursor, key: int, patience: float) -> Claim:
    cursor.execute(f"SET SESSION wait_timeout = 86400, @ratings_run = CONCAT('ratings-run-{key}-', MD5(DATABASE()))")
    try:
        cursor.execute(f"SELECT GET_LOCK(@ratings_run, {patience})")
    except Exception as error:
        if error.args[:1] != (_NOT_SUPPORTED,):
            raise
        return Claim.OURS
    return Claim.OURS if cursor.fetchone()[0] else Claim.TAKEN
