"""The batches of an import, and what it needs to know of the catalog."""

from collections.abc import Callable, Sequence

from sqlalchemy import bindparam, func, select

from ratings.db.schema import counts, items, rankings, ratings
from ratings.db.transaction import Transaction
from ratings.domain.entries import CountsEntry, ItemEntry
from ratings.domain.results import Outcome
from ratings.operations.counts import record_counts
from ratings.operations.describing import record_items
from ratings.operations.ledger import Ledger
from ratings.operations.matching import with_rater_keys
from ratings.operations.place import CatalogState, reads, writes
from ratings.operations.versions import own_refs
from ratings.operations.writing import Batch, record

_OURS = items.c.catalog_pk == bindparam("catalog")
_ANY_ITEM = select(items.c.pk).where(_OURS).limit(1)
_ANY_ITEM_AT_ALL = select(items.c.pk).limit(1)
_TOTAL = select(func.sum(items.c.ratings)).where(_OURS)
_PARENTS = select(items.c.id, items.c.parent).where(_OURS, items.c.parent_pk.is_not(None))
_SIZES = select(items.c.id, items.c.ratings).where(_OURS).order_by(items.c.id)


@writes
def analyze(tx: Transaction, catalog: CatalogState) -> None:
    """Tables outgrow their statistics within seconds, and a plan made for an empty table scans all of it."""
    tx.analyze(items, ratings, counts, rankings)


@reads
def is_empty(tx: Transaction, catalog: CatalogState) -> bool:
    return tx.one(_ANY_ITEM, catalog=catalog.pk) is None


@reads
def is_unused(tx: Transaction, catalog: CatalogState) -> bool:
    """Whether no catalog in the whole database has an item."""
    return tx.one(_ANY_ITEM_AT_ALL) is None


@reads
def total_ratings(tx: Transaction, catalog: CatalogState) -> int:
    return int(tx.values(_TOTAL, catalog=catalog.pk)[0] or 0)


@reads
def parents(tx: Transaction, catalog: CatalogState) -> dict[str, str]:
    return dict(tx.all(_PARENTS, catalog=catalog.pk))


@reads
def item_sizes(tx: Transaction, catalog: CatalogState) -> dict[str, int]:
    """Every item's number of ratings."""
    return dict(tx.all(_SIZES, catalog=catalog.pk))


@writes
def write_ratings(
    tx: Transaction,
    catalog: CatalogState,
    batch: Batch,
    described: Sequence[ItemEntry],
    before_commit: Callable[[], object] = lambda: None,
) -> list[Outcome]:
    ledger = _describing(tx, catalog, described)
    if (keyed := with_rater_keys(tx, catalog, batch.entries)) is not batch.entries:
        batch = batch._replace(entries=keyed, refs=own_refs(keyed))
    _, outcomes = record(ledger, catalog, batch, imported=True)
    ledger.save()
    before_commit()
    return outcomes


@writes
def write_counts(
    tx: Transaction, catalog: CatalogState, entries: Sequence[CountsEntry], described: Sequence[ItemEntry]
) -> list[Outcome]:
    ledger = _describing(tx, catalog, described)
    _, outcomes = record_counts(ledger, catalog, entries, imported=True)
    ledger.save()
    return outcomes


@writes
def write_items(tx: Transaction, catalog: CatalogState, entries: Sequence[ItemEntry]) -> list[Outcome]:
    ledger = Ledger(tx)
    _, outcomes = record_items(ledger, catalog, entries)
    ledger.save()
    return outcomes


def _describing(tx: Transaction, catalog: CatalogState, described: Sequence[ItemEntry]) -> Ledger:
    """Items get their categories in the transaction of their ratings, so that they are scored once."""
    ledger = Ledger(tx)
    if described:
        record_items(ledger, catalog, described)
    return ledger
