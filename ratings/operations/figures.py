"""A catalog's totals, categories and daily volume: counted on request while that is cheap, and else by each run."""

from dataclasses import dataclass

import orjson
from sqlalchemy import bindparam, case, delete, func, literal_column, or_, select

from ratings.db.schema import figures, items, rankings, ratings
from ratings.db.statements import through, to_json
from ratings.db.transaction import Transaction
from ratings.domain.times import DAY
from ratings.operations.lists import WHOLE_CATALOG
from ratings.operations.place import CatalogState
from ratings.operations.versions import COUNTED, Dated

FEW_ITEMS = 10_000
FEW_RATINGS = 50_000
RECOUNTED_DAYS = 7
TOLERATED_DRIFT = 0.001

_OURS = items.c.catalog_pk == bindparam("catalog")
_TOTALS = select(
    func.count() - func.count(items.c.parent_pk),
    func.count(items.c.average),
    func.count(case((~items.c.active & items.c.parent_pk.is_(None), 1))),
    func.count(items.c.parent_pk),
    func.coalesce(func.sum(items.c.ratings), 0),
    func.sum(items.c.average * items.c.ratings),
).where(_OURS)
_CATEGORIES = (
    select(rankings.c.category, func.count(), func.sum(rankings.c.ratings))
    .where(rankings.c.catalog_pk == bindparam("catalog"), rankings.c.category > WHOLE_CATALOG, rankings.c.floor == 0)
    .group_by(rankings.c.category)
)
_MIDNIGHT = (ratings.c.at - ratings.c.at % literal_column(str(DAY))).label("midnight")
_ALL_DAYS = (
    select(_MIDNIGHT, func.count())
    .join_from(items, ratings, ratings.c.item_pk == items.c.pk)
    .where(_OURS, COUNTED, ratings.c.dated != int(Dated.NO))
    .group_by(literal_column("midnight"))
)
# Only a parent's row knows when its variants were last rated.
_RECENT_DAYS = through("ratings_ratings_by_date", ratings, _ALL_DAYS).where(
    or_(items.c.rated_at >= bindparam("since"), items.c.parent_pk.is_not(None)), ratings.c.at >= bindparam("since")
)
_STORED = select(figures.c.document).where(figures.c.catalog_pk == bindparam("catalog"))
_FORGET = delete(figures).where(figures.c.catalog_pk == bindparam("catalog"))

Days = list[tuple[int, int]]
"""Midnights in order, each with the number of ratings dated in the day that it starts."""


@dataclass(frozen=True)
class Figures:
    """`categories` has each one's items and ratings. `dateless` is what `days` lacked when last counted in full."""

    as_of: int
    items: int
    rated_items: int
    inactive_items: int
    variants: int
    ratings: int
    average: float | None
    categories: dict[str, tuple[int, int]]
    days: Days
    dateless: int

    @property
    def costly(self) -> bool:
        return self.items + self.variants > FEW_ITEMS or self.ratings - self.dateless > FEW_RATINGS


def count_figures(tx: Transaction, catalog: CatalogState, now: int) -> Figures:
    ((heads, rated, inactive, variants, total, value),) = tx.all(_TOTALS, catalog=catalog.pk)
    total = int(total)
    categories = {name: (size, int(number)) for name, size, number in tx.all(_CATEGORIES, catalog=catalog.pk)}
    days, dateless = _volume(tx, catalog, total)
    average = value / total if total else None
    return Figures(now, heads, rated, inactive, variants, total, average, categories, days, dateless)


def _volume(tx: Transaction, catalog: CatalogState, total: int) -> tuple[Days, int]:
    """Counting every rating would be most of a night's work, so older days are kept while they still add up."""
    if (old := stored_figures(tx, catalog)) and old.costly:
        since = old.as_of - old.as_of % DAY - RECOUNTED_DAYS * DAY
        days = [day for day in old.days if day[0] < since]
        days += sorted(tx.all(_RECENT_DAYS, catalog=catalog.pk, since=since))
        dated = sum(number for _, number in days)
        if abs(total - dated - old.dateless) <= TOLERATED_DRIFT * dated:
            return days, old.dateless
    days = sorted(tx.all(_ALL_DAYS, catalog=catalog.pk))
    return days, total - sum(number for _, number in days)


def stored_figures(tx: Transaction, catalog: CatalogState) -> Figures | None:
    row = tx.one(_STORED, catalog=catalog.pk)
    return Figures(**orjson.loads(row[0])) if row else None


def store_figures(tx: Transaction, catalog: CatalogState, counted: Figures) -> None:
    tx.run(_FORGET, catalog=catalog.pk)
    tx.insert(figures, ("catalog_pk", "document"), [(catalog.pk, to_json(counted))])
