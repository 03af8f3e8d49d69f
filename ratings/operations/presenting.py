"""Rows turned into the items that callers see."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from orjson import loads
from sqlalchemy import ColumnElement, FromClause, func

from ratings.db.backends.base import Row
from ratings.db.schema import items
from ratings.domain.evidence import average
from ratings.domain.model import Model
from ratings.domain.results import DetailedItem, Item, Outcome, RankedItem, Source, WrittenItem
from ratings.domain.settings import METHODS, Method
from ratings.operations.ledger import Ledger
from ratings.operations.place import CatalogState
from ratings.operations.states import Derived, ItemState, StoredDescription, decode_tally

Fields = dict[str, Any]
Result = TypeVar("Result")

family = items.alias("family")
WITH_FAMILY = items.join(family, family.c.pk == func.coalesce(items.c.parent_pk, items.c.pk))
"""Each item beside the row that holds its evidence: its parent's, or else its own."""

_DESCRIBED = StoredDescription._fields[:4]
_SHOWN = Derived._fields[:7]
_FIRST_SCORE = 1 + len(_DESCRIBED) + _SHOWN.index(METHODS[0])


def item_columns(scored: FromClause = family) -> list[ColumnElement[Any]]:
    """The columns that `item_fields` reads, with the counts and scores taken from `scored`."""
    return [*items.c["id", *_DESCRIBED], *scored.c[*_SHOWN]]


def score_position(method: Method) -> int:
    """Where the method's score is in a row of `item_columns`."""
    return _FIRST_SCORE + METHODS.index(method)


def item_fields(row: Row, labels: Sequence[str], score: int) -> Fields:
    """The fields of an `Item`, from a row that starts with `item_columns`."""
    item, title, categories, active, parent, counts, ratings, mean_rating, estimated, mean, bound, utility = row[:12]
    return {
        "id": item,
        "title": title,
        "categories": loads(categories) if categories else [],
        "active": bool(active),
        "parent": parent,
        "ratings": ratings,
        "average": mean_rating,
        "counts": dict(zip(labels, loads(counts))) if counts else dict.fromkeys(labels, 0),  # noqa: B905
        "estimated": bool(estimated),
        "score": row[score],
        "mean": mean,
        "lower_bound": bound,
        "utility": utility,
    }


def made(kind: type[Result], fields: Fields) -> Result:
    """`kind(**fields)` at a tenth of the cost, since a frozen dataclass would set each field by a call."""
    result = object.__new__(kind)
    object.__setattr__(result, "__dict__", fields)
    return result


def plain_item(row: Row, model: Model) -> Item:
    return made(Item, item_fields(row, model.scale.labels, score_position(model.settings.method)))


def ranked_items(rows: Iterable[Row], labels: Sequence[str], score: int, first: int = 1) -> list[RankedItem]:
    ranked = []
    for rank, row in enumerate(rows, first):
        fields = item_fields(row, labels, score)
        fields["rank"] = rank
        ranked.append(made(RankedItem, fields))
    return ranked


def unknown_row(item: str, model: Model) -> Row:
    """The row that an item would have if it were created now: `item_columns`, then its tally."""
    derived = Derived() if model.prior_scores is None else Derived(**model.prior_scores._asdict())
    return _row(item, StoredDescription(), derived)


def state_row(state: ItemState, scored: ItemState) -> Row:
    """The same row, for an item in memory and its family."""
    return _row(state.id, state.description, scored.derived)


def _row(item: str, description: StoredDescription, derived: Derived) -> Row:
    return (item, *description[: len(_DESCRIBED)], *derived[: len(_SHOWN)], derived.tally)


def detailed_fields(row: Row, model: Model) -> Fields:
    """The fields of a `DetailedItem`, from a row of `item_columns` and the tally."""
    scale, tally = model.scale, decode_tally(row[12])
    fields = item_fields(row, scale.labels, score_position(model.settings.method))
    fields["sources"] = {
        name: made(
            Source,
            {
                "ratings": sum(counts),
                "average": average(counts, scale.values, tally.estimates.get(name, 0.0)),
                "counts": dict(zip(scale.labels, counts)),  # noqa: B905
                "estimated": name in tally.estimates,
            },
        )
        for name, counts in sorted(tally.by_source().items())
    }
    return fields


def detailed_item(row: Row, model: Model) -> DetailedItem:
    return made(DetailedItem, detailed_fields(row, model))


def written_items(
    catalog: CatalogState, ledger: Ledger, states: Sequence[ItemState], outcomes: Sequence[Outcome]
) -> list[WrittenItem]:
    """An answer for each write, showing its item as the whole batch left it."""
    distinct = {state.pk: state for state in states}
    fields = {pk: detailed_fields(state_row(s, ledger.family(s)), catalog.model) for pk, s in distinct.items()}
    return [
        made(WrittenItem, {**fields[state.pk], "outcome": outcome})
        for state, outcome in zip(states, outcomes, strict=True)
    ]
