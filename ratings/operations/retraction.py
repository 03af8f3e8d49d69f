"""Retractions: a moderator's hold on the ratings that match a filter at the time, whatever is sent for them later."""

import secrets
from collections.abc import Sequence
from operator import eq
from typing import Any

import orjson
from sqlalchemy import Select, and_, bindparam, func, select, update

from ratings.db.backends.base import Row
from ratings.db.schema import holds, ratings, retractions
from ratings.db.statements import among, to_json
from ratings.db.transaction import Transaction
from ratings.domain import limits, times
from ratings.domain.entries import RatingFilter
from ratings.domain.fields import shown
from ratings.domain.results import Filter, Page, Rating, Retraction
from ratings.errors import Invalid, NotFound, TooLarge
from ratings.operations.cursors import decode_cursor, encode_cursor
from ratings.operations.ledger import Ledger
from ratings.operations.listing import LATEST_VERSIONS, levels_of, matching, page_of_ratings
from ratings.operations.place import CatalogState, reads_snapshot, writes
from ratings.operations.versions import KEY, Version

LISTED_RATINGS = 100

_COLUMNS = ("id", "filter", "note", "key_name", "created_at", "restored_at")
_ALL = select(*retractions.c[*_COLUMNS]).where(retractions.c.catalog_pk == bindparam("catalog"))
_BY_ID = _ALL.where(retractions.c.id == bindparam("retraction"))
_BY_KEY = _ALL.where(retractions.c.idempotency_key == bindparam("key")).with_for_update()
_RESTORE = (
    update(retractions)
    .where(retractions.c.id == bindparam("retraction"), retractions.c.catalog_pk == bindparam("catalog"))
    .where(retractions.c.restored_at.is_(None))
    .values(restored_at=bindparam("now"))
)
_HOLD_KEY = holds.c["item_pk", "source", "ref"]
# Left to itself, MariaDB may start from the ratings, and read them all.
_ITS_RATINGS = (
    LATEST_VERSIONS.join_from(holds, ratings, and_(*map(eq, _HOLD_KEY, KEY)))
    .where(holds.c.retraction_id == bindparam("retraction"))
    .prefix_with("STRAIGHT_JOIN", dialect="mysql")
    .with_hint(ratings, "FORCE INDEX (PRIMARY)", "mysql")
)
_STILL_HELD = (
    select(*_HOLD_KEY)
    .join(retractions, retractions.c.id == holds.c.retraction_id)
    .where(among(holds.c.item_pk), retractions.c.restored_at.is_(None))
)


@writes
def retract(
    tx: Transaction,
    catalog: CatalogState,
    wanted: RatingFilter,
    note: str | None,
    by: str | None,
    idempotency_key: str | None,
) -> Retraction:
    statement, params = matching(tx, catalog, wanted)
    row = (secrets.token_hex(6), _stored_filter(catalog, wanted), note, by, times.now(), None)
    columns = (*_COLUMNS, "catalog_pk", "idempotency_key")
    tx.insert(retractions, columns, [(*row, catalog.pk, idempotency_key)], skip_existing=idempotency_key is not None)
    first = idempotency_key is not None and tx.one(_BY_KEY, catalog=catalog.pk, key=idempotency_key)
    if first and first[0] != row[0]:
        if first[1] != row[1]:
            raise Invalid("this idempotency key was used for another retraction; send a new one", "idempotency_key")
        return _stored(tx, catalog, first)

    _require_within_limit(_sizes(tx, statement, params)[0])
    ledger = Ledger(tx)
    versions = _locked(ledger, statement, params)
    tx.insert(holds, ("item_pk", "source", "ref", "retraction_id"), [(*v[:3], row[0]) for v in versions])
    _set_held(ledger, [version for version in versions if not version.held], held=True)
    return _stored(tx, catalog, row)


@reads_snapshot
def preview_retraction(
    tx: Transaction, catalog: CatalogState, wanted: RatingFilter, note: str | None, by: str | None
) -> Retraction:
    row = (None, _stored_filter(catalog, wanted), note, by, times.now(), None)
    preview = _described(tx, catalog, row, *matching(tx, catalog, wanted))
    _require_within_limit(preview.count)
    return preview


@writes
def restore(tx: Transaction, catalog: CatalogState, retraction: str) -> Retraction:
    """Lift this retraction's hold; ratings that another one holds too stay out. Restoring again does nothing."""
    if tx.run(_RESTORE, catalog=catalog.pk, retraction=retraction, now=times.now()):
        ledger = Ledger(tx)
        versions = _locked(ledger, _ITS_RATINGS, {"retraction": retraction})
        still_held = set(tx.all(_STILL_HELD, among=list(ledger.states)))
        _set_held(ledger, [v for v in versions if v.held and v[:3] not in still_held], held=False)
    return _stored(tx, catalog, _row(tx, catalog, retraction))


