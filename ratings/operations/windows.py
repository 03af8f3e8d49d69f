"""Items' recent ratings beside their earlier ones, for each window that alerts look at."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import orjson
from sqlalchemy import and_, bindparam, func, select

from ratings.bayes.arrays import Integers
from ratings.db.backends.base import Columns
from ratings.db.schema import counts, dismissals, items, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.operations.histograms import counts_array
from ratings.operations.place import CatalogState, reads, reads_snapshot
from ratings.operations.recounting import variants_of
from ratings.operations.versions import COUNTED, Dated

WINDOW_DAYS = (1, 7, 30)
FEWEST_RATINGS = 19
"""With fewer, no split into recent and earlier ones can raise an alert: see `may_alert`."""

_MAY_ALERT = (items.c.active, items.c.ratings >= FEWEST_RATINGS)
_RATED_LATELY = select(items.c.pk).where(
    items.c.catalog_pk == bindparam("catalog"), items.c.rated_at >= bindparam("since"), *_MAY_ALERT
)
_FAMILIES = (
    select(items.c.pk, func.coalesce(dismissals.c.until, 0), items.c.counts)
    .outerjoin_from(items, dismissals, dismissals.c.item_pk == items.c.pk)
    .where(among(items.c.pk), *_MAY_ALERT)
)
_RATINGS = select(*ratings.c["item_pk", "level", "at"]).where(
    among(ratings.c.item_pk), ratings.c.at >= bindparam("since"), COUNTED, ratings.c.dated != int(Dated.NO)
)
_REPORT = select(*counts.c["item_pk", "source", "at", "counts", "dated", "average"])
_REPORTS_SINCE = _REPORT.where(among(counts.c.item_pk), counts.c.at >= bindparam("since"))
_last = (
    select(*counts.c["item_pk", "source"], func.max(counts.c.at).label("at"))
    .where(among(counts.c.item_pk), counts.c.at < bindparam("since"))
    .group_by(*counts.c["item_pk", "source"])
    .subquery()
)
_REPORTS_BEFORE = _REPORT.join_from(_last, counts, and_(*(column == counts.c[column.name] for column in _last.c)))


@dataclass(frozen=True)
class Windows:
    """`since` has the shape (items, windows), and the counts (items, windows, levels).

    `recent` includes `reported`, the rises in outside counts. Whatever has no date counts as earlier.
    """

    pks: Sequence[int]
    since: Integers
    recent: Integers
    reported: Integers
    earlier: Integers


@reads
def rated_lately(tx: Transaction, catalog: CatalogState, now: int) -> list[int]:
    return sorted(tx.columns(_RATED_LATELY, catalog=catalog.pk, since=now - WINDOW_DAYS[-1] * times.DAY)[0])


@reads_snapshot
def read_windows(tx: Transaction, catalog: CatalogState, wanted: Sequence[int], now: int) -> Windows:
    """The windows end at `now`, and none reaches back into what was dismissed."""
    oldest = now - WINDOW_DAYS[-1] * times.DAY
    pks, seen, stored = tx.columns(_FAMILIES, among=wanted)
    rows = {pk: row for row, pk in enumerate(pks)}
    rows |= {pk: rows[parent_pk] for pk, parent_pk in variants_of(tx, pks).items()}
    totals = counts_array(stored, catalog.model.levels).astype(np.int64)
    reaches = np.array([*WINDOW_DAYS, 0]) * times.DAY  # the last window is the future
    starts = np.maximum(now - reaches, np.array(seen, dtype=np.int64)[:, None])

    rated, levels, dates = tx.columns(_RATINGS, among=list(rows), since=oldest)
    own = _sums([list(map(rows.__getitem__, rated)), levels, dates, [1] * len(rated)], starts, totals.shape[1])
    outside = _sums(list(zip(*_steps(tx, rows, oldest), strict=True)), starts, totals.shape[1])
    reported = np.maximum(outside[:, :-1] - outside[:, -1:], 0)
    recent = own[:, :-1] - own[:, -1:] + reported
    earlier = np.maximum((totals - own[:, -1] - outside[:, -1])[:, None] - recent, 0)
    return Windows(pks, starts[:, :-1], recent, reported, earlier)


def _steps(tx: Transaction, rows: dict[int, int], since: int) -> Iterator[tuple[int, int, int, int]]:
    """How each level of each source's counts moved from one report to the next.

    A first report is no step. Nor is one between histograms estimated from averages, whose levels are a guess.
    """
    later = tx.all(_REPORTS_SINCE, among=list(rows), since=since)
    before = tx.all(_REPORTS_BEFORE, among=sorted({report[0] for report in later}), since=since)
    for old, new in pairwise(sorted([*before, *later])):
        pk, source, at, histogram, dated, average = new
        if old[:2] == (pk, source) and old[3] != histogram and dated and average is None and old[5] is None:
            for level, (was, number) in enumerate(zip(orjson.loads(old[3]), orjson.loads(histogram), strict=True)):
                yield rows[pk], level, at, number - was


def _sums(events: Columns, starts: Integers, levels: int) -> Integers:
    """Add up columns of (row, level, time, number) from each of the row's `starts` on."""
    row, level, at, number = np.array(events, dtype=np.int64).reshape(4, -1)
    sums = np.zeros((*starts.shape, levels), dtype=np.int64)
    for window in range(starts.shape[1]):
        np.add.at(sums[:, window], (row, level), number * (at >= starts[row, window]))
    return sums
