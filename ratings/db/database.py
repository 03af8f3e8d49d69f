"""Transactions: on connections of our own with retries, or inside a host's."""

import os
import random
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from ratings.db import migration
from ratings.db.backends import backend_for
from ratings.db.backends.base import Backend, Mode
from ratings.db.engines import open_engine
from ratings.db.transaction import Transaction
from ratings.errors import Conflict, Unavailable

if TYPE_CHECKING:
    from sqlalchemy.orm import Session, scoped_session

    Host = Connection | Session | scoped_session[Any]

Result = TypeVar("Result")

RETRY_SECONDS = 30


class Disconnected(Unavailable):
    """The connection was lost before anything could be committed."""


class Database:
    """A database that is opened, checked and if empty given its tables on first use."""

    def __init__(self, database: str | Engine) -> None:
        owned = not isinstance(database, Engine)
        self.engine = database if isinstance(database, Engine) else open_engine(database)
        self.backend: Backend = backend_for(self.engine.url)(self.engine, owned=owned)
        self._driver_error: type[Exception] = self.engine.dialect.loaded_dbapi.Error
        self.retry_listeners: list[Callable[[], object]] = []
        self._turns: dict[int, threading.Lock] = {}
        self._salt: bytes | None = None
        if owned:
            weakref.finalize(self, self.engine.dispose)

    @property
    def salt(self) -> bytes:
        """The database's own secret, for hashing raters and signing cursors."""
        if self._salt is None:  # under `cached_property` threads would wait in turn for a database that is down
            self._salt = self._retrying(self._open)
        return self._salt

    def migrate(self) -> None:
        self._retrying(lambda: self._open(upgrade=True))

    def close(self) -> None:
        if self.backend.owned:
            self.engine.dispose()

    def run(self, mode: Mode, work: Callable[[Transaction], Result]) -> Result:
        """Run `work` in a transaction, from the start again after a conflict or a lost connection."""
        _ = self.salt
        if not (self.backend.one_writer and mode.writes):
            return self._retrying(lambda: self._attempt(mode, work))
        # Threads queue here, so that only one of them polls for the database's lock. A fork gets a new queue.
        turn = self._turns.setdefault(os.getpid(), threading.Lock())
        if not turn.acquire(timeout=RETRY_SECONDS):
            raise Conflict("other writes kept the database busy; try again")
        try:
            return self._retrying(lambda: self._attempt(mode, work))
        finally:
            turn.release()

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        """One consistent view for a reader that streams its results, and so cannot be retried."""
        self.run(Mode.READ, migration.ping)  # sheds connections that have gone stale in the pool
        with _Own(self, Mode.SNAPSHOT) as transaction:
            yield transaction

    def breathe(self) -> None:
        """Call between the transactions of a long job, to let waiting writers in."""
        if self.backend.one_writer:
            if self.backend.owned:
                self.run(Mode.READ, lambda tx: self.backend.rewind_log(tx.cursor))
            time.sleep(0.004)

    def _attempt(self, mode: Mode, work: Callable[[Transaction], Result]) -> Result:
        with _Own(self, mode) as transaction:
            return work(transaction)

    def _retrying(self, attempt: Callable[[], Result]) -> Result:
        deadline, conflicts, reconnected = time.monotonic() + RETRY_SECONDS, 0, False
        while True:
            try:
                return attempt()
            except Disconnected:
                if reconnected:
                    raise
                reconnected = True
            except Conflict:
                if time.monotonic() > deadline:
                    raise
                conflicts += 1
                longest = 0.001 if self.backend.one_writer else min(0.001 * 2 ** min(conflicts, 10), 0.1)
                time.sleep(_jitter.uniform(0, longest))
            for listener in self.retry_listeners:
                listener()

    def _open(self, *, upgrade: bool = False) -> bytes:
        try:
            return migration.open_schema(self.backend, upgrade=upgrade)
        except (self._driver_error, SQLAlchemyError) as error:
            raise self.explained(error) from None

    def explained(self, error: Exception) -> Conflict | Unavailable:
        """Our error for the driver's. Only its first line is kept, since details may quote stored values."""
        cause = error.orig if isinstance(error, DBAPIError) and isinstance(error.orig, Exception) else error
        if self.backend.is_conflict(cause):
            return Conflict("another transaction got in the way; roll back and try again")
        where = self.engine.url.set(query={}).render_as_string(hide_password=True)
        return Unavailable(f"cannot use the database {where}: {str(cause).partition(chr(10))[0]}")


