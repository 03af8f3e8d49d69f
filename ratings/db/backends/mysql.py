"""MariaDB and MySQL, alone or in a Galera cluster. The fence is a lock on one row of `ratings_meta`.

Galera's locks are local to a node, and only writes to the same row conflict across nodes. An item that exists has such
a row. A write that creates one writes a *gate* instead, picked at random, and an exclusive transaction writes them all.
"""

import secrets
import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from typing import Any

from sqlalchemy import URL, Connection, Dialect, Engine, Table, create_engine, event
from sqlalchemy.dialects.mysql.pymysql import MySQLDialect_pymysql

from ratings.db.backends.base import POOL_SIZE, Backend, Cursor, Mode, Params, Row
from ratings.db.schema import items
from ratings.db.watchdog import CONNECT_SECONDS, KEEPALIVE_SECONDS, UNREACHABLE_SECONDS, Watchdog
from ratings.errors import Conflict, Unavailable

ROWS_PER_UPDATE = 100
GATES = 64

_FENCE = "SELECT value FROM ratings_meta WHERE name = 'fence'"
_CLOSE_FENCE = "UPDATE ratings_meta SET value = UUID() WHERE name = 'fence'"
_GALERA = "SHOW VARIABLES WHERE Variable_name = 'wsrep_on' AND Value = 'ON'"
_MIGRATION = "CONCAT('ratings', MD5(DATABASE()))"
_CONFLICTS = {
    1020,  # the row changed since the snapshot
    1205,  # lock time-out
    1213,  # deadlock, or lost certification
    1684,  # another node of a cluster is creating the table
}
_TCP_OPTIONS = {
    "TCP_KEEPIDLE": KEEPALIVE_SECONDS,
    "TCP_KEEPINTVL": KEEPALIVE_SECONDS,
    "TCP_USER_TIMEOUT": UNREACHABLE_SECONDS * 1000,
}


