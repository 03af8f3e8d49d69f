"""Reading items by id, and ordering a given set of them."""

from collections.abc import Sequence
from hashlib import blake2b

from sqlalchemy import bindparam, select

from ratings.db.backends.base import Row
from ratings.db.schema import items
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.results import DetailedItem, RankedItem
from ratings.domain.settings import Method
from ratings.operations.place import CatalogState, reads, reads_snapshot
from ratings.operations.presenting import (
    WITH_FAMILY,
    detailed_item,
    family,
    item_columns,
    ranked_items,
    score_position,
    unknown_row,
)
from ratings.operations.states import UNRATED, ItemState, read_states

_NAMED = (items.c.catalog_pk == bindparam("catalog"), among(items.c.id))
_ROWS = select(*item_columns(), family.c.tally).select_from(WITH_FAMILY).where(*_NAMED)
_FAMILIES = select(items.c.id, family.c.pk).select_from(WITH_FAMILY).where(*_NAMED)


def item_rows(tx: Transaction, catalog: CatalogState, ids: Sequence[str]) -> list[Row]:
    """A row of `item_columns` and the tally for each id, in order. An unknown id is unrated."""
    found = {row[0]: row for row in tx.all(_ROWS, catalog=catalog.pk, among=ids)}
    return [found.get(item) or unknown_row(item, catalog.model) for item in ids]


def families_of(tx: Transaction, catalog: CatalogState, ids: Sequence[str]) -> dict[str, ItemState]:
    """For each known id, the item that holds its evidence. Needs a snapshot."""
    pks = dict(tx.all(_FAMILIES, catalog=catalog.pk, among=ids))
    states = {state.pk: state for state in read_states(tx, list(set(pks.values())))}
    return {item: states[pk] for item, pk in pks.items()}


@reads
def look_up(tx: Transaction, catalog: CatalogState, ids: Sequence[str]) -> list[DetailedItem]:
    return [detailed_item(row, catalog.model) for row in item_rows(tx, catalog, ids)]


@reads
def rank(tx: Transaction, catalog: CatalogState, ids: Sequence[str], method: Method | None) -> list[RankedItem]:
    rows = item_rows(tx, catalog, sorted(set(ids)))
    return _ranked(catalog, rows, score_position(method or catalog.model.settings.method))


@reads_snapshot
def explore(tx: Transaction, catalog: CatalogState, ids: Sequence[str], seed: int | str) -> list[RankedItem]:
    """Order by one draw from each posterior. A draw depends only on the seed and on the item's family."""
    ids = sorted(set(ids))
    families, model = families_of(tx, catalog, ids), catalog.model
    known = [families.get(item) for item in ids]
    names = [state.id if state else item for item, state in zip(ids, known, strict=True)]
    draws = model.scoring.draws(
        [state.evidence if state else [0] * model.levels for state in known],
        [state.description.category if state else None for state in known],
        [state.popularity if state else 0 for state in known],
        [int.from_bytes(blake2b(f"{seed}\0{name}".encode(), digest_size=8).digest()) for name in names],
    )
    rows = item_rows(tx, catalog, ids)
    return _ranked(catalog, [(*row, draw) for row, draw in zip(rows, draws.tolist(), strict=True)], -1)


def _ranked(catalog: CatalogState, rows: list[Row], score: int) -> list[RankedItem]:
    """The rows come in id order, which the stable sort keeps among ties."""
    rows.sort(key=lambda row: UNRATED if row[score] is None else row[score], reverse=True)
    return ranked_items(rows, catalog.model.scale.labels, score)