_jitter = random.SystemRandom()  # a host may have seeded the shared generator alike in every worker


class _Own:
    """One transaction on a connection from the pool. A class, as this is on the path of every request."""

    __slots__ = ("connection", "database", "mode", "transaction")

    def __init__(self, database: Database, mode: Mode) -> None:
        self.database = database
        self.mode = mode

    def __enter__(self) -> Transaction:
        database = self.database
        try:
            self.connection = database.engine.raw_connection()
        except (database._driver_error, SQLAlchemyError) as error:
            raise database.explained(error) from None
        try:
            self.transaction = Transaction(database.backend, self.connection.cursor(), hosted=False)
            if self.mode is not Mode.READ:
                database.backend.begin(self.transaction.cursor, self.mode)
        except BaseException as error:
            self._abandon(error, Disconnected)
            raise
        return self.transaction

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is not None:
            self._abandon(error, Disconnected)
            return
        try:
            if self.mode is not Mode.READ:
                self.database.backend.end(self.transaction.cursor, commit=True)
            self.transaction.cursor.close()
        except BaseException as failure:
            self._abandon(failure, Unavailable)  # the commit may have happened, so the caller must decide
            raise
        self.connection.close()

    def _abandon(self, error: BaseException, if_lost: type[Unavailable]) -> None:
        """Roll back and give up the connection. Raises our error in place of a driver's."""
        database, lost = self.database, False
        try:
            cursor = self.connection.cursor()
            database.backend.end(cursor, commit=False)
            cursor.close()
            self.connection.close()
        except Exception:
            lost = True
            self.connection.invalidate()
            database.engine.pool.dispose()  # the idle connections have most likely gone the same way
        if isinstance(error, database._driver_error):
            explained = database.explained(error)
            raise (if_lost(str(explained)) if lost else explained) from None


class Hosted(Database):
    """The same database, reached through a host's connection. The host commits, and retries conflicts."""

    def __init__(self, database: Database, host: "Host") -> None:
        self.engine, self._driver_error = database.engine, database._driver_error
        self.backend = database.backend.as_guest()
        self._salt = database.salt
        self._database = database  # its engine lives as long as it does
        self._host = host

    def run(self, mode: Mode, work: Callable[[Transaction], Result]) -> Result:
        with self._joined(mode) as transaction:
            return work(transaction)

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        with self._joined(Mode.SNAPSHOT) as transaction:
            yield transaction

    def breathe(self) -> None:
        """Nobody gets in until the host commits."""

    @contextmanager
    def _joined(self, mode: Mode) -> Iterator[Transaction]:
        connection = self._host if isinstance(self._host, Connection) else self._host.connection()
        if not connection.in_transaction():
            connection.begin()  # so that the host's commit reaches the driver
        cursor = connection.connection.cursor()
        try:
            with self._all_or_nothing(cursor, mode):
                yield Transaction(self.backend, cursor, hosted=True)
        except (self._driver_error, connection.dialect.loaded_dbapi.Error) as error:
            raise self.explained(error) from None
        finally:
            cursor.close()

    @contextmanager
    def _all_or_nothing(self, cursor: Any, mode: Mode) -> Iterator[None]:
        """A failed write leaves nothing behind, even if the host goes on to commit."""
        if not mode.writes:
            yield
            return
        alone = self.backend.autocommits(cursor.connection)  # then the host has no transaction to join
        try:
            self.backend.begin(cursor, mode) if alone else self.backend.join(cursor, mode)
            yield
        except BaseException:
            with suppress(Exception):  # a deadlock may have taken the savepoint with it
                self.backend.end(cursor, commit=False) if alone else cursor.execute("ROLLBACK TO SAVEPOINT ratings")
            raise
        self.backend.end(cursor, commit=True) if alone else cursor.execute("RELEASE SAVEPOINT ratings")
