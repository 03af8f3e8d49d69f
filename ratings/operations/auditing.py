"""Comparing what is stored about items with what their history says."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

from sqlalchemy import bindparam, func, null, select, update

from ratings.db.backends.base import Row
from ratings.db.schema import counts, items, names, rankings, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.evidence import Tally
from ratings.operations import lists
from ratings.operations.ledger import Ledger
from ratings.operations.names import name_row
from ratings.operations.place import CatalogState, reads, reads_snapshot, writes
from ratings.operations.recounting import members_of, recount
from ratings.operations.states import STATES, Derived, ItemState, decode_tally, derive, state_of
from ratings.operations.versions import COUNTED

TOLERANCE = 1e-9

_ALL = select(items.c.pk).where(items.c.catalog_pk == bindparam("catalog")).order_by(items.c.pk)
# A damaged tally may not even be readable, so states are loaded without theirs.
_STATES = STATES.with_only_columns(
    *(null() if column is items.c.tally else column for column in STATES.selected_columns), items.c.tally
).where(among(items.c.pk))
_FORGET_TALLIES = update(items).where(among(items.c.pk)).values(tally=null())
_LISTED = select(*rankings.c[*lists.COLUMNS]).where(among(rankings.c.item_pk))
_NAMES = select(names).where(among(names.c.item_pk))
_LAST_DATES = [
    select(table.c.item_pk, func.max(table.c.at)).where(among(table.c.item_pk), standing).group_by(table.c.item_pk)
    for table, standing in ((ratings, COUNTED), (counts, counts.c.latest))
]


@dataclass(frozen=True)
class Mismatch:
    """An item whose stored `fields` differ from what its history gives."""

    item: str
    fields: list[str]


@reads
def all_items(tx: Transaction, catalog: CatalogState) -> list[int]:
    return tx.values(_ALL, catalog=catalog.pk)


@reads_snapshot
def audit(tx: Transaction, catalog: CatalogState, pks: Sequence[int]) -> dict[int, Mismatch]:
    states = []
    for row in tx.all(_STATES, among=pks):
        states.append(state := state_of(tx, row[:-1]))
        state.stored = state.stored._replace(tally=row[-1])
    rated_at = {state.pk: state.rated_at for state in states}
    _from_history(tx, states)
    named = {row[0]: row for row in tx.all(_NAMES, among=pks)}
    listed = defaultdict(list)
    for row in tx.all(_LISTED, among=pks):
        listed[row[0]].append(row)
    derive(states)
    return {
        state.pk: Mismatch(state.id, wrong)
        for state in states
        if (wrong := _wrong_fields(state, rated_at[state.pk], listed[state.pk], named.get(state.pk)))
    }


@writes
def repair(tx: Transaction, catalog: CatalogState, pks: Sequence[int]) -> None:
    tx.run(_FORGET_TALLIES, among=pks)
    ledger = Ledger(tx)
    _from_history(tx, ledger.lock_pks(pks))
    ledger.save(afresh=True)


def _from_history(tx: Transaction, states: list[ItemState]) -> None:
    for state in states:
        state.tally, state.changed = Tally(), True
    members = members_of(tx, [state for state in states if state.description.parent is None])
    recount(tx, members)
    for statement in _LAST_DATES:  # `rated_at` need only be no earlier than these
        for pk, at in tx.all(statement, among=list(members)):
            members[pk].note_date(at)


def _wrong_fields(state: ItemState, rated_at: int, listed: list[Row], name: Row | None) -> list[str]:
    stored, right = state.stored, state.derived
    wrong = [] if stored == right else [name for name in Derived._fields if _differs(name, stored, right, state)]
    rows = lists.rows_of(state)
    if len(rows) != len(listed) or not all(map(_close, sorted(rows), sorted(listed))):
        wrong.append("ranking")
    if rated_at != state.rated_at:
        wrong.append("rated_at")
    if name != name_row(state):
        wrong.append("name")
    return wrong


def _differs(name: str, stored: Derived, right: Derived, state: ItemState) -> bool:
    if name != "tally":
        return not _close(getattr(stored, name), getattr(right, name))
    try:
        return not _close(_essence(decode_tally(stored.tally), state), _essence(state.tally, state))
    except (ValueError, TypeError, AttributeError):
        return True


def _essence(tally: Tally, state: ItemState) -> Row:
    evidence = tally.evidence(state.model.weighting, state.model.levels)
    return tally.ratings, tally.reported, sorted(tally.estimates.items()), evidence


def _close(one: object, other: object) -> bool:
    """Equal, apart from the rounding of weights that were added up in another order."""
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(_close, one, other))
    return one == other
