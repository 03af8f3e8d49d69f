"""Which file a source's ratings without id or rater came from. Nothing but the whole file identifies them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import bindparam, delete, select

from ratings.db.schema import imports
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.entries import RatingColumns, RatingEntry
from ratings.domain.fields import shown
from ratings.errors import Refused
from ratings.operations.matching import item_pks, latest_versions
from ratings.operations.place import CatalogState, reads, writes
from ratings.operations.versions import BY_ROW, own_refs

_REPLACING = "replacing"  # equals no fingerprint, so only another --replace can follow one that was cut short

_OF_SOURCES = (imports.c.catalog_pk == bindparam("catalog"), among(imports.c.source))
_FINGERPRINTS = select(imports.c.source, imports.c.fingerprint).where(*_OF_SOURCES)
_LOCK_FINGERPRINTS = _FINGERPRINTS.with_for_update()
_FORGET = delete(imports).where(*_OF_SOURCES)


@reads
def check_sources(tx: Transaction, catalog: CatalogState, fingerprints: Mapping[str, str]) -> None:
    _refuse_others(dict(tx.all(_FINGERPRINTS, catalog=catalog.pk, among=list(fingerprints))), fingerprints)


@reads
def has_other_rows(tx: Transaction, catalog: CatalogState, item: str, entries: Sequence[RatingEntry]) -> bool:
    """Whether the item has ratings without id or rater from these entries' sources, and not exactly these."""
    batch = RatingColumns.of(entries)
    sent = {(s, ref) for s, ref in zip(batch.source, own_refs(batch), strict=True) if ref and ref.startswith(BY_ROW)}
    latest = latest_versions(tx, item_pks(tx, catalog, [item]).values(), sorted({source for source, _ in sent}))
    stored = {(v.source, v.ref) for v in latest if v.ref.startswith(BY_ROW) and v.dropped_at is None}
    return bool(stored) and stored != sent


@writes
def claim_sources(tx: Transaction, catalog: CatalogState, fingerprints: Mapping[str, str]) -> None:
    """Tie each source to this file. Of two imports that race with different files, one is refused."""
    _insert(tx, catalog, fingerprints)
    _refuse_others(dict(tx.all(_LOCK_FINGERPRINTS, catalog=catalog.pk, among=list(fingerprints))), fingerprints)


@writes
def reset_sources(
    tx: Transaction, catalog: CatalogState, sources: Sequence[str], fingerprints: Mapping[str, str] | None
) -> None:
    """Tie the sources to these fingerprints whatever they had. None marks them as being replaced."""
    tx.run(_FORGET, catalog=catalog.pk, among=sources)
    _insert(tx, catalog, dict.fromkeys(sources, _REPLACING) if fingerprints is None else fingerprints)


def _insert(tx: Transaction, catalog: CatalogState, fingerprints: Mapping[str, str]) -> None:
    rows = [(catalog.pk, *pair) for pair in sorted(fingerprints.items())]
    tx.insert(imports, ("catalog_pk", "source", "fingerprint"), rows, skip_existing=True)


def _refuse_others(stored: Mapping[str, str], fingerprints: Mapping[str, str]) -> None:
    for source, fingerprint in stored.items():
        if fingerprint != fingerprints[source]:
            raise Refused(
                f"the source {shown(source)} was imported from a different file, and rows without a review id or a"
                " rater cannot be matched with it; add --replace if this file is the newer whole, or --source NAME"
                " if it holds further ratings"
            )
