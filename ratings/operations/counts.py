"""The write path of counts: an item's running totals at an outside source."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from sqlalchemy import select

from ratings.db.schema import counts
from ratings.db.statements import among, to_json
from ratings.db.transaction import Transaction
from ratings.domain import limits, times
from ratings.domain.entries import CountsEntry, check_each
from ratings.domain.results import Outcome, WrittenItem
from ratings.domain.scale import Scale
from ratings.errors import Invalid, TooLarge
from ratings.operations.ledger import Ledger
from ratings.operations.place import CatalogState, writes
from ratings.operations.presenting import written_items
from ratings.operations.recounting import held_members, recount_reported
from ratings.operations.states import ItemState
from ratings.operations.versions import is_resent, winning_version


class Report(NamedTuple):
    """A row of `ratings_counts`. `at` is also its version."""

    item_pk: int
    source: str
    at: int
    latest: bool
    counts: str
    average: float | None
    dated: bool
    imported: bool
    arrived_at: int


_LATEST = select(*counts.c[*Report._fields]).where(among(counts.c.item_pk, counts.c.source), counts.c.latest)


@writes
def set_counts(tx: Transaction, catalog: CatalogState, entries: Sequence[CountsEntry]) -> list[WrittenItem]:
    ledger = Ledger(tx)
    states, outcomes = record_counts(ledger, catalog, entries, imported=False)
    ledger.save()
    return written_items(catalog, ledger, states, outcomes)


def record_counts(
    ledger: Ledger, catalog: CatalogState, entries: Sequence[CountsEntry], *, imported: bool
) -> tuple[list[ItemState], list[Outcome]]:
    """Store the counts in order and move the tallies, giving each entry's item and outcome. The caller saves."""
    histograms = check_each(partial(_histogram, catalog.model.scale), entries)
    found = ledger.lock_ids(catalog, {entry.item for entry in entries}, create=True)
    states = [found[entry.item] for entry in entries]
    keys = {(state.pk, entry.source) for state, entry in zip(states, entries, strict=True) if not state.is_new}
    reports = _Reports(ledger.tx, sorted(keys))
    now, outcomes, moved = times.now(), [], set()
    for state, entry, histogram in zip(states, entries, histograms, strict=True):
        at, family = now if entry.at is None else entry.at, ledger.family(state)
        dated = entry.at is not None or not imported
        report = Report(state.pk, entry.source, at, True, histogram, entry.average, dated, imported, now)
        outcomes.append(reports.receive(report, entry.at))
        if outcomes[-1] in ("added", "changed") or family.model.weighting.half_life:
            moved.add(family.pk)
        family.note_date(reports.latest[state.pk, entry.source].at)
    reports.flush()
    recount_reported(ledger.tx, held_members(ledger, moved))
    return states, outcomes


def _histogram(scale: Scale, entry: CountsEntry) -> str:
    by_level = {scale.level(value, "counts"): number for value, number in entry.counts.items()}
    if len(by_level) < len(entry.counts):
        raise Invalid("counts names one level twice", "counts")
    if sum(by_level.values()) > limits.COUNT:
        raise TooLarge(f"counts may add up to at most {limits.COUNT:,}", "counts")
    return to_json([by_level.get(level, 0) for level in range(len(scale.values))])


class _Reports:
    """The latest reports that a batch concerns, and the rows that it has yet to write."""

    def __init__(self, tx: Transaction, keys: list[tuple[int, str]]) -> None:
        self.tx = tx
        self.latest = {(row[0], row[1]): Report._make(row) for row in tx.all(_LATEST, among=keys)}
        self.stored = {report[:3] for report in self.latest.values()}
        self.rows: dict[tuple[int, str, int], Report] = {}
        self.late: dict[tuple[int, str, int], Report] = {}

    def receive(self, new: Report, sent: int | None) -> Outcome:
        old = self.latest.get(new[:2])
        if old is None:
            self._put(new)
            return "added"
        at = winning_version(sent, new.imported, old.at, old.imported, new.arrived_at)
        same = (new.counts, new.average) == (old.counts, old.average)
        repeats = same and is_resent(sent, new.imported, old.at)
        if at is None or (repeats and old.imported == new.imported):
            if sent is not None and sent < old.at:
                self._put_late(new._replace(latest=False))
            return "unchanged" if repeats else "stale"
        self.rows[old[:3]] = old._replace(latest=False)
        self._put(new._replace(at=at))
        return "unchanged" if same else "changed"

    def _put(self, report: Report) -> None:
        self.latest[report[:2]] = self.rows[report[:3]] = report

    def _put_late(self, report: Report) -> None:
        """In the past too, a tie goes to the later live write."""
        if not (report.imported and report[:3] in self.late):
            self.late[report[:3]] = report

    def flush(self) -> None:
        columns, rows = Report._fields, sorted(self.rows.items())
        self.tx.update(counts, columns[3:], columns[:3], [row[3:] + key for key, row in rows if key in self.stored])
        self.tx.insert(counts, columns, [row for key, row in rows if key not in self.stored])
        late = list(self.late.values())
        self.tx.insert(counts, columns, late, skip_existing=True)
        self.tx.update(counts, columns[3:], columns[:3], [row[3:] + row[:3] for row in late if not row.imported])
