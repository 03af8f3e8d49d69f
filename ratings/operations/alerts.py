"""Storing, listing and dismissing the alerts that runs find."""

import math
import re
from collections.abc import Sequence
from operator import eq
from typing import NamedTuple

import orjson
from sqlalchemy import and_, bindparam, func, or_, select, update

from ratings.db.backends.base import Row
from ratings.db.schema import alerts, dismissals, holds, items, ratings, retractions
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.evidence import Counts, average
from ratings.domain.fields import shown
from ratings.domain.results import Page
from ratings.domain.runs import Alert, Sample
from ratings.domain.scale import Scale
from ratings.errors import NotFound
from ratings.operations.cursors import decode_cursor, encode_cursor
from ratings.operations.place import CatalogState, reads_snapshot, writes
from ratings.operations.recounting import variants_of
from ratings.operations.runs import latest_run
from ratings.operations.versions import KEY

_LARGEST_LOG = math.log(1e300)


class Finding(NamedTuple):
    """A row of `ratings_alerts`, before it is given to a run."""

    item_pk: int
    days: int
    since: int
    until: int
    recent: str
    earlier: str
    reported: int
    log_factor: float


# A run's windows start after what was dismissed, so a window that overlaps it was found before the dismissal.
_SEEN = func.coalesce(dismissals.c.until, 0)
_OF_RUN = (
    select(*alerts.c[*Finding._fields], alerts.c.run, items.c.id, items.c.title, _SEEN)
    .join_from(alerts, items, items.c.pk == alerts.c.item_pk)
    .outerjoin(dismissals, dismissals.c.item_pk == alerts.c.item_pk)
    .where(alerts.c.catalog_pk == bindparam("catalog"), alerts.c.run == bindparam("run"))
)
_ONE = _OF_RUN.where(alerts.c.item_pk == bindparam("item"))
_FACTOR = alerts.c.log_factor
_PAGE = (
    _OF_RUN.where(
        or_(bindparam("factor") > _FACTOR, and_(bindparam("factor") == _FACTOR, alerts.c.item_pk > bindparam("item")))
    )
    .order_by(_FACTOR.desc(), alerts.c.item_pk)
    .limit(bindparam("limit"))
)
_UNDISMISSED = alerts.c.since >= _SEEN
_ABOUT = and_(items.c.catalog_pk == bindparam("catalog"), items.c.id == bindparam("about"))
_DISMISS = (
    update(dismissals)
    .where(dismissals.c.item_pk == bindparam("item"), dismissals.c.until < bindparam("seen"))
    .values(until=bindparam("seen"))
)
# As a subquery it is found by its whole key. In a join, a database may walk all of the item's ratings for each hold.
_DATE = select(ratings.c.at).where(*map(eq, holds.c["item_pk", "source", "ref"], KEY), ratings.c.latest)
_HELD = (
    select(holds.c.item_pk, _DATE.scalar_subquery(), retractions.c.id)
    .join_from(holds, retractions, retractions.c.id == holds.c.retraction_id)
    .where(among(holds.c.item_pk))
    .where(retractions.c.restored_at.is_(None), retractions.c.created_at >= bindparam("found"))
    .order_by(retractions.c.created_at)
)


@writes
def store_alerts(tx: Transaction, catalog: CatalogState, run: int, findings: Sequence[Finding]) -> None:
    tx.insert(alerts, ("catalog_pk", "run", *Finding._fields), [(catalog.pk, run, *found) for found in findings])


@reads_snapshot
def list_alerts(
    tx: Transaction, catalog: CatalogState, about: str | None, dismissed: bool, limit: int, cursor: str | None
) -> Page[Alert]:
    listing = ("alerts", about, dismissed)
    run, factor, item = _start(tx, catalog) if cursor is None else decode_cursor(catalog, listing, cursor)
    statement = _PAGE if dismissed else _PAGE.where(_UNDISMISSED)
    if about is not None:
        statement = statement.where(_ABOUT)
    rows = tx.all(statement, catalog=catalog.pk, run=run, factor=factor, item=item, about=about, limit=limit + 1)
    next_cursor = None
    if len(rows) > limit:
        last = _finding(rows[limit - 1])
        next_cursor = encode_cursor(catalog, listing, (run, last.log_factor, last.item_pk))
    return Page(_alerts(tx, catalog, rows[:limit]), next_cursor)


