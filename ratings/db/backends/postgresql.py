"""PostgreSQL. The fence is an advisory lock, which writes no row."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Column, Connection, Dialect, Engine, Integer, SmallInteger, Table, create_engine, event
from sqlalchemy.dialects.postgresql.base import PGDialect

from ratings.db.backends.base import POOL_SIZE, Backend, Columns, Cursor, Mode, Params, Row
from ratings.db.statements import to_json
from ratings.db.watchdog import CONNECT_SECONDS, KEEPALIVE_SECONDS, UNREACHABLE_SECONDS, Watchdog

FENCE = int.from_bytes(b"ratingsF")
MIGRATION = int.from_bytes(b"ratingsM")
COPY_FROM_ROWS = 20
JOIN_FROM_ROWS = 5

# Our transactions are retried, so they soon give way: a deadlock is otherwise found only after a second, and all
# writers queue behind a transaction that waits for the fence.
_WRITING = "ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '120ms'"
_SHARE_FENCE = f"SELECT pg_advisory_xact_lock_shared({FENCE})"
_MOVE_FENCE = "UPDATE ratings_meta SET value = txid_current() WHERE name = 'fence'"
_CLOSE_FENCE = f"SELECT pg_advisory_xact_lock({FENCE}); {_MOVE_FENCE}"
_OPENINGS = {
    # With stale statistics the planner would gather and sort all later rows for each page of a long read.
    Mode.SNAPSHOT: "ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL enable_bitmapscan = off",
    Mode.WRITE: f"{_WRITING}; {_SHARE_FENCE}",
    Mode.EXCLUSIVE: f"{_WRITING}; {_CLOSE_FENCE}",
}
_JOININGS = {
    # Fails, as a conflict, if the host's snapshot is older than the last exclusive transaction.
    Mode.WRITE: f"{_SHARE_FENCE}; SELECT 1 FROM ratings_meta WHERE name = 'fence'"
    " AND current_setting('transaction_isolation') <> 'read committed' FOR SHARE",
    Mode.EXCLUSIVE: _CLOSE_FENCE,
}
_CONFLICTS = {"40001", "40P01", "55P03"}  # serialization failure, deadlock, lock time-out
_OPTIONS = {
    "client_encoding": "utf8",
    "connect_timeout": CONNECT_SECONDS,
    "keepalives_idle": KEEPALIVE_SECONDS,
    "keepalives_interval": KEEPALIVE_SECONDS,
    "tcp_user_timeout": UNREACHABLE_SECONDS * 1000,
}


class PostgreSQL(Backend):
    extra = "postgresql"

    @classmethod
    def create_engine(cls, url: URL) -> Engine:
        if "+" not in url.drivername:
            url = url.set(drivername="postgresql+psycopg")
        engine = create_engine(
            url.update_query_dict({name: str(value) for name, value in _OPTIONS.items() if name not in url.query}),
            isolation_level="AUTOCOMMIT",
            pool_size=POOL_SIZE,
            pool_use_lifo=True,
            pool_reset_on_return=None,
        )
        if url.get_driver_name() == "psycopg":
            event.listen(engine, "connect", _set_up)
        Watchdog(engine, lambda connection: connection.fileno())
        return engine

    def compiling_dialect(self) -> Dialect:
        return PGDialect(paramstyle="pyformat")  # type: ignore[no-untyped-call]

    def begin(self, cursor: Cursor, mode: Mode) -> None:
        verb = "BEGIN" if cursor.connection.autocommit else "SET TRANSACTION"
        cursor.execute(f"{verb} {_OPENINGS[mode]}")

    def join(self, cursor: Cursor, mode: Mode) -> None:
        cursor.execute(f"SAVEPOINT ratings; {_JOININGS[mode]}")

    def end(self, cursor: Cursor, *, commit: bool) -> None:
        if cursor.connection.autocommit:
            cursor.execute("COMMIT" if commit else "ROLLBACK")
        else:
            super().end(cursor, commit=commit)

    def is_conflict(self, error: Exception) -> bool:
        return getattr(getattr(error, "diag", None), "sqlstate", None) in _CONFLICTS

    @contextmanager
    def migration_lock(self, connection: Connection) -> Iterator[None]:
        with connection.execution_options(isolation_level="READ COMMITTED").begin():
            connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION})")
            yield

    def analyze(self, cursor: Cursor, tables: Iterable[Table]) -> None:
        cursor.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(table.name for table in tables)}")

    def among_many(self, members: Sequence[Any]) -> tuple[str, Params]:
        if not isinstance(members[0], tuple):
            listed = f"SELECT jsonb_array_elements_text(%(members)s::jsonb)::{_type_of(members[0])}"
            return f"= ANY (ARRAY({listed}))", {"members": to_json(members)}
        values = ", ".join(f"(m->>{position})::{_type_of(value)}" for position, value in enumerate(members[0]))
        return f"IN (SELECT {values} FROM jsonb_array_elements(%(members)s::jsonb) m)", {"members": to_json(members)}

    def insert(
        self,
        cursor: Cursor,
        table: Table,
        columns: tuple[str, ...],
        rows: Sequence[Row],
        *,
        skip_existing: bool,
    ) -> None:
        if len(rows) == 1:
            super().insert(cursor, table, columns, rows, skip_existing=skip_existing)
        elif len(rows) >= COPY_FROM_ROWS and not skip_existing and hasattr(cursor, "copy"):
            with cursor.copy(f"COPY {table.name} ({self.names(columns)}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            sql = self.insert_sql(table, columns, self._select(table, columns), skip_existing=skip_existing)
            cursor.execute(sql, (to_json(_plain(rows)),))

    def insert_columns(self, cursor: Cursor, table: Table, columns: tuple[str, ...], values: Columns) -> None:
        """The binary format costs a third as much to write. Unlike text, it converts no value of another type."""
        if len(values[0]) < COPY_FROM_ROWS or not hasattr(cursor, "copy"):
            super().insert_columns(cursor, table, columns, values)
            return
        with cursor.copy(f"COPY {table.name} ({self.names(columns)}) FROM STDIN (FORMAT BINARY)") as copy:
            copy.set_types([_stored_type(table.c[name]) for name in columns])
            for row in zip(*values, strict=True):
                copy.write_row(row)

    def update(
        self, cursor: Cursor, table: Table, columns: tuple[str, ...], by: tuple[str, ...], rows: Sequence[Row]
    ) -> None:
        if len(rows) < JOIN_FROM_ROWS:
            for row in rows:
                super().update(cursor, table, columns, by, [row])
            return
        values = ", ".join(f"{name} = given.{name}" for name in map(self._quote, columns))
        match = " AND ".join(f"target.{name} = given.{name}" for name in map(self._quote, by))
        given = f"({self._select(table, columns + by)}) AS given ({self.names(columns + by)})"
        cursor.execute(
            f"UPDATE {table.name} AS target SET {values} FROM {given} WHERE {match}", (to_json(_plain(rows)),)
        )

    def _select(self, table: Table, columns: tuple[str, ...]) -> str:
        """Rows from one JSON parameter. Its size is hidden from the planner, which so keeps to the indexes."""
        types = (_stored_type(table.c[name]) for name in columns)
        values = ", ".join(f"(m->>{position})::{name}" for position, name in enumerate(types))
        return f"SELECT {values} FROM jsonb_array_elements(%s::jsonb) m"


def _set_up(connection: Any, _: object) -> None:
    """Behind a pooler, which greets us with a process id of its own, a prepared statement may be another client's."""
    if connection.execute("SELECT pg_backend_pid()").fetchone()[0] != connection.info.backend_pid:
        connection.prepare_threshold = None


_TYPES: dict[type, str] = {int: "bigint", str: "text", float: "float8", bool: "boolean"}
_NARROW_TYPES: dict[type, str] = {SmallInteger: "smallint", Integer: "integer"}


def _stored_type(column: Column[Any]) -> str:
    kind = getattr(column.type, "impl", column.type)
    return _NARROW_TYPES.get(type(kind)) or _TYPES[kind.python_type]


def _type_of(value: object) -> str:
    return _TYPES[type(value)]


def _plain(rows: Sequence[Row]) -> list[Row]:
    return list(map(tuple, rows))  # orjson refuses named tuples
