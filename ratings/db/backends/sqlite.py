"""SQLite. It has one writer at a time, so its write lock is the fence and the row locks too."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import countOf, itemgetter
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, Connection, Dialect, Engine, QueuePool, Table, create_engine, event
from sqlalchemy.dialects.sqlite.base import SQLiteCompiler
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite

from ratings.db.backends.base import POOL_SIZE, Backend, Columns, Cursor, Mode, Params, Row
from ratings.db.statements import to_json

# SQLite's own wait backs off to naps of 100 ms, and so misses the short gaps that a job leaves between its
# transactions. We let it wait only briefly, and ask again.
BUSY_SECONDS = 0.003
SETUP_SECONDS = 30
MANY_ROWS = 50
LOG_BYTES = 64 * 2**20

_LITERALS = {None: "NULL", False: "0", True: "1"}


class _HintingCompiler(SQLiteCompiler):
    def get_from_hint_text(self, table: object, text: str | None) -> str | None:
        return text


class SQLite(Backend):
    extra = ""
    mark = "?"
    named_mark = ":{}"
    # Without OR FAIL, a statement that writes several rows first copies each page that it touches, to be able to
    # undo just itself. After any failure we roll back the whole transaction.
    insert_verb = "INSERT OR FAIL"
    update_verb = "UPDATE OR FAIL"
    one_writer = True

    @classmethod
    def create_engine(cls, url: URL) -> Engine:
        engine = create_engine(
            url,
            poolclass=QueuePool,
            pool_size=1 if in_memory(url) else POOL_SIZE,  # each connection to memory would be a database of its own
            max_overflow=0 if in_memory(url) else -1,
            pool_use_lifo=True,
            pool_reset_on_return=None,
            connect_args={"timeout": BUSY_SECONDS, "check_same_thread": False, "isolation_level": None},
        )
        event.listen(engine, "connect", _set_up, insert=True)
        return engine

    def compiling_dialect(self) -> Dialect:
        dialect = SQLiteDialect_pysqlite(paramstyle="named")
        dialect.statement_compiler = _HintingCompiler
        return dialect

    def begin(self, cursor: Cursor, mode: Mode) -> None:
        if not cursor.connection.in_transaction:
            cursor.execute("BEGIN IMMEDIATE" if mode.writes else "BEGIN")
        elif mode.writes:
            cursor.execute("UPDATE ratings_meta SET value = value WHERE 0")  # takes the write lock

    def join(self, cursor: Cursor, mode: Mode) -> None:
        self.begin(cursor, mode)
        cursor.execute("SAVEPOINT ratings")

    def end(self, cursor: Cursor, *, commit: bool) -> None:
        if getattr(cursor.connection, "autocommit", None) is not True:
            super().end(cursor, commit=commit)
        elif cursor.connection.in_transaction:  # in this mode the driver's own methods do nothing
            cursor.execute("COMMIT" if commit else "ROLLBACK")

    def rewind_log(self, cursor: Cursor) -> None:
        """The log starts over only if nobody writes during a checkpoint, and cutting a long one back holds all up."""
        log = Path(cursor.execute("PRAGMA database_list").fetchall()[0][2] + "-wal")
        if log.is_absolute() and log.exists() and log.stat().st_size > LOG_BYTES:
            # The last commit left little to copy. A passive checkpoint here would invite SQLite's WAL-reset bug.
            cursor.execute("PRAGMA wal_checkpoint(RESTART)").fetchall()

    def autocommits(self, driver_connection: Any) -> bool:
        explicit = driver_connection.isolation_level is None or getattr(driver_connection, "autocommit", 0) is True
        return explicit and not driver_connection.in_transaction

    def is_conflict(self, error: Exception) -> bool:
        return _is_busy(error)

    @contextmanager
    def migration_lock(self, connection: Connection) -> Iterator[None]:
        with connection.begin():
            if not connection.connection.in_transaction:
                _patiently(connection.connection, "BEGIN IMMEDIATE")
            yield

    def insert(
        self, cursor: Cursor, table: Table, columns: tuple[str, ...], rows: Sequence[Row], *, skip_existing: bool
    ) -> None:
        if len(rows) < MANY_ROWS:
            super().insert(cursor, table, columns, rows, skip_existing=skip_existing)
        else:
            self._insert_many(cursor, table, columns, list(zip(*rows, strict=True)), skip_existing)

    def insert_columns(self, cursor: Cursor, table: Table, columns: tuple[str, ...], values: Columns) -> None:
        if len(values[0]) < MANY_ROWS:
            super().insert(cursor, table, columns, list(zip(*values, strict=True)), skip_existing=False)
        else:
            self._insert_many(cursor, table, columns, values, skip_existing=False)

    def _insert_many(
        self, cursor: Cursor, table: Table, columns: tuple[str, ...], values: Columns, skip_existing: bool
    ) -> None:
        """Binding costs as much as storing. So a statement takes many rows, and binds once what they have in common."""
        terms, shared, varying = _terms(values)
        size, width = len(values[0]), len(varying)
        whole, cells = size - size % MANY_ROWS, [None] * (size * width)
        for position, column in enumerate(varying):
            cells[position::width] = column
        marks = ", ".join([f"({', '.join('?' * width)})"] * MANY_ROWS)
        rows = f"SELECT {', '.join(terms)} FROM (VALUES {marks}) WHERE true"  # or ON CONFLICT would read as a join
        cursor.executemany(
            self.insert_sql(table, columns, rows, skip_existing=skip_existing),
            (shared + cells[at * width : (at + MANY_ROWS) * width] for at in range(0, whole, MANY_ROWS)),
        )
        if rest := list(zip(*(column[whole:] for column in values), strict=True)):
            super().insert(cursor, table, columns, rest, skip_existing=skip_existing)

    def bind(self, rows: Sequence[Row]) -> tuple[tuple[str, ...], Sequence[Row]]:
        """The driver is slow to bind booleans and nulls, so one that all rows share is written out instead."""
        if len(rows) < MANY_ROWS:
            return super().bind(rows)
        marks = tuple(
            _LITERALS[first]
            if (first is None or type(first) is bool) and countOf(map(itemgetter(column), rows), first) == len(rows)
            else self.mark
            for column, first in enumerate(rows[0])
        )
        bound = [column for column, mark in enumerate(marks) if mark == self.mark]
        if not 1 < len(bound) < len(marks):
            return super().bind(rows)
        return marks, list(map(itemgetter(*bound), rows))

    def columns(self, cursor: Cursor, sql: str, params: Params, width: int) -> Columns:
        """As JSON they cost half of what the driver takes to hand over the rows."""
        names = [f"c{position}" for position in range(width)]
        arrays = ", ".join(f"json_group_array({name})" for name in names)
        cursor.execute(f"WITH found ({', '.join(names)}) AS ({sql}) SELECT {arrays} FROM found", params)
        return list(map(orjson.loads, cursor.fetchall()[0]))

    def among_many(self, members: Sequence[Any]) -> tuple[str, Params]:
        values = "value"
        if isinstance(members[0], tuple):
            values = ", ".join(
                f"CAST(json_extract(value, '$[{position}]') AS {'TEXT' if isinstance(part, str) else 'INTEGER'})"
                for position, part in enumerate(members[0])
            )
        return f"IN (SELECT {values} FROM json_each(:members))", {"members": to_json(members)}


def _terms(values: Columns) -> tuple[list[str], list[Any], list[Sequence[Any]]]:
    """What to select for each column, the parameters among that, and the columns to select from: at least one."""
    terms, shared, varying = [], [], [values[0]]
    for column in values:
        first = column[0]
        if column is not values[0] and first == column[-1] and column.count(first) == len(column):
            terms.append("?")
            shared.append(first)
            continue
        if column not in varying:
            varying.append(column)
        terms.append(f"column{varying.index(column) + 1}")
    return terms, shared, varying


def in_memory(url: URL) -> bool:
    return url.database in (None, "", ":memory:") or url.query.get("mode") == "memory"


def _set_up(connection: sqlite3.Connection, _: object) -> None:
    _patiently(connection, "PRAGMA journal_mode = WAL")
    _patiently(connection, "PRAGMA synchronous = FULL")  # an acknowledged write survives a power cut
    _patiently(connection, "PRAGMA secure_delete = ON")  # erased ratings leave the file too
    _patiently(connection, "PRAGMA cache_size = -65536")
    _patiently(connection, "PRAGMA wal_autocheckpoint = 8000")  # a page that many commits rewrite is copied once
    _patiently(connection, f"PRAGMA journal_size_limit = {LOG_BYTES}")


def _patiently(connection: Any, sql: str) -> None:
    deadline = time.monotonic() + SETUP_SECONDS
    while True:
        try:
            connection.execute(sql).close()
            return
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(BUSY_SECONDS)


def _is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)