def count_open(tx: Transaction, catalog: CatalogState) -> int:
    rows = tx.all(_OF_RUN.where(_UNDISMISSED), catalog=catalog.pk, run=_start(tx, catalog)[0])
    return len(rows) - len(_retractions(tx, list(map(_finding, rows))))


@reads_snapshot
def get_alert(tx: Transaction, catalog: CatalogState, alert: str) -> Alert:
    return _alerts(tx, catalog, [_row(tx, catalog, alert)])[0]


@writes
def dismiss(tx: Transaction, catalog: CatalogState, alert: str) -> Alert:
    found = _finding(_row(tx, catalog, alert))
    tx.insert(dismissals, ("item_pk", "until"), [(found.item_pk, found.until)], skip_existing=True)
    tx.run(_DISMISS, item=found.item_pk, seen=found.until)
    return _alerts(tx, catalog, [_row(tx, catalog, alert)])[0]


def _start(tx: Transaction, catalog: CatalogState) -> tuple[int, float, int]:
    """The place before the first alert of the latest run."""
    run = latest_run(tx, catalog, finished=True, nightly=True)
    return run.number if run else 0, 1e300, 0


def _row(tx: Transaction, catalog: CatalogState, alert: str) -> Row:
    parts = re.fullmatch(r"([0-9]{1,9})-([0-9]{1,18})", alert)
    row = tx.one(_ONE, catalog=catalog.pk, run=int(parts[1]), item=int(parts[2])) if parts else None
    if row is None:
        raise NotFound(f"the catalog '{catalog.name}' has no alert {shown(alert)}; list them to find its id")
    return row


def _finding(row: Row) -> Finding:
    return Finding._make(row[: len(Finding._fields)])


def _retractions(tx: Transaction, findings: Sequence[Finding]) -> dict[int, str]:
    """By item, the latest retraction that has taken ratings out of its window since one run found these."""
    if not findings:
        return {}
    by_member = {found.item_pk: found for found in findings}
    by_member |= {pk: by_member[parent_pk] for pk, parent_pk in variants_of(tx, list(by_member)).items()}
    held = tx.all(_HELD, among=list(by_member), found=findings[0].until)
    return {
        found.item_pk: retraction for pk, at, retraction in held if (found := by_member[pk]).since <= at < found.until
    }


def _alerts(tx: Transaction, catalog: CatalogState, rows: Sequence[Row]) -> list[Alert]:
    retracted = _retractions(tx, list(map(_finding, rows)))
    return [_alert(row, catalog.model.scale, retracted.get(row[0])) for row in rows]


def _alert(row: Row, scale: Scale, retraction: str | None) -> Alert:
    found, (run, item, title, seen) = _finding(row), row[len(Finding._fields) :]
    recent, earlier = (_sample(orjson.loads(counts), scale) for counts in (found.recent, found.earlier))
    shares = zip(scale.values, recent.counts.values(), earlier.counts.values(), strict=True)
    return Alert(
        id=f"{run}-{found.item_pk}",
        item=item,
        title=title,
        direction="up" if (recent.average or 0) > (earlier.average or 0) else "down",
        window_days=found.days,
        since=times.to_datetime(found.since),
        until=times.to_datetime(found.until),
        values=[value for value, new, old in shares if new * earlier.ratings > old * recent.ratings],
        recent=recent,
        earlier=earlier,
        reported=found.reported,
        bayes_factor=math.exp(min(found.log_factor, _LARGEST_LOG)),
        log_bayes_factor=found.log_factor,
        state="dismissed" if seen > found.since else "retracted" if retraction else "open",
        retraction=retraction,
        run=run,
    )


def _sample(counts: Counts, scale: Scale) -> Sample:
    return Sample(sum(counts), average(counts, scale.values), dict(zip(scale.labels, counts, strict=True)))
