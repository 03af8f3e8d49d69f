"""The handle through which operations run their statements."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ClauseElement, Select, Table

from ratings.db.backends.base import Backend, Columns, Cursor, Row


class Transaction:
    """Statements kept in a constant are compiled once. Rows hold the driver's own values, so a boolean may
    come as 0 or 1 and a sum as a Decimal. For a list of values use `among`, not `in_`."""

    __slots__ = ("backend", "cursor", "hosted")

    def __init__(self, backend: Backend, cursor: Cursor, *, hosted: bool) -> None:
        self.backend = backend
        self.cursor = cursor
        self.hosted = hosted

    def all(self, statement: ClauseElement, /, **params: Any) -> Sequence[Any]:
        return self.cursor.fetchall() if self._execute(statement, params) else ()

    def one(self, statement: ClauseElement, /, **params: Any) -> Row | None:
        rows = self.all(statement, **params)
        return rows[0] if rows else None

    def values(self, statement: ClauseElement, /, **params: Any) -> list[Any]:
        """The first column of every row."""
        return [row[0] for row in self.all(statement, **params)]

    def columns(self, statement: Select[Any], /, **params: Any) -> Columns:
        """Many rows of whole numbers and text, as a sequence for each column. Floats could lose digits."""
        width = len(statement.selected_columns)
        if "among" in params and not params["among"]:
            return [()] * width
        return self.backend.columns(self.cursor, *self.backend.render(statement, params), width)

    def run(self, statement: ClauseElement, /, **params: Any) -> int:
        """Run a statement that changes rows, and return how many it matched."""
        return int(self.cursor.rowcount) if self._execute(statement, params) else 0

    def insert(
        self, table: Table, columns: tuple[str, ...], rows: Sequence[Row], *, skip_existing: bool = False
    ) -> None:
        if rows:
            self.backend.insert(self.cursor, table, columns, rows, skip_existing=skip_existing)

    def insert_columns(self, table: Table, columns: tuple[str, ...], values: Columns) -> None:
        """`insert` for rows that are held as a sequence for each column, of values of just that column's type."""
        if values[0]:
            self.backend.insert_columns(self.cursor, table, columns, values)

    def update(self, table: Table, columns: tuple[str, ...], by: tuple[str, ...], rows: Sequence[Row]) -> None:
        """Each row holds the new values of `columns`, then the values of `by` that find its place."""
        if rows:
            self.backend.update(self.cursor, table, columns, by, rows)

    def analyze(self, *tables: Table) -> None:
        self.backend.analyze(self.cursor, tables)

    def _execute(self, statement: ClauseElement, params: dict[str, Any]) -> bool:
        if "among" in params and not params["among"]:
            return False
        self.cursor.execute(*self.backend.render(statement, params))
        return True
