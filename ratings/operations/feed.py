"""The feed of changes. A token is a stamp, and stands for all that was stamped up to it.

What a token has not seen is stamped later or still cleared. Cleared rows are reported too, so that an item which
is written all the time is not held back; they come again once they are stamped.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Column, Select, bindparam, select

from ratings.db.backends.base import Row
from ratings.db.schema import items, removals
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.results import Item
from ratings.errors import Invalid
from ratings.operations.cursors import decode_cursor, encode_cursor
from ratings.operations.paging import keyed, pages
from ratings.operations.place import CatalogState, Place, reads, reads_snapshot
from ratings.operations.presenting import WITH_FAMILY, item_columns, plain_item
from ratings.operations.stamping import last_stamp, stamp_cleared

_LISTING = ("changes",)


@dataclass(frozen=True)
class Changes:
    """Changed items as they are now, and the ids of deleted ones. No id is in both.

    Pass `next_token` as `since`: at once if there is `more`, and otherwise whenever you next look.
    """

    items: list[Item]
    removed: list[str]
    next_token: str
    more: bool


class _Log(NamedTuple):
    """The statements for one stamped table. Rows end with the key, and stamped ones start with the stamp."""

    stamped: Select[Any]
    cleared: Select[Any]
    below_keys: int | str

    @classmethod
    def by(cls, key: Column[Any], below_keys: int | str) -> "_Log":
        stamp, ours = key.table.c.stamp, key.table.c.catalog_pk == bindparam("catalog")
        stamped, cleared = select(stamp, key).where(ours), select(key).where(ours, stamp == 0)
        return cls(keyed(stamped, stamp), keyed(cleared, key), below_keys)


class _Entry(NamedTuple):
    """A changed item's `pk`, or a deleted item's id."""

    stamp: int
    key: int | str


_ITEMS = _Log.by(items.c.pk, 0)
_REMOVALS = _Log.by(removals.c.id, "")
_ROWS = select(*item_columns()).select_from(WITH_FAMILY).order_by(items.c.pk)
_CHANGED = _ROWS.where(among(items.c.pk))
_VARIANTS = _ROWS.where(among(items.c.parent_pk))
_UNCHANGED_VARIANTS = _VARIANTS.where(items.c.stamp.between(1, bindparam("since")))
_PRESENT = select(items.c.id).where(items.c.catalog_pk == bindparam("catalog"), among(items.c.id))


def changes(place: Place, token: str | None, limit: int) -> Changes:
    since = stamp_of(place, token)
    stamp_cleared(place, limit)
    return _page(place, since, limit)


@reads
def stamp_of(tx: Transaction, catalog: CatalogState, token: str | None) -> int:
    if token is None:
        return 0
    (stamp,) = decode_cursor(catalog, _LISTING, token, "since")
    if stamp > last_stamp(tx, catalog):
        raise Invalid(
            "the token is newer than the database, which may have been restored from a backup;"
            " leave it out to start from the beginning",
            "since",
        )
    return int(stamp)


def token_of(catalog: CatalogState, stamp: int) -> str:
    return encode_cursor(catalog, _LISTING, [stamp])


@reads_snapshot
def _page(tx: Transaction, catalog: CatalogState, since: int, limit: int) -> Changes:
    entries = _first_entries(tx, catalog, since, limit + 1)
    page = entries[:limit]
    pks = [entry.key for entry in page if isinstance(entry.key, int)]
    rows = {row[0]: row for statement in (_CHANGED, _VARIANTS) for row in tx.all(statement, among=pks)}
    reached = max([since, *(entry.stamp for entry in page)])
    return Changes(
        [plain_item(row, catalog.model) for row in rows.values()],
        _still_gone(tx, catalog, [entry.key for entry in page if isinstance(entry.key, str)]),
        token_of(catalog, reached),
        more=len(entries) > limit and reached > since,  # asking again is no use while writes hold all that is left
    )


def _first_entries(tx: Transaction, catalog: CatalogState, since: int, size: int) -> list[_Entry]:
    """At least the first `size` entries after a stamp: the stamped ones in order, and then the cleared ones."""
    params, logs = {"catalog": catalog.pk, "size": size}, (_ITEMS, _REMOVALS)
    entries = sorted(_Entry(*row) for log in logs for row in tx.all(log.stamped, after=since, **params))
    if len(entries) < size:
        entries += [_Entry(0, key) for log in logs for key in tx.values(log.cleared, after=log.below_keys, **params)]
    return entries


def changed_rows(tx: Transaction, catalog: CatalogState, since: int) -> Iterator[Sequence[Row]]:
    """Pages of `item_columns`, with each item that changed after a stamp once. Needs a snapshot."""
    for pks in _keys(tx, catalog, _ITEMS, since):
        yield [*tx.all(_CHANGED, among=pks), *tx.all(_UNCHANGED_VARIANTS, among=pks, since=since)]


def removed_ids(tx: Transaction, catalog: CatalogState, since: int) -> Iterator[list[str]]:
    """Pages of the ids that were deleted after a stamp. Needs a snapshot."""
    return filter(None, (_still_gone(tx, catalog, ids) for ids in _keys(tx, catalog, _REMOVALS, since)))


def _keys(tx: Transaction, catalog: CatalogState, log: _Log, since: int) -> Iterator[list[Any]]:
    for statement, after in ((log.stamped, since), (log.cleared, log.below_keys)):
        for rows in pages(tx, statement, after, catalog=catalog.pk):
            yield [row[-1] for row in rows]


def _still_gone(tx: Transaction, catalog: CatalogState, ids: list[str]) -> list[str]:
    """An item that was created again is reported as changed instead."""
    present = set(tx.values(_PRESENT, catalog=catalog.pk, among=ids))
    return [item for item in ids if item not in present]
