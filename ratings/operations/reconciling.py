"""Taking out what a file lacks, when it is the whole truth for its sources."""

from collections.abc import Sequence
from itertools import product
from typing import Generic, NamedTuple, TypeVar

import orjson
from sqlalchemy import select

from ratings.db.schema import counts, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.entries import CountsEntry, RatingEntry
from ratings.operations.counts import record_counts
from ratings.operations.ledger import Ledger
from ratings.operations.matching import item_pks, keys_of, latest_versions
from ratings.operations.place import CatalogState, reads, writes
from ratings.operations.versions import Version

Entry = TypeVar("Entry")

_LATEST_COUNTS = select(*counts.c["item_pk", "source", "at", "counts", "imported", "arrived_at"]).where(
    among(counts.c.item_pk, counts.c.source), counts.c.latest
)


class FileTime(NamedTuple):
    """When a file was `made`, and the `newest` time that it tells of."""

    made: int
    newest: int

    def predates(self, version: int, arrived_at: int) -> bool:
        return version > self.newest or arrived_at > self.made


class Truth(NamedTuple, Generic[Entry]):
    """All that a file has `present` for these items and sources."""

    ids: Sequence[str]
    sources: Sequence[str]
    present: Sequence[Entry]
    time: FileTime


@reads
def count_missing_ratings(tx: Transaction, catalog: CatalogState, truth: Truth[RatingEntry]) -> int:
    return sum(version.counts for version in _missing_ratings(tx, catalog, truth))


@writes
def drop_ratings(tx: Transaction, catalog: CatalogState, truth: Truth[RatingEntry]) -> int:
    """Stop counting the ratings that the file lacks, and return how many counted."""
    ledger = Ledger(tx)
    states = ledger.lock_ids(catalog, truth.ids, create=False)
    missing = _missing_ratings(tx, catalog, truth._replace(ids=list(states)))
    if not missing:
        return 0
    for version in missing:
        version.count_in(ledger.family(ledger.states[version.item_pk]), -1)
    now = times.now()
    tx.update(ratings, ("dropped_at",), Version._fields[:4], [(now, *version[:4]) for version in missing])
    ledger.save()
    return sum(version.counts for version in missing)


def _missing_ratings(tx: Transaction, catalog: CatalogState, truth: Truth[RatingEntry]) -> list[Version]:
    pks = item_pks(tx, catalog, truth.ids)
    stored = latest_versions(tx, pks.values(), truth.sources)
    kept = set(keys_of(tx, catalog, [entry for entry in truth.present if entry.item in pks], pks, stored))
    return [
        version
        for version in stored
        if version[:3] not in kept
        and version.published
        and version.dropped_at is None
        and (version.imported or not truth.time.predates(version.version, version.arrived_at))
    ]


@reads
def count_missing_counts(tx: Transaction, catalog: CatalogState, truth: Truth[CountsEntry]) -> int:
    return len(_zeros(tx, catalog, truth))


@writes
def drop_counts(tx: Transaction, catalog: CatalogState, truth: Truth[CountsEntry]) -> int:
    """Set the counts that the file lacks to zero, and return how many were not zero before."""
    ledger = Ledger(tx)
    ledger.lock_ids(catalog, truth.ids, create=False)
    if zeros := _zeros(tx, catalog, truth):
        record_counts(ledger, catalog, zeros, imported=True)
        ledger.save()
    return len(zeros)


def _zeros(tx: Transaction, catalog: CatalogState, truth: Truth[CountsEntry]) -> list[CountsEntry]:
    id_of = {pk: item for item, pk in item_pks(tx, catalog, truth.ids).items()}
    kept = {(entry.item, entry.source) for entry in truth.present}
    keys = [(pk, source) for pk, source in product(id_of, truth.sources) if (id_of[pk], source) not in kept]
    return [
        CountsEntry(id_of[pk], {}, source, max(truth.time.newest, at + 1))
        for pk, source, at, histogram, imported, arrived_at in tx.all(_LATEST_COUNTS, among=sorted(keys))
        if any(orjson.loads(histogram)) and (imported or not truth.time.predates(at, arrived_at))
    ]