class MySQL(Backend):
    extra = "mysql"
    sees_stale_rows = True
    _galera: bool | None = None

    @classmethod
    def create_engine(cls, url: URL) -> Engine:
        if "+" not in url.drivername:
            url = url.set(drivername="mysql+pymysql")
        is_pymysql = url.get_driver_name() == "pymysql"
        # PyMySQL's `connect_timeout` ends before the server's greeting, so `read_timeout` covers the set-up.
        limits = ["connect_timeout", "read_timeout"] if is_pymysql else ["connect_timeout"]
        engine = create_engine(
            url.update_query_dict({**dict.fromkeys(limits, str(CONNECT_SECONDS)), **url.query, "charset": "utf8mb4"}),
            isolation_level="AUTOCOMMIT",
            pool_size=POOL_SIZE,
            pool_use_lifo=True,
            pool_reset_on_return=None,
        )
        event.listen(engine, "connect", _set_up)
        if is_pymysql:
            event.listen(engine, "connect", partial(_set_up_socket, limits_reads="read_timeout" in url.query))
            Watchdog(engine, lambda connection: connection._sock.fileno())
        return engine

    def compiling_dialect(self) -> Dialect:
        return MySQLDialect_pymysql(paramstyle="pyformat")

    def begin(self, cursor: Cursor, mode: Mode) -> None:
        if mode is Mode.SNAPSHOT:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            cursor.execute("START TRANSACTION READ ONLY")
            return
        if not self.owned:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")
        cursor.execute("START TRANSACTION")
        self._close_fence(cursor) if mode is Mode.EXCLUSIVE else cursor.execute(f"{_FENCE} LOCK IN SHARE MODE")

    def join(self, cursor: Cursor, mode: Mode) -> None:
        cursor.execute("SAVEPOINT ratings")
        cursor.execute(f"{_FENCE} LOCK IN SHARE MODE")
        current = cursor.fetchall()
        cursor.execute(_FENCE)
        if cursor.fetchall() != current:
            raise Conflict("the catalog changed since this transaction's snapshot; roll back and try again")
        if mode is Mode.EXCLUSIVE:
            self._close_fence(cursor)

    def _close_fence(self, cursor: Cursor) -> None:
        cursor.execute(_CLOSE_FENCE)
        self._write_gates(cursor, range(GATES))

    def _write_gates(self, cursor: Cursor, gates: Iterable[int]) -> None:
        """Their rows are deleted at once, which leaves nothing but the conflict."""
        if self.is_cluster(cursor):
            names = [f"'gate {gate:02}'" for gate in gates]
            rows = ", ".join(f"({name}, '')" for name in names)
            cursor.execute(f"INSERT INTO ratings_meta (name, value) VALUES {rows}")
            cursor.execute(f"DELETE FROM ratings_meta WHERE name IN ({', '.join(names)})")

    def is_cluster(self, cursor: Cursor) -> bool:
        if self._galera is None:
            self._galera = bool(cursor.execute(_GALERA))
        return self._galera

    def is_conflict(self, error: Exception) -> bool:
        return bool(error.args) and error.args[0] in _CONFLICTS

    @contextmanager
    def migration_lock(self, connection: Connection) -> Iterator[None]:
        with connection.execution_options(isolation_level="AUTOCOMMIT").begin():  # as DDL does here anyway
            if not connection.exec_driver_sql(f"SELECT GET_LOCK({_MIGRATION}, 600)").scalar():
                raise Unavailable("another process has been migrating this database for ten minutes")
            try:
                yield
            finally:
                connection.exec_driver_sql(f"DO RELEASE_LOCK({_MIGRATION})")

    def _among(self, members: Sequence[Any]) -> tuple[str, Params]:
        """To delete where several columns equal one row of values, MariaDB reads the whole table. Two rows it finds."""
        return super()._among([*members, *members] if len(members) == 1 and isinstance(members[0], tuple) else members)

    def among_many(self, members: Sequence[Any]) -> tuple[str, Params]:
        # One parameter for each value: PyMySQL escapes the text inside a sequence by backslashes alone, which
        # a server in NO_BACKSLASH_ESCAPES mode would read as SQL.
        params: Params = {}

        def mark(value: object) -> str:
            if isinstance(value, tuple):
                return f"({', '.join(map(mark, value))})"
            if isinstance(value, int):
                return str(value)
            params[name := f"m{len(params)}"] = value
            return f"%({name})s"

        return f"IN {mark(tuple(members))}", params

    def insert(
        self, cursor: Cursor, table: Table, columns: tuple[str, ...], rows: Sequence[Row], *, skip_existing: bool
    ) -> None:
        if table is items:
            self._write_gates(cursor, [secrets.randbelow(GATES)])
        super().insert(cursor, table, columns, rows, skip_existing=skip_existing)

    def update(
        self, cursor: Cursor, table: Table, columns: tuple[str, ...], by: tuple[str, ...], rows: Sequence[Row]
    ) -> None:
        """The drivers would send a statement for each row."""
        if len(rows) == 1:
            super().update(cursor, table, columns, by, rows)
            return
        names = list(map(self._quote, columns + by))
        terms = [f"target.{name} = given.{name}" for name in names]
        first, other = ", ".join(f"%s AS {name}" for name in names), ", ".join(["%s"] * len(names))
        for start in range(0, len(rows), ROWS_PER_UPDATE):
            some = rows[start : start + ROWS_PER_UPDATE]
            given = f"SELECT {first}" + f" UNION ALL SELECT {other}" * (len(some) - 1)
            cursor.execute(
                f"UPDATE ({given}) AS given STRAIGHT_JOIN {table.name} AS target FORCE INDEX (PRIMARY)"
                f" ON {' AND '.join(terms[len(columns) :])} SET {', '.join(terms[: len(columns)])}",
                list(chain.from_iterable(some)),
            )

    def skip_existing(self, columns: tuple[str, ...]) -> str:
        name = self._quote(columns[0])
        return f"ON DUPLICATE KEY UPDATE {name} = {name}"  # INSERT IGNORE would hide other errors too


def _set_up(connection: Any, _: object) -> None:
    with closing(connection.cursor()) as cursor:
        # Under REPEATABLE READ, locking a missing row and then inserting it deadlocks.
        cursor.execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
        cursor.execute("SET SESSION innodb_lock_wait_timeout = 10")
        if cursor.execute(_GALERA):
            cursor.execute("SET SESSION wsrep_sync_wait = 1")  # see what other nodes have acknowledged


def _set_up_socket(connection: Any, _: object, *, limits_reads: bool) -> None:
    """PyMySQL has no public way to do either."""
    if not limits_reads:
        connection._read_timeout = None
    for name, value in _TCP_OPTIONS.items():
        if hasattr(socket, name) and not connection.unix_socket:
            connection._sock.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
