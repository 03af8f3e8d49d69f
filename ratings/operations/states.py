"""An item's row in memory, and how its counts and scores follow from its tally."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import orjson
from sqlalchemy import select

from ratings.db.backends.base import Row
from ratings.db.schema import items
from ratings.db.statements import among, to_json
from ratings.db.transaction import Transaction
from ratings.domain.evidence import Tally, average
from ratings.domain.model import Model
from ratings.domain.settings import METHODS
from ratings.operations.models import load_model

UNRATED = -1e9
"""Stands for an unrated item's score wherever rows are sorted. It is below every value and utility."""


class StoredDescription(NamedTuple):
    title: str | None = None
    categories: str | None = None
    active: bool = True
    parent: str | None = None
    parent_pk: int | None = None
    category: str | None = None


class Derived(NamedTuple):
    """The columns that follow from an item's tally and model. The defaults are those of an unrated item."""

    counts: str | None = None
    ratings: int = 0
    average: float | None = None
    estimated: bool = False
    mean: float | None = None
    lower_bound: float | None = None
    utility: float | None = None
    tally: str | None = None
    sort_key: float = UNRATED


@dataclass(slots=True)
class ItemState:
    """An item stays under its own `model` until a sweep moves it on, so a write is right whenever it comes."""

    pk: int
    catalog_pk: int
    id: str
    model: Model
    popularity: int
    rated_at: int
    revision: int
    stamp: int
    description: StoredDescription
    stored_description: StoredDescription
    derived: Derived
    stored: Derived
    tally: Tally
    changed: bool

    @property
    def is_new(self) -> bool:
        return self.revision == 0

    @property
    def categories(self) -> list[str]:
        return orjson.loads(self.description.categories) if self.description.categories else []

    @property
    def evidence(self) -> Sequence[float]:
        return self.tally.evidence(self.model.weighting, self.model.levels)

    def count(self, source: str, level: int, at: int, verified: bool, change: int) -> None:
        """Add `change` such ratings, or take them away if it is negative."""
        model = self.model
        self.tally.count(source, level, change, model.levels)
        if not model.weighting.plain:
            self.tally.weigh(level, change * model.weighting.of_rating(at, verified), model.levels)
        self.changed = True

    def note_date(self, at: int) -> None:
        if at > self.rated_at:
            self.rated_at, self.changed = at, True


_HEAD = ("pk", "catalog_pk", "id", "model_pk", "popularity", "rated_at", "revision", "stamp")
_DESCRIBED_FROM = len(_HEAD)
_DERIVED_FROM = _DESCRIBED_FROM + len(StoredDescription._fields)
_UNDESCRIBED, _UNSCORED = StoredDescription(), Derived()
# These cost a third of what calling the classes does.
_description: Callable[[Row], StoredDescription] = partial(tuple.__new__, StoredDescription)
_derived: Callable[[Row], Derived] = partial(tuple.__new__, Derived)

STATES = select(*items.c[*_HEAD, *StoredDescription._fields, *Derived._fields])
_BY_PK = STATES.where(among(items.c.pk))


def read_states(tx: Transaction, pks: Sequence[int]) -> list[ItemState]:
    """Items to look at. To change them, lock them through a `Ledger`."""
    return [state_of(tx, row) for row in tx.all(_BY_PK, among=pks)]


def state_of(tx: Transaction, row: Row) -> ItemState:
    """Make a state from a row of `STATES`."""
    pk, catalog_pk, item_id, model_pk, popularity, rated_at, revision, stamp = row[:_DESCRIBED_FROM]
    description, derived = _description(row[_DESCRIBED_FROM:_DERIVED_FROM]), _derived(row[_DERIVED_FROM:])
    return ItemState(
        pk, catalog_pk, item_id, load_model(tx, model_pk), popularity, rated_at, revision, stamp,
        description, description, derived, derived, decode_tally(derived.tally), revision == 0,
    )  # fmt: skip


def blank_state(pk: int, catalog_pk: int, item_id: str, model: Model) -> ItemState:
    """An item that has just been created."""
    return ItemState(
        pk, catalog_pk, item_id, model, 0, 0, 0, 0, _UNDESCRIBED, _UNDESCRIBED, _UNSCORED, _UNSCORED, Tally(), True
    )


def decode_tally(stored: str | None) -> Tally:
    return Tally(*orjson.loads(stored)) if stored else Tally()


def _encode_tally(tally: Tally) -> str | None:
    parts = [tally.ratings, tally.reported, tally.estimates, tally.rating_weights, tally.reported_weights]
    while parts and not parts[-1]:
        parts.pop()
    return to_json(parts) if parts else None


def derive(states: Iterable[ItemState]) -> None:
    """Score the items, each under its own model, and set their `derived`."""
    by_model: dict[int, list[ItemState]] = defaultdict(list)
    for state in states:
        rated = state.tally.ratings or state.tally.reported
        if state.description.parent is None and (rated or state.model.settings.unrated == "prior"):
            by_model[state.model.pk].append(state)
        else:
            state.derived = _UNSCORED
    for group in by_model.values():
        _derive_under(group[0].model, group)


def _derive_under(model: Model, states: list[ItemState]) -> None:
    levels, values, method = model.levels, model.scale.values, METHODS.index(model.settings.method)
    counts = [state.tally.counts(levels) for state in states]
    evidence = counts if model.weighting.plain else [state.evidence for state in states]
    categories = [state.description.category for state in states]
    scores = model.scoring.scores(evidence, categories, [state.popularity for state in states]).tolist()
    for state, own_counts, own_scores in zip(states, counts, scores, strict=True):
        estimates = state.tally.estimates
        plain_average = average(own_counts, values, sum(estimates.values()) if estimates else 0.0)
        totals = (to_json(own_counts), sum(own_counts), plain_average, bool(estimates))
        state.derived = _derived((*totals, *own_scores, _encode_tally(state.tally), own_scores[method]))
