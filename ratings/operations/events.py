"""A family's history as the changes that it made to the evidence."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Double, Integer, Select, and_, bindparam, func, literal_column, select

from ratings.db.backends.base import Row
from ratings.db.schema import ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.evidence import Weighting, shortfall
from ratings.domain.model import Model
from ratings.operations.recounting import REPORTS
from ratings.operations.versions import KEY, VERSIONS, Version


class Event(NamedTuple):
    """At `time` a level's count and weight moved. The weight is as it was then, before any later decay.

    `lacking` moves what the sum of values lacks to give the averages that counts were estimated from.
    """

    time: int
    level: int
    ratings: int
    weight: float
    lacking: float = 0.0


_SPANS_PER_HALF_LIFE = 20  # which makes six terms of the series exact to 1e-13

_STANDING = (among(ratings.c.item_pk), ~ratings.c.held)
_ENDED = ~ratings.c.latest | ratings.c.dropped_at.is_not(None)
_PASTS = select(*KEY).where(*_STANDING, _ENDED).distinct().subquery()
_WITH_A_PAST = VERSIONS.join(_PASTS, and_(*(column == _PASTS.c[column.name] for column in KEY)))


def weighting_at(weighting: Weighting, time: int) -> Weighting:
    """The same rule, with ages counted up to an earlier time."""
    return replace(weighting, as_of=time) if weighting.half_life and time < weighting.as_of else weighting


def read_events(tx: Transaction, members: Sequence[int], model: Model) -> list[Event]:
    """Oldest first. Times may be rounded down within their day."""
    return sorted([*_of_ratings(tx, members, model.weighting), *_of_reports(tx, members, model)])


@cache
def _first_look(grain: int, decays: bool) -> Select[Any]:
    """Latest versions counted in spans of time, and groups that only tell that some rating has a past.

    With decay, each also weighs exp(rate · its offset in the span). Not every SQLite has `exp`, so it is a series.
    """
    offset = ratings.c.at % literal_column(str(grain), Integer)
    groups = [ratings.c.at - offset, ratings.c.level, ratings.c.verified, _ENDED]
    totals: list[Any] = [func.count()]
    if decays:
        series: Any = 1.0
        for term in range(6, 0, -1):
            series = 1.0 + series * (1 / term) * bindparam("rate", type_=Double) * offset
        groups.append(ratings.c.at >= bindparam("as_of"))
        totals.append(func.sum(series))
    return select(*groups, *totals).where(*_STANDING, ratings.c.published | _ENDED).group_by(*groups)


def _spans(tx: Transaction, members: Sequence[int], weighting: Weighting) -> list[Row]:
    """Rows of time, level, verified, ended, count and weight. A span is a day, or less under a short half-life."""
    if weighting.half_life is None:
        return [(*row, row[-1]) for row in tx.all(_first_look(times.DAY, False), among=members)]
    halvings = max(math.ceil(math.log2(_SPANS_PER_HALF_LIFE * times.DAY / weighting.half_life)), 0)
    statement, rate = _first_look(times.DAY >> halvings, True), math.log(2) / weighting.half_life
    rows = tx.all(statement, among=members, rate=rate, as_of=weighting.as_of)
    return [
        (max(start, weighting.as_of), *kind, number, number) if fresh else (start, *kind, number, float(weight))
        for start, *kind, fresh, number, weight in rows
    ]


def _of_ratings(tx: Transaction, members: Sequence[int], weighting: Weighting) -> Iterator[Event]:
    """Most ratings have one version, so the database counts them, and only the others are read one by one."""
    any_past = False
    for at, level, verified, ended, number, weight in _spans(tx, members, weighting):
        if ended:
            any_past = True
        elif level is not None:
            yield Event(at, level, number, weight if verified else weight * weighting.unverified)
    versions = sorted(map(Version._make, tx.all(_WITH_A_PAST, among=members))) if any_past else []
    for _, group in groupby(versions, key=itemgetter(0, 1, 2)):
        yield from _of_versions(list(group), weighting)


def _of_versions(versions: list[Version], weighting: Weighting) -> Iterator[Event]:
    """What one rating's versions did, less the latest one's arrival at its date, which is counted already."""

    def event(time: int, level: int, version: Version, sign: int, dated: int) -> Event:
        return Event(time, level, sign, sign * weighting_at(weighting, time).of_rating(dated, version.verified))

    starts = [min(version.at for version in versions)]
    for version in versions[1:]:
        starts.append(max(version.version, version.at, starts[-1]))
    level = None
    for version, start, following in zip(versions, starts, [*starts[1:], None], strict=True):
        level = level if version.level is None else version.level
        if level is None or not version.published:
            continue
        dated = min(version.at, start)
        yield event(start, level, version, 1, dated)
        ends = [max(time, start) for time in (following, version.dropped_at) if time is not None]
        yield event(min(ends), level, version, -1, dated) if ends else event(version.at, level, version, -1, dated)


def _of_reports(tx: Transaction, members: Sequence[int], model: Model) -> Iterator[Event]:
    by_source = defaultdict(list)
    for pk, source, at, reported, average in sorted(tx.all(REPORTS, among=members), key=itemgetter(2)):
        by_source[pk, source].append((at, orjson.loads(reported), average))
    for reports in by_source.values():
        yield from _of_source(reports, model)


def _of_source(reports: list[tuple[int, list[int], float | None]], model: Model) -> Iterator[Event]:
    """A rise weighs in full when it is reported, and a fall takes its share of the weight that is left."""
    last_at, before, weights, lacked = 0, [0] * model.levels, [0.0] * model.levels, 0.0
    for at, reported, average in reports:
        ageing = weighting_at(model.weighting, at).decay(last_at)
        for level, (old, new) in enumerate(zip(before, reported, strict=True)):
            left = weights[level] * ageing
            change = new - old if new >= old else left * (new - old) / old
            weights[level] = left + change
            if new != old:
                yield Event(at, level, new - old, change)
        lacks = 0.0 if average is None else shortfall(reported, model.scale.values, average)
        if lacks != lacked:
            yield Event(at, 0, 0, 0.0, lacks - lacked)
        last_at, before, lacked = at, reported, lacks
