"""What a backend must do, and the parts that all do alike."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from copy import copy
from enum import Enum, auto
from typing import Any, ClassVar
from weakref import WeakKeyDictionary

from sqlalchemy import URL, ClauseElement, Connection, Dialect, Engine, Table
from sqlalchemy.sql.compiler import SQLCompiler

from ratings.db.statements import AMONG, number_last

Cursor = Any
"""A DB-API cursor."""

POOL_SIZE = 16
"""The connections that an engine of ours keeps. They are opened as needed, and the last one used goes out first."""

Row = tuple[Any, ...]
Columns = Sequence[Sequence[Any]]
Params = dict[str, Any]


class Mode(Enum):
    READ = auto()  # each statement stands alone
    SNAPSHOT = auto()  # all statements see one moment
    WRITE = auto()
    EXCLUSIVE = auto()  # waits for writes under way, and holds back new ones

    @property
    def writes(self) -> bool:
        return self in (Mode.WRITE, Mode.EXCLUSIVE)


class Backend(ABC):
    """Writers pass a *fence* together, and an exclusive transaction passes it alone.

    So once an exclusive transaction commits, no write that began before it is still to come.
    """

    extra: ClassVar[str]  # the package extra that installs the driver
    mark: ClassVar[str] = "%s"
    named_mark: ClassVar[str] = "%({})s"
    insert_verb: ClassVar[str] = "INSERT"
    update_verb: ClassVar[str] = "UPDATE"
    one_writer: ClassVar[bool] = False  # whether one write keeps all others waiting
    sees_stale_rows: ClassVar[bool] = False  # whether a host's transaction can lock rows newer than it reads

    def __init__(self, engine: Engine, *, owned: bool) -> None:
        self.engine = engine
        self.owned = owned
        self.dialect = self.compiling_dialect()
        self._quote = self.dialect.identifier_preparer.quote
        self._compiled: WeakKeyDictionary[ClauseElement, tuple[str, Params]] = WeakKeyDictionary()
        self._bulk_sql: dict[Row, str] = {}

    @classmethod
    @abstractmethod
    def create_engine(cls, url: URL) -> Engine:
        """An engine of our own. Its connections autocommit, so that a lone read costs one round trip."""

    @abstractmethod
    def compiling_dialect(self) -> Dialect:
        """A dialect that renders parameters as `named_mark`."""

    @abstractmethod
    def begin(self, cursor: Cursor, mode: Mode) -> None:
        """Start a transaction of our own."""

    @abstractmethod
    def join(self, cursor: Cursor, mode: Mode) -> None:
        """Get ready to write inside a host's transaction, and set the savepoint `ratings`."""

    @abstractmethod
    def is_conflict(self, error: Exception) -> bool:
        """Whether this error of the driver's means that the transaction may succeed if tried again."""

    @abstractmethod
    def migration_lock(self, connection: Connection) -> AbstractContextManager[None]:
        """A transaction in which no other process changes the schema."""

    @abstractmethod
    def among_many(self, members: Sequence[Any]) -> tuple[str, Params]:
        """The right-hand side of `among` for two members or more, with its parameters."""

    def as_guest(self) -> "Backend":
        """This backend for a host's connection, which is not set up as ours are."""
        guest = copy(self)
        guest.owned = False
        return guest

    def end(self, cursor: Cursor, *, commit: bool) -> None:
        connection = cursor.connection
        connection.commit() if commit else connection.rollback()

    def is_cluster(self, cursor: Cursor) -> bool:
        """Whether locks, and so the fence, are local to a node. Only writes to the same row conflict across nodes."""
        return False

    def autocommits(self, driver_connection: Any) -> bool:
        return bool(self.engine.dialect.detect_autocommit_setting(driver_connection))

    def analyze(self, cursor: Cursor, tables: Iterable[Table]) -> None:  # noqa: B027
        """Tell the planner about a bulk load, where it needs telling."""

    def rewind_log(self, cursor: Cursor) -> None:  # noqa: B027
        """Between a job's transactions, keep the database's log short, where that is not a server's own task."""

    def columns(self, cursor: Cursor, sql: str, params: Params, width: int) -> Columns:
        cursor.execute(sql, params)
        return list(zip(*cursor.fetchall(), strict=True)) or [()] * width

    def render(self, statement: ClauseElement, params: Params) -> tuple[str, Params]:
        compiled = self._compiled.get(statement)
        if compiled is None:
            compiled = self._compiled[statement] = self._compile(statement)
        sql, constants = compiled
        if "among" in params:
            clause, members = self._among(params.pop("among"))
            sql = sql.replace(AMONG, clause)
            params |= members
        return sql, constants | params if constants else params

    def _compile(self, statement: ClauseElement) -> tuple[str, Params]:
        compiled = statement.compile(dialect=self.dialect, compile_kwargs={"render_postcompile": False})
        assert isinstance(compiled, SQLCompiler)
        given = {name: bind.value for bind, name in compiled.bind_names.items() if not bind.required}
        return compiled.string, given

    def _among(self, members: Sequence[Any]) -> tuple[str, Params]:
        if isinstance(members[0], tuple) and isinstance(members[0][0], int):
            members = list(map(number_last, members))
        if len(members) > 1:
            return self.among_many(members)
        # Plain equality gets the best plan everywhere, and one member is the case of every single write.
        values = members[0] if isinstance(members[0], tuple) else members
        params = {f"m{position}": value for position, value in enumerate(values)}
        return f"= ({', '.join(map(self.named_mark.format, params))})", params

    def insert(
        self,
        cursor: Cursor,
        table: Table,
        columns: tuple[str, ...],
        rows: Sequence[Row],
        *,
        skip_existing: bool,
    ) -> None:
        key = ("insert", table, columns, skip_existing)
        if key not in self._bulk_sql:
            values = f"VALUES ({', '.join([self.mark] * len(columns))})"
            self._bulk_sql[key] = self.insert_sql(table, columns, values, skip_existing=skip_existing)
        self._run_each(cursor, self._bulk_sql[key], rows)

    def insert_columns(self, cursor: Cursor, table: Table, columns: tuple[str, ...], values: Columns) -> None:
        self.insert(cursor, table, columns, list(zip(*values, strict=True)), skip_existing=False)

    def insert_sql(self, table: Table, columns: tuple[str, ...], rows: str, *, skip_existing: bool) -> str:
        ending = self.skip_existing(columns) if skip_existing else ""
        return f"{self.insert_verb} INTO {table.name} ({self.names(columns)}) {rows} {ending}"

    def update(
        self, cursor: Cursor, table: Table, columns: tuple[str, ...], by: tuple[str, ...], rows: Sequence[Row]
    ) -> None:
        marks, rows = self.bind(rows)
        key = ("update", table, columns, by, marks)
        if key not in self._bulk_sql:
            terms = [f"{self._quote(name)} = {mark}" for name, mark in zip(columns + by, marks, strict=True)]
            values, match = ", ".join(terms[: len(columns)]), " AND ".join(terms[len(columns) :])
            self._bulk_sql[key] = f"{self.update_verb} {table.name} SET {values} WHERE {match}"
        self._run_each(cursor, self._bulk_sql[key], rows)

    def bind(self, rows: Sequence[Row]) -> tuple[tuple[str, ...], Sequence[Row]]:
        """What stands for each column in the statement, and the parameters for each row."""
        return (self.mark,) * len(rows[0]), rows

    def _run_each(self, cursor: Cursor, sql: str, rows: Sequence[Row]) -> None:
        cursor.execute(sql, rows[0]) if len(rows) == 1 else cursor.executemany(sql, rows)

    def skip_existing(self, columns: tuple[str, ...]) -> str:
        return "ON CONFLICT DO NOTHING"

    def names(self, columns: Iterable[str]) -> str:
        return ", ".join(map(self._quote, columns))
