"""Which stored ratings the rows of a file stand for."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from sqlalchemy import bindparam, select

from ratings.db.schema import items, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.entries import RatingEntry
from ratings.operations.place import CatalogState
from ratings.operations.raters import hash_raters
from ratings.operations.versions import BY_RATER, KEY, VERSIONS, RatingKey, Version
from ratings.operations.writing import own_ref

_BY_KEY = VERSIONS.where(among(*KEY), ratings.c.latest)
_LATEST_RATINGS = VERSIONS.where(among(ratings.c.item_pk, ratings.c.source), ratings.c.latest)
_PKS = select(items.c.id, items.c.pk).where(items.c.catalog_pk == bindparam("catalog"), among(items.c.id))


def item_pks(tx: Transaction, catalog: CatalogState, ids: Sequence[str]) -> dict[str, int]:
    return dict(tx.all(_PKS, catalog=catalog.pk, among=ids))


def latest_versions(tx: Transaction, pks: Iterable[int], sources: Sequence[str]) -> list[Version]:
    return list(map(Version._make, tx.all(_LATEST_RATINGS, among=sorted(product(pks, sources)))))


def repeat_key(at: int | None, number: int) -> str:
    """What tells apart a rater's several ratings of one item: the day, and a number within the day."""
    return ("" if at is None else f".{at // times.DAY:x}") + (f":{number}" if number else "")


def with_rater_keys(tx: Transaction, catalog: CatalogState, entries: Sequence[RatingEntry]) -> Sequence[RatingEntry]:
    """Put the rater's hash before each `repeat_key`. A rating that is stored under the hash alone keeps that key."""
    repeats = [(entry, entry.rater) for entry in entries if entry.row is not None and entry.rater]
    if not repeats:
        return entries
    hashes = {rater: full[:12] for rater, full in hash_raters({rater for _, rater in repeats}, catalog.salt).items()}
    pks = item_pks(tx, catalog, sorted({entry.item for entry, _ in repeats}))
    keys = {(pks[e.item], e.source, BY_RATER + hashes[rater]) for e, rater in repeats if e.item in pks}
    stored = map(Version._make, tx.all(_BY_KEY, among=sorted(keys)))
    plain = {(*version[:3], repeat_key(version.at, 0)) for version in stored}

    def keyed(entry: RatingEntry) -> RatingEntry:
        if entry.row is None or not entry.rater:
            return entry
        rater = hashes[entry.rater]
        is_plain = (pks.get(entry.item), entry.source, BY_RATER + rater, entry.row) in plain
        return entry._replace(row=rater if is_plain else rater + entry.row)

    return list(map(keyed, entries))


def keys_of(
    tx: Transaction,
    catalog: CatalogState,
    entries: Sequence[RatingEntry],
    pks: Mapping[str, int],
    stored: Sequence[Version],
) -> list[RatingKey | None]:
    """The rating that each entry stands for. One without a key of its own is its rater's latest, if there is any."""
    keyed = [(pks[e.item], e.source, own_ref(e), e.rater or "") for e in with_rater_keys(tx, catalog, entries)]
    hashes = hash_raters({rater for _, _, ref, rater in keyed if not ref}, catalog.salt)
    in_order = sorted(stored, key=lambda version: (version.version, version.ref)) if hashes else ()
    latest = {(version.item_pk, version.source, version.rater): version[:3] for version in in_order}
    return [(pk, source, ref) if ref else latest.get((pk, source, hashes[rater])) for pk, source, ref, rater in keyed]
