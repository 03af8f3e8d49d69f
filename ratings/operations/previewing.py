"""The top of the ranking under a model that is not adopted. Nothing is stored."""

import heapq

from sqlalchemy import bindparam, select

from ratings.db.schema import rankings
from ratings.db.transaction import Transaction
from ratings.domain.model import Model
from ratings.domain.runs import Preview
from ratings.domain.settings import METHODS
from ratings.operations.catalogs import describe
from ratings.operations.lists import PROVEN, WHOLE_CATALOG
from ratings.operations.place import CatalogState, reads_snapshot
from ratings.operations.presenting import ranked_items, score_position, state_row
from ratings.operations.ranking import Query, read_page
from ratings.operations.recounting import move_to
from ratings.operations.rescoring import require_no_ratings
from ratings.operations.states import UNRATED, derive, read_states

SMALL_CATALOG = 5_000
"""Up to this many ranked items, a preview scores them all."""

LEADERS = 500

_LISTED = select(rankings.c.item_pk).where(
    rankings.c.catalog_pk == bindparam("catalog"),
    rankings.c.category == WHOLE_CATALOG,
    rankings.c.floor == bindparam("floor"),
)
_BEST = {
    method: _LISTED.order_by(rankings.c[method].desc(), rankings.c.item).limit(bindparam("size")) for method in METHODS
}
_FIRST_UNRATED = _BEST["mean"].where(rankings.c.mean == UNRATED)


@reads_snapshot
def preview_model(tx: Transaction, catalog: CatalogState, model: Model | None, limit: int) -> Preview:
    before = read_page(tx, catalog, Query(), limit, None).items
    if model is None:
        return Preview(describe(catalog), before, before, complete=True)
    if model.scale != catalog.model.scale:
        require_no_ratings(tx, catalog)
    pks = tx.values(_BEST["mean"], catalog=catalog.pk, floor=0, size=SMALL_CATALOG + 1)
    complete = len(pks) <= SMALL_CATALOG
    states = read_states(tx, pks if complete else _leaders(tx, catalog, limit))
    move_to(tx, states, model)
    derive(states)
    best = heapq.nsmallest(limit, states, key=lambda state: (-state.derived.sort_key, state.id))
    after = ranked_items((state_row(s, s) for s in best), model.scale.labels, score_position(model.settings.method))
    return Preview(describe(catalog._replace(model=model)), before, after, complete)


def _leaders(tx: Transaction, catalog: CatalogState, limit: int) -> list[int]:
    """Today's best by each method, among all items and among the proven ones, and the first of the unrated."""
    pks = set(tx.values(_FIRST_UNRATED, catalog=catalog.pk, floor=0, size=limit))
    for best in _BEST.values():
        for floor in (0, PROVEN):
            pks.update(tx.values(best, catalog=catalog.pk, floor=floor, size=LEADERS + limit))
    return sorted(pks)
