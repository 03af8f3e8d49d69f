"""What a retraction would do to the scores."""

from collections import Counter

from sqlalchemy import func, literal_column

from ratings.db.schema import items, ratings
from ratings.db.transaction import Transaction
from ratings.domain.entries import RatingFilter
from ratings.domain.insight import Consequence
from ratings.domain.results import Item
from ratings.operations.listing import matching
from ratings.operations.place import CatalogState, reads_snapshot
from ratings.operations.presenting import plain_item, state_row
from ratings.operations.states import ItemState, derive, read_states
from ratings.operations.versions import COUNTED

_FAMILY = func.coalesce(items.c.parent_pk, items.c.pk)


@reads_snapshot
def consequences(tx: Transaction, catalog: CatalogState, wanted: RatingFilter, limit: int) -> list[Consequence]:
    """For the items that would lose the most ratings."""
    model = catalog.model
    statement, params = matching(tx, catalog, wanted)
    groups = [_FAMILY, *ratings.c["source", "level", "verified"]]
    if model.weighting.half_life:
        groups.append(ratings.c.at)
    at = ratings.c.at if model.weighting.half_life else literal_column("0")
    rows = tx.all(statement.with_only_columns(*groups[:4], at, func.count()).where(COUNTED).group_by(*groups), **params)

    losses = Counter[int]()
    for row in rows:
        losses[row[0]] += row[-1]
    worst_hit = sorted(losses, key=lambda pk: (-losses[pk], pk))[:limit]
    states = {state.pk: state for state in read_states(tx, worst_hit)}

    def shown(state: ItemState) -> Item:
        return plain_item(state_row(state, state), model)

    before = {pk: shown(state) for pk, state in states.items()}
    for pk, source, level, verified, date, number in rows:
        if pk in states:
            states[pk].count(source, level, date, verified, -number)
    derive(states.values())
    return [Consequence(before[pk], shown(states[pk])) for pk in worst_hit]
