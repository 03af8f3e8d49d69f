"""The read model: which ranked lists an item is in, and keeping its rows in them current.

There is a list for the whole catalog and one for each category. Each comes twice: with all its items (floor 0),
and with only those that have at least `PROVEN` ratings, so that a high `min_ratings` need not wade through
the long tail.
"""

from collections.abc import Sequence

from sqlalchemy import delete

from ratings.db.backends.base import Row
from ratings.db.schema import rankings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.settings import METHODS
from ratings.operations.states import UNRATED, ItemState, StoredDescription

WHOLE_CATALOG = ""
PROVEN = 10

COLUMNS = ("item_pk", "category", "floor", "catalog_pk", "item", "ratings", *METHODS)

_REMOVE = delete(rankings).where(among(rankings.c.item_pk))


def floor_for(ratings: int) -> int:
    return PROVEN if ratings >= PROVEN else 0


def rows_of(item: ItemState) -> list[Row]:
    if _listing(item.description, item.derived.ratings) is None:
        return []
    names, floors = (WHOLE_CATALOG, *item.categories), {0, floor_for(item.derived.ratings)}
    rest = (item.catalog_pk, item.id, *_sorted_by(item))
    return [(item.pk, name, floor, *rest) for name in names for floor in floors]


def write_rows(tx: Transaction, items: Sequence[ItemState], *, afresh: bool = False) -> None:
    """Bring the items' rows in line with their scores, moving those whose lists have changed."""
    stayed, left, entered = [], [], []
    for item in items:
        before = None if item.is_new else _listing(item.stored_description, item.stored.ratings)
        if afresh or before != _listing(item.description, item.derived.ratings):
            entered += rows_of(item)
            if afresh or before:
                left.append(item.pk)
        elif before:
            stayed.append((*_sorted_by(item), item.pk))
    tx.update(rankings, ("ratings", *METHODS), ("item_pk",), stayed)
    if left or entered:
        tx.run(_REMOVE, among=left)
        tx.insert(rankings, COLUMNS, entered)


def _listing(description: StoredDescription, ratings: int) -> tuple[str | None, int] | None:
    """What decides an item's lists, or None if it is in none."""
    if description.active and description.parent is None:
        return description.categories, floor_for(ratings)
    return None


def _sorted_by(item: ItemState) -> Row:
    derived = item.derived
    if derived.mean is None:
        return (0, UNRATED, UNRATED, UNRATED)
    return (derived.ratings, derived.mean, derived.lower_bound, derived.utility)
