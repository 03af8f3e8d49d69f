"""The one way to change items: lock their rows, change their states, and save.

Every write locks its items before it touches their history, and saving always writes their rows. That is what
orders writers on every database, and on Galera it is what makes writers on different nodes conflict.
"""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import bindparam, select

from ratings.db.backends.base import Row
from ratings.db.schema import items
from ratings.db.statements import among, through
from ratings.db.transaction import Transaction
from ratings.errors import Conflict
from ratings.operations import lists, names
from ratings.operations.place import CatalogState
from ratings.operations.states import (
    STATES,
    UNRATED,
    Derived,
    ItemState,
    StoredDescription,
    blank_state,
    derive,
    state_of,
)

_LOCK = STATES.order_by(items.c.pk).with_for_update()
_NAMED = (items.c.catalog_pk == bindparam("catalog"), among(items.c.id))
_KNOWN = select(items.c.id).where(*_NAMED)
_LOCK_IDS = through("ratings_items_by_id", items, _LOCK.where(*_NAMED))
# Saving raises the revision, so a row that is seen without one was inserted by this transaction, and is locked.
_INSERTED = through("ratings_items_by_id", items, select(items.c.pk, items.c.id).where(*_NAMED, items.c.revision == 0))
_LOCK_PKS = _LOCK.where(among(items.c.pk))
_REVISIONS = select(items.c.pk, items.c.revision).where(among(items.c.pk))

_BLANK = {
    "active": True,
    "ratings": 0,
    "estimated": False,
    "sort_key": UNRATED,
    "popularity": 0,
    "rated_at": 0,
    "revision": 0,
    "stamp": 0,
}
_SAVED = (*Derived._fields, "model_pk", "popularity", "rated_at", "revision")


def update_items(tx: Transaction, columns: tuple[str, ...], rows: list[Row], *, stamped: bool) -> None:
    """Write rows that end with the item's `pk`, and clear the items' stamps for the feed of changes.

    Unless some item is `stamped` the column is left alone, since even an equal value rewrites its index on SQLite.
    """
    if stamped:
        columns, rows = ("stamp", *columns), [(0, *row) for row in rows]
    tx.update(items, columns, ("pk",), rows)


class Ledger:
    """The items that a transaction holds, by `pk`. A variant is always held together with its parent."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.states: dict[int, ItemState] = {}
        self._on_old_snapshot = tx.hosted and tx.backend.sees_stale_rows

    def lock_ids(self, catalog: CatalogState, ids: Collection[str], *, create: bool) -> dict[str, ItemState]:
        known = wanted = sorted(ids)
        if create and self._on_old_snapshot:  # there, locking a missing row would lock the gap for all new items
            known = self.tx.values(_KNOWN, catalog=catalog.pk, among=wanted)
        found = {state.id: state for state in self._hold(self.tx.all(_LOCK_IDS, catalog=catalog.pk, among=known))}
        if create and len(found) < len(wanted):
            found.update((state.id, state) for state in self._create(catalog, [i for i in wanted if i not in found]))
        return found

    def _create(self, catalog: CatalogState, ids: list[str]) -> list[ItemState]:
        rows = [(catalog.pk, item, catalog.model.pk, *_BLANK.values()) for item in ids]
        self.tx.insert(items, ("catalog_pk", "id", "model_pk", *_BLANK), rows, skip_existing=True)
        inserted = self.tx.all(_INSERTED, catalog=catalog.pk, among=ids)
        created = [blank_state(pk, catalog.pk, item, catalog.model) for pk, item in inserted]
        self.states.update((state.pk, state) for state in created)
        if len(created) < len(ids):  # another writer got there first
            created = self._hold(self.tx.all(_LOCK_IDS, catalog=catalog.pk, among=ids))
        if len(created) < len(ids):
            raise Conflict("an item was deleted meanwhile; roll back and try again")
        return created

    def lock_pks(self, pks: Iterable[int]) -> list[ItemState]:
        """Items that no longer exist are left out."""
        return self._hold(self.tx.all(_LOCK_PKS, among=sorted(pks)))

    def family(self, state: ItemState) -> ItemState:
        """The item that holds this one's evidence: its parent, or else itself."""
        parent_pk = state.description.parent_pk
        return state if parent_pk is None else self.states[parent_pk]

    def save(self, *, afresh: bool = False) -> None:
        """Rescore and write the changed items. `afresh` trusts nothing about their rows in the lists."""
        changed = [state for state in self.states.values() if state.changed]
        derive(changed)
        rows = [(*s.derived, s.model.pk, s.popularity, s.rated_at, s.revision + 1, s.pk) for s in changed]
        update_items(self.tx, _SAVED, rows, stamped=any(state.stamp for state in changed))
        if described := [(*s.description, s.pk) for s in changed if s.description != s.stored_description]:
            self.tx.update(items, StoredDescription._fields, ("pk",), described)
        if len(changed) < len(self.states):
            touched = [(state.revision + 1, state.pk) for state in self.states.values() if not state.changed]
            self.tx.update(items, ("revision",), ("pk",), touched)
        lists.write_rows(self.tx, changed, afresh=afresh)
        names.write_rows(self.tx, changed, afresh=afresh)

    def _hold(self, rows: Sequence[Row]) -> list[ItemState]:
        states = [self.states.get(row[0]) or self.states.setdefault(row[0], state_of(self.tx, row)) for row in rows]
        if self._on_old_snapshot:
            self._require_current_snapshot(states)
        if parents := {pk for s in states if (pk := s.description.parent_pk) is not None and pk not in self.states}:
            self.lock_pks(parents)
        return states

    def _require_current_snapshot(self, states: list[ItemState]) -> None:
        """Under REPEATABLE READ a lock sees the newest row, while history is read from the host's snapshot."""
        seen = dict(self.tx.all(_REVISIONS, among=[state.pk for state in states]))
        if any(seen.get(state.pk) != state.revision for state in states):
            raise Conflict("the item changed since this transaction's snapshot; roll back and try again")
