"""What an export reads: all items, or those that changed, from one snapshot."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import bindparam, select

from ratings.db.backends.base import Row
from ratings.db.schema import items
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.model import Model
from ratings.operations.feed import changed_rows, removed_ids, stamp_of, token_of
from ratings.operations.paging import keyed, pages
from ratings.operations.place import CatalogState, Place
from ratings.operations.presenting import WITH_FAMILY, item_columns
from ratings.operations.stamping import last_stamp, stamp_cleared

_OURS = items.c.catalog_pk == bindparam("catalog")
_ALL = keyed(select(*item_columns(items)).where(_OURS), items.c.id)
_VARIANTS = select(*item_columns()).select_from(WITH_FAMILY).where(_OURS, among(items.c.id))
_PARENT = _ALL.selected_columns.keys().index("parent")


@dataclass(frozen=True)
class Extract:
    """Pages of `item_columns` and of deleted ids, which are read as they are asked for."""

    model: Model
    rows: Iterator[Sequence[Row]]
    removed: Iterator[list[str]]
    next_token: str | None


@contextmanager
def everything(place: Place) -> Iterator[Extract]:
    """Every item, by id. This writes nothing, so it can be read from a replica."""
    with place.snapshot() as (tx, catalog):
        yield Extract(catalog.model, _all_rows(tx, catalog), removed_ids(tx, catalog, 0), None)


def _all_rows(tx: Transaction, catalog: CatalogState) -> Iterator[Sequence[Row]]:
    """Only the variants are read again with their families: joining every row would double the cost."""
    for rows in pages(tx, _ALL, "", catalog=catalog.pk):
        ids = [row[0] for row in rows if row[_PARENT] is not None]
        variants = {row[0]: row for row in tx.all(_VARIANTS, catalog=catalog.pk, among=ids)}
        yield [variants.get(row[0], row) for row in rows] if variants else rows


@contextmanager
def changed_since(place: Place, token: str | None) -> Iterator[Extract]:
    """All that the feed holds after a token, with the token that follows it."""
    since = stamp_of(place, token)
    stamp_cleared(place)
    with place.snapshot() as (tx, catalog):
        next_token = token_of(catalog, last_stamp(tx, catalog))
        yield Extract(catalog.model, changed_rows(tx, catalog, since), removed_ids(tx, catalog, since), next_token)
