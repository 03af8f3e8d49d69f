"""Pages of a ranking, read from an index so that a page costs the same wherever it starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from sqlalchemy import Double, Integer, Select, bindparam, literal_column, select, true

from ratings.db.backends.base import Row
from ratings.db.schema import items, rankings
from ratings.db.statements import through
from ratings.db.transaction import Transaction
from ratings.domain.results import Ranking
from ratings.domain.settings import Method
from ratings.operations.cursors import decode_cursor, encode_cursor
from ratings.operations.lists import WHOLE_CATALOG, floor_for
from ratings.operations.place import CatalogState, Place, reads, reads_snapshot
from ratings.operations.presenting import item_columns, ranked_items, score_position
from ratings.operations.states import UNRATED

_ABOVE_ALL = -UNRATED


class Query(NamedTuple):
    method: Method | None = None
    category: str | None = None
    min_ratings: int = 0
    worst: bool = False


def top(place: Place, query: Query, limit: int, cursor: str | None) -> Ranking:
    single_statement = cursor is None and not query.worst
    return (_page_at_once if single_statement else _page_in_steps)(place, query, limit, cursor)


def read_page(tx: Transaction, catalog: CatalogState, query: Query, limit: int, cursor: str | None) -> Ranking:
    method = query.method or catalog.model.settings.method
    listing = ("ranking", method, *query[1:])
    scan = _Scan(tx, catalog.pk, method, query.category or WHOLE_CATALOG, query.min_ratings)
    if cursor is None:
        last_score, last_item, passed = UNRATED if query.worst else _ABOVE_ALL, None, 0
    else:
        last_score, last_item, passed = decode_cursor(catalog, listing, cursor)

    rows = [] if last_item is None else list(scan.tied(last_score, last_item, limit + 1))
    if len(rows) <= limit and (last_item is None or last_score != UNRATED):
        rows += (scan.better if query.worst else scan.worse)(last_score, limit + 1 - len(rows))

    page = ranked_items(rows[:limit], catalog.model.scale.labels, score_position(method), passed + 1)
    next_cursor = None
    if len(rows) > limit:
        next_cursor = encode_cursor(catalog, listing, (rows[limit - 1][-1], page[-1].id, passed + limit))
    return Ranking(page, next_cursor, method, catalog.rescoring)


_page_at_once = reads(read_page)
_page_in_steps = reads_snapshot(read_page)


@dataclass
class _Scan:
    """Runs of one list's index. Rows are `item_columns`, then the score that they are sorted by."""

    tx: Transaction
    catalog_pk: int
    method: Method
    category: str
    min_ratings: int

    def tied(self, score: float, after_item: str, limit: int) -> Sequence[Row]:
        return self._run("tied", score=score, item=after_item, limit=limit)

    def worse(self, score: float, limit: int) -> Sequence[Row]:
        return self._run("best" if score == _ABOVE_ALL else "worse", score=score, limit=limit)

    def better(self, score: float, limit: int) -> Sequence[Row]:
        """The next items above a score, worst first, and then the unrated ones.

        Read backwards, the index gives ties in falling id order, so the last tie is read again forwards.
        """
        rows = self._run("better", score=score, limit=limit)
        last_tie = rows[-1][-1] if len(rows) == limit else UNRATED
        whole = sorted((row for row in rows if row[-1] != last_tie), key=lambda row: (row[-1], row[0]))
        return [*whole, *self.tied(last_tie, "", limit - len(whole))]

    def _run(self, direction: "_Direction", limit: int, **params: object) -> Sequence[Row]:
        floor = floor_for(self.min_ratings)
        statement = _statement(self.method, direction, floor, self.min_ratings > floor, limit)
        return self.tx.all(
            statement, catalog=self.catalog_pk, category=self.category, min_ratings=self.min_ratings, **params
        )


_Direction = Literal["tied", "best", "worse", "better"]


@lru_cache(maxsize=512)
def _statement(method: Method, direction: _Direction, floor: int, filtered: bool, limit: int) -> Select[Any]:
    """It has as few parameters as can be, or PostgreSQL would plan it anew for every call."""
    score, start = rankings.c[method], bindparam("score", type_=Double)
    condition = {
        "tied": (score == start) & (rankings.c.item > bindparam("item")),
        "best": true(),
        "worse": score < start,
        "better": score > start,
    }[direction]
    order = (score, rankings.c.item.desc()) if direction == "better" else (score.desc(), rankings.c.item)
    page = (
        select(*item_columns(items), score.label("sorted_by"))
        .join_from(rankings, items, items.c.pk == rankings.c.item_pk)
        .where(
            rankings.c.catalog_pk == bindparam("catalog"),
            rankings.c.category == bindparam("category"),
            rankings.c.floor == literal_column(f"{floor:d}", Integer),
            rankings.c.ratings >= bindparam("min_ratings") if filtered else true(),
            condition,
        )
        .order_by(*order)
        .limit(literal_column(f"{limit:d}", Integer))
    )
    return through(f"ratings_rankings_by_{method}", rankings, page)
