"""Finding the ratings that match a filter."""

from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, Integer, Select, bindparam, func, literal_column, or_, select, tuple_

from ratings.db.backends.base import Row
from ratings.db.schema import items, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.entries import RatingFilter
from ratings.domain.results import Page, Rating
from ratings.domain.scale import Scale
from ratings.errors import Invalid
from ratings.operations.cursors import decode_cursor, encode_cursor
from ratings.operations.place import CatalogState, reads_snapshot
from ratings.operations.raters import RATER_ON_ITEM, hash_rater, items_rated_by, on_item, through_raters
from ratings.operations.recounting import variants_of
from ratings.operations.versions import BY_ID, VERSIONS, Dated, Version

_OWNER = items.alias("owner")
# Joined in a statement that has a third table, the items may lead PostgreSQL to walk all of an item's ratings for each.
_ITEM_ID = select(_OWNER.c.id).where(_OWNER.c.pk == ratings.c.item_pk).scalar_subquery()
LATEST_VERSIONS = VERSIONS.add_columns(_ITEM_ID).where(ratings.c.latest)
"""Rows of a `Version`, then its item's id."""

_TIE_BREAKERS = ("item_pk", "ref", "source")  # as in the primary key, with which the index by date goes on
_NEWEST_FIRST = [column.desc() for column in ratings.c["at", *_TIE_BREAKERS]]

_ZERO = literal_column("0", Integer)
_ITEM = select(items.c.pk).where(items.c.catalog_pk == bindparam("catalog"), items.c.id == bindparam("item"))


def member_pks(tx: Transaction, catalog: CatalogState, item: str) -> list[int]:
    """The item and its variants; none if it is unknown."""
    pks = tx.values(_ITEM, catalog=catalog.pk, item=item)
    return [*pks, *variants_of(tx, pks)]


def matching(tx: Transaction, catalog: CatalogState, wanted: RatingFilter) -> tuple[Select[Any], dict[str, Any]]:
    """The statement, with its parameters, for the `LATEST_VERSIONS` that match. An item brings its variants."""
    if not any(field is not None for field in wanted):
        raise Invalid(f"say which ratings, by at least one of {', '.join(RatingFilter._fields)}", "filter")
    if wanted.since is not None and wanted.until is not None and wanted.since > wanted.until:
        raise Invalid("since must be earlier than until; swap them", "since")
    conditions: list[ColumnElement[bool]] = [items.c.catalog_pk == catalog.pk]
    params: dict[str, Any] = {}
    if wanted.rater is not None:
        rater = hash_rater(wanted.rater, catalog.salt)
        pks = items_rated_by(tx, rater) if wanted.item is None else member_pks(tx, catalog, wanted.item)
        conditions.append(RATER_ON_ITEM)
        params["among"] = [on_item(rater, pk) for pk in pks]
    elif wanted.item is not None:
        conditions = [among(ratings.c.item_pk)]
        params["among"] = member_pks(tx, catalog, wanted.item)
    if wanted.id is not None:
        conditions.append(ratings.c.ref == BY_ID + wanted.id)
    if wanted.source is not None:
        conditions.append(ratings.c.source == wanted.source)
    if wanted.values is not None:
        conditions.append(or_(*(ratings.c.level == level for level in levels_of(wanted, catalog.model.scale))))
    if wanted.since is not None:
        conditions.append(ratings.c.at >= wanted.since)
    if wanted.until is not None:
        conditions.append(ratings.c.at < wanted.until)
    if (wanted.since, wanted.until) != (None, None):
        conditions.append(ratings.c.dated != int(Dated.NO))
    statement = LATEST_VERSIONS.join(items, items.c.pk == ratings.c.item_pk).where(*conditions)
    return statement if wanted.rater is None else through_raters(statement), params


def levels_of(wanted: RatingFilter, scale: Scale) -> list[int]:
    return sorted({scale.level(value, "values") for value in wanted.values or ()})


@reads_snapshot
def list_ratings(
    tx: Transaction, catalog: CatalogState, wanted: RatingFilter, limit: int, cursor: str | None
) -> Page[Rating]:
    statement, params = matching(tx, catalog, wanted)
    listing = ("ratings", *wanted._replace(values=tuple(levels_of(wanted, catalog.model.scale))))
    return page_of_ratings(tx, catalog, statement, params, listing, limit, cursor, by_date=wanted.id is None)


def page_of_ratings(
    tx: Transaction,
    catalog: CatalogState,
    statement: Select[Any],
    params: dict[str, Any],
    listing: tuple[object, ...],
    limit: int,
    cursor: str | None,
    *,
    by_date: bool = False,
) -> Page[Rating]:
    """A page, newest first, of a statement that narrows `LATEST_VERSIONS`.

    `by_date` allows walking an item's ratings by date, which is wasteful for a statement that knows their keys.
    """
    date = ratings.c.at if by_date else func.coalesce(ratings.c.at, _ZERO)  # which no index serves
    statement = statement.where(date >= _ZERO)  # without this, PostgreSQL passes over its partial index by date
    if cursor is not None:
        at, *key = decode_cursor(catalog, listing, cursor)
        statement = statement.where(date <= at, (date < at) | (tuple_(*ratings.c[*_TIE_BREAKERS]) < tuple_(*key)))
    rows = tx.all(statement.order_by(*_NEWEST_FIRST).limit(limit + 1), **params)
    next_cursor = None
    if len(rows) > limit:
        last = Version._make(rows[limit - 1][:-1])
        next_cursor = encode_cursor(catalog, listing, attrgetter("at", *_TIE_BREAKERS)(last))
    return Page([_rating(row, catalog.model.scale) for row in rows[:limit]], next_cursor)


def _rating(row: Row, scale: Scale) -> Rating:
    version = Version._make(row[:-1])
    return Rating(
        item=row[-1],
        id=version.ref[1:] if version.ref.startswith(BY_ID) else None,
        source=version.source,
        value=None if version.level is None else scale.values[version.level],
        at=None if version.dated == Dated.NO else times.to_datetime(version.at),
        updated_at=times.to_datetime(version.version),
        published=bool(version.published) and version.dropped_at is None,
        verified=bool(version.verified),
        retracted=bool(version.held),
    )
