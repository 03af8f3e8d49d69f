"""The watch lists: items that are most likely bad, most divisive, and most in need of more ratings."""

from sqlalchemy import bindparam, select

from ratings.bayes.posterior import bounds, chance_below
from ratings.db.schema import items, rankings, shortlists
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.insight import WatchedItem, WatchKind, Watchlist
from ratings.operations.explaining import beliefs_of, threshold_on
from ratings.operations.lists import PROVEN, WHOLE_CATALOG
from ratings.operations.place import CatalogState, reads_snapshot
from ratings.operations.presenting import item_fields, score_position, state_row
from ratings.operations.shortlists import PICKED, Urgency, is_small
from ratings.operations.states import STATES, UNRATED, ItemState, state_of

_WATCHED = (items.c.active, items.c.parent_pk.is_(None), items.c.ratings > 0)
_ALL = STATES.where(items.c.catalog_pk == bindparam("catalog"), *_WATCHED)
_SOME = STATES.where(among(items.c.pk), *_WATCHED)
_PICKED = select(shortlists.c.item_pk).where(shortlists.c.catalog_pk == bindparam("catalog"))
_LOWEST = (
    select(rankings.c.item_pk)
    .where(rankings.c.catalog_pk == bindparam("catalog"), rankings.c.category == WHOLE_CATALOG)
    .where(rankings.c.floor == bindparam("floor"), rankings.c.mean > UNRATED)
    .order_by(rankings.c.mean, rankings.c.item.desc())
    .limit(PICKED // 2)
)


@reads_snapshot
def watchlist(tx: Transaction, catalog: CatalogState, kind: WatchKind, limit: int) -> Watchlist:
    model, complete = catalog.model, is_small(tx, catalog)
    scale, threshold = model.scale, threshold_on(model.scale, None)
    states = sorted(_candidates(tx, catalog, complete), key=lambda state: state.id)
    if not states:
        return Watchlist(kind, threshold, complete, [])
    priors, evidence = beliefs_of(states, model)
    urgency = Urgency(priors, evidence, model)
    order = (-urgency.on(kind)).argsort(kind="stable")[:limit]
    alpha, score = (priors + evidence)[order], score_position(model.settings.method)
    measures = zip(
        bounds(alpha, scale.values, model.settings.credibility)[:, 1].tolist(),
        chance_below(alpha, scale.values, threshold).clip(0, 1).tolist(),
        urgency.disagreement[order].tolist(),
        strict=True,
    )
    rows = [state_row(states[position], states[position]) for position in order]
    listed = [
        WatchedItem(**item_fields(row, scale.labels, score), upper_bound=upper, chance_below=chance, divisiveness=split)
        for row, (upper, chance, split) in zip(rows, measures, strict=True)
    ]
    return Watchlist(kind, threshold, complete, listed)


def _candidates(tx: Transaction, catalog: CatalogState, complete: bool) -> list[ItemState]:
    """The foot of the ranking joins the run's pick, so that an item that turned bad today is seen today."""
    if complete:
        return [state_of(tx, row) for row in tx.all(_ALL, catalog=catalog.pk)]
    pks = set(tx.values(_PICKED, catalog=catalog.pk))
    for floor in (0, PROVEN):
        pks.update(tx.values(_LOWEST, catalog=catalog.pk, floor=floor))
    return [state_of(tx, row) for row in tx.all(_SOME, among=sorted(pks))]
