"""Reading a long result a page at a time, so that memory stays flat with every driver."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam

from ratings.db.backends.base import Columns, Row
from ratings.db.transaction import Transaction

PAGE_ROWS = 2_000
COLUMN_ROWS = 20_000


def keyed(statement: Select[Any], key: ColumnElement[Any]) -> Select[Any]:
    """The first `size` rows whose `key` is above `after`. The key must be unique, and the first column."""
    return statement.where(key > bindparam("after")).order_by(key).limit(bindparam("size"))


def pages(tx: Transaction, statement: Select[Any], after: int | str, **params: Any) -> Iterator[Sequence[Row]]:
    """All rows of a `keyed` statement. They agree with one another only in a snapshot."""
    while rows := tx.all(statement, after=after, size=PAGE_ROWS, **params):
        yield rows
        after = rows[-1][0]


def column_pages(tx: Transaction, statement: Select[Any], after: int | str, **params: Any) -> Iterator[Columns]:
    """The same as `Transaction.columns` gives them."""
    while (columns := tx.columns(statement, after=after, size=COLUMN_ROWS, **params))[0]:
        yield columns
        after = max(columns[0])
