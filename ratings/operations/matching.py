"""Which stored ratings the rows of a file stand for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from sqlalchemy import bindparam, select

from ratings.db.schema import items, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.entries import RatingColumns, RatingEntry
from ratings.operations.place import CatalogState
from ratings.operations.raters import hashes_of
from ratings.operations.versions import KEY, RATER_IN_REF, VERSIONS, RatingKey, Version, own_refs, rater_ref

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


def with_rater_keys(tx: Transaction, catalog: CatalogState, entries: Sequence[RatingEntry]) -> RatingColumns:
    """Put the rater's hash before each `repeat_key`. A rating that is stored under the hash alone keeps that key."""
    batch = RatingColumns.of(entries)
    if not any(batch.rater) or batch.row.count(None) == len(batch):
        return batch
    repeaters = [None if row is None else rater for rater, row in zip(batch.rater, batch.row, strict=True)]
    hashes = [full and full[:RATER_IN_REF] for full in hashes_of(repeaters, catalog.salt)]
    pks = item_pks(tx, catalog, sorted(set(batch.item)))
    keys = [
        (pks[item], source, rater_ref(rater)) if rater and item in pks else ()
        for item, source, rater in zip(batch.item, batch.source, hashes, strict=True)
    ]
    stored = map(Version._make, tx.all(_BY_KEY, among=sorted(set(filter(None, keys)))))
    plain = {(version[:3], repeat_key(version.at, 0)) for version in stored}
    rows = [
        row if not rater else rater if (key, row) in plain else f"{rater}{row}"
        for key, rater, row in zip(keys, hashes, batch.row, strict=True)
    ]
    return replace(batch, row=rows)


def keys_of(
    tx: Transaction,
    catalog: CatalogState,
    entries: Sequence[RatingEntry],
    pks: Mapping[str, int],
    stored: Sequence[Version],
) -> list[RatingKey | None]:
    """The rating that each entry stands for. One without a key of its own is its rater's latest, if there is any."""
    batch = with_rater_keys(tx, catalog, entries)
    refs = own_refs(batch)
    hashes = hashes_of([None if ref else rater for ref, rater in zip(refs, batch.rater, strict=True)], catalog.salt)
    in_order = sorted(stored, key=lambda version: (version.version, version.ref)) if any(hashes) else ()
    latest = {(version.item_pk, version.source, version.rater): version[:3] for version in in_order}
    return [
        (pks[item], source, ref) if ref else latest.get((pks[item], source, rater))
        for item, source, ref, rater in zip(batch.item, batch.source, refs, hashes, strict=True)
    ]
