"""Finding the rows of a file that are stored already, but are known there by something else.

A rating is known by its id, by its rater, or by what its row says. Exports of one source that differ in this
cannot be matched, so the second would count everything again.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import product
from typing import NamedTuple

from sqlalchemy import bindparam, select

from ratings.db.schema import ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.entries import RatingEntry
from ratings.domain.fields import shown
from ratings.errors import Refused
from ratings.operations.matching import item_pks, keys_of, latest_versions
from ratings.operations.place import CatalogState, reads
from ratings.operations.raters import hashes_of
from ratings.operations.versions import BY_ID, BY_RATER, BY_ROW, Dated, Version

_KNOWN_BY = {BY_ID: "with review ids", BY_RATER: "with raters but no review ids", BY_ROW: "without ids or raters"}
_MINUTE = 60 * times.SECOND

_WITH_REFS = (
    select(ratings.c.item_pk)
    .where(among(ratings.c.item_pk), ratings.c.ref >= bindparam("first"), ratings.c.ref < bindparam("last"))
    .where(ratings.c.imported, ratings.c.dropped_at.is_(None))
    .distinct()
)


class Doubles(NamedTuple):
    """Rows with what each is known by here and there, and how many such rows there could have been."""

    found: list[tuple[RatingEntry, str, str]]
    possible: int


@reads
def items_at_risk(tx: Transaction, catalog: CatalogState, ids: Sequence[str], kinds: Collection[str]) -> list[str]:
    """Those of the items with an imported rating that is of another kind than some row of the file."""
    pks, found = item_pks(tx, catalog, ids), set()
    for kind in _KNOWN_BY.keys() - (kinds if len(kinds) == 1 else ()):
        found.update(tx.values(_WITH_REFS, among=sorted(pks.values()), first=kind, last=chr(ord(kind) + 1)))
    return [item for item in ids if pks.get(item) in found]


@reads
def find_doubles(tx: Transaction, catalog: CatalogState, entries: Sequence[RatingEntry]) -> Doubles:
    """The new rows that look like an imported rating which no row stands for. `entries` are whole items'."""
    pks = item_pks(tx, catalog, sorted({entry.item for entry in entries}))
    entries = [entry for entry in entries if entry.item in pks]
    latest = latest_versions(tx, pks.values(), sorted({entry.source for entry in entries}))
    keys = keys_of(tx, catalog, entries, pks, latest)
    unclaimed = {version[:3]: version for version in latest if version.dropped_at is None}
    new = [entry for entry, key in zip(entries, keys, strict=True) if key not in unclaimed and entry.value is not None]
    for key in filter(None, keys):
        unclaimed.pop(key, None)
    # Filed by day as well, or a best-seller's rows would each be compared with all its ratings.
    alike: dict[tuple[object, ...], list[Version]] = defaultdict(list)
    for version in unclaimed.values():
        if version.imported and version.published:
            for day in ("any", None if version.dated != Dated.SENT else version.at // times.DAY):
                for rater in ("any", version.rater):
                    alike[version.item_pk, version.source, version.level, version.ref[0], day, rater].append(version)
    found = []
    for entry, own in zip(new, hashes_of([entry.rater for entry in new], catalog.salt), strict=True) if alike else ():
        kind = BY_ID if entry.id else BY_RATER if entry.rater else BY_ROW
        place = (pks[entry.item], entry.source, catalog.model.scale.level(entry.value))
        days = ["any"] if entry.at is None else [None, *(entry.at // times.DAY + shift for shift in (-1, 0, 1))]
        raters = [own, None] if own else ["any"]
        for other, day, rater in product(_KNOWN_BY.keys() - {kind}, days, raters):
            if any(_same_time(entry, version) for version in alike.get((*place, other, day, rater), ())):
                found.append((entry, kind, other))
                break
    return Doubles(found, min(len(new), len(unclaimed)))


def refuse_if_many(parts: Sequence[Doubles]) -> None:
    """A few rows may look alike by chance. An export under other keys repeats all that it shares with the first."""
    found = [double for part in parts for double in part.found]
    if found and 2 * len(found) >= sum(part.possible for part in parts):
        entry, kind, other = found[0]
        raise Refused(
            f"the source {shown(entry.source)} was imported {_KNOWN_BY[other]}, and this file seems to repeat"
            f" ratings of {shown(entry.item)} {_KNOWN_BY[kind]}, which would then count twice; add --replace"
            " if this file is the newer whole, or --source NAME if it holds further ratings"
        )


def _same_time(entry: RatingEntry, version: Version) -> bool:
    """Another export may lack the date, the time of day or the seconds, or be in another time zone."""
    if entry.at is None or version.dated != Dated.SENT:
        return True
    if not entry.at % times.DAY or not version.at % times.DAY:
        return entry.at // times.DAY == version.at // times.DAY
    return abs(entry.at - version.at) <= 14 * 60 * _MINUTE and (entry.at // _MINUTE - version.at // _MINUTE) % 30 == 0