@reads_snapshot
def get_retraction(tx: Transaction, catalog: CatalogState, retraction: str) -> Retraction:
    return _stored(tx, catalog, _row(tx, catalog, retraction))


@reads_snapshot
def list_retractions(tx: Transaction, catalog: CatalogState, limit: int, cursor: str | None) -> Page[Retraction]:
    made, statement = retractions.c.created_at, _ALL
    if cursor is not None:
        created_at, last = decode_cursor(catalog, ["retractions"], cursor)
        statement = statement.where((made < created_at) | ((made == created_at) & (retractions.c.id < last)))
    rows = tx.all(statement.order_by(made.desc(), retractions.c.id.desc()).limit(limit + 1), catalog=catalog.pk)
    last_row = rows[limit - 1] if len(rows) > limit else None
    next_cursor = last_row and encode_cursor(catalog, ["retractions"], (last_row[4], last_row[0]))
    return Page([_stored(tx, catalog, row) for row in rows[:limit]], next_cursor or None)


@reads_snapshot
def list_retracted(
    tx: Transaction, catalog: CatalogState, retraction: str, limit: int, cursor: str | None
) -> Page[Rating]:
    _row(tx, catalog, retraction)
    return page_of_ratings(tx, catalog, _ITS_RATINGS, {"retraction": retraction}, ("held", retraction), limit, cursor)


def _require_within_limit(count: int) -> None:
    if count > limits.RATINGS_PER_RETRACTION:
        raise TooLarge(f"a retraction holds at most {limits.RATINGS_PER_RETRACTION:,} ratings; narrow it", "filter")


def _locked(ledger: Ledger, statement: Select[Any], params: dict[str, Any]) -> list[Version]:
    """The statement's ratings as they stand once their items are locked."""
    ledger.lock_pks(ledger.tx.values(statement.with_only_columns(ratings.c.item_pk).distinct(), **params))
    return sorted(Version._make(row[:-1]) for row in ledger.tx.all(statement, **params) if row[0] in ledger.states)


def _set_held(ledger: Ledger, versions: Sequence[Version], *, held: bool) -> None:
    for version in versions:
        version._replace(held=False).count_in(ledger.family(ledger.states[version.item_pk]), -1 if held else 1)
    ledger.tx.update(ratings, ("held",), Version._fields[:3], [(held, *version[:3]) for version in versions])
    ledger.save()


def _row(tx: Transaction, catalog: CatalogState, retraction: str) -> Row:
    row = tx.one(_BY_ID, catalog=catalog.pk, retraction=retraction)
    if row is None:
        raise NotFound(f"the catalog '{catalog.name}' has no retraction {shown(retraction)}; list them to find its id")
    return row


def _stored_filter(catalog: CatalogState, wanted: RatingFilter) -> str:
    """The filter without its rater, so that no trace of them is left here after an erasure."""
    scale = catalog.model.scale
    values = [scale.values[level] for level in levels_of(wanted, scale)] or None
    return to_json(wanted._asdict() | {"rater": wanted.rater is not None, "values": values})


def _stored(tx: Transaction, catalog: CatalogState, row: Row) -> Retraction:
    return _described(tx, catalog, row, _ITS_RATINGS, {"retraction": row[0]})


def _described(
    tx: Transaction, catalog: CatalogState, row: Row, statement: Select[Any], params: dict[str, Any]
) -> Retraction:
    retraction, stored_filter, note, by, created_at, restored_at = row
    wanted = orjson.loads(stored_filter)
    window = {end: None if wanted[end] is None else times.to_datetime(wanted[end]) for end in ("since", "until")}
    count, item_count = _sizes(tx, statement, params)
    return Retraction(
        id=retraction,
        filter=Filter(**wanted | window),
        note=note,
        by=by,
        created_at=times.to_datetime(created_at),
        restored_at=None if restored_at is None else times.to_datetime(restored_at),
        count=count,
        items=item_count,
        ratings=page_of_ratings(tx, catalog, statement, params, (), LISTED_RATINGS, None).items,
    )


def _sizes(tx: Transaction, statement: Select[Any], params: dict[str, Any]) -> Row:
    """How many ratings the statement gives, and of how many items."""
    counting = statement.with_only_columns(func.count(), func.count(ratings.c.item_pk.distinct()))
    return tx.one(counting, **params) or (0, 0)
