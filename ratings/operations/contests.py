"""Writes that meet another version of their rating, stored or in the same batch, and which of the two stands."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from operator import itemgetter

from ratings.db.schema import ratings
from ratings.db.statements import among
from ratings.domain.results import Outcome
from ratings.operations.ledger import Ledger
from ratings.operations.raters import RATER_ON_ITEM, on_item, through_raters
from ratings.operations.states import ItemState
from ratings.operations.versions import (
    KEY,
    VERSIONS,
    Dated,
    RatingKey,
    Version,
    Versions,
    is_resent,
    rater_ref,
    winning_version,
)

_BY_KEY = VERSIONS.where(among(*KEY), ratings.c.latest)
_BY_RATER = through_raters(VERSIONS.where(RATER_ON_ITEM, ratings.c.latest))
_SAID = ("level", "published", "verified")
_UNDATED, _SENT = int(Dated.NO), int(Dated.SENT)
_version: Callable[[tuple[object, ...]], Version] = partial(tuple.__new__, Version)  # a third of the cost of Version()


class Contests:
    """The latest versions that a batch concerns, and the rows that it has yet to write.

    `own_refs` has None for each of the `new` versions that replaces its rater's latest on the item.
    """

    def __init__(self, ledger: Ledger, new: Versions, own_refs: Sequence[str | None], *, imported: bool) -> None:
        self.ledger = ledger
        self.new = new
        self.own_refs = own_refs
        self.imported = imported
        self.by_rater = not all(own_refs)
        self.latest: dict[RatingKey, Version] = {}
        self.stored: set[tuple[object, ...]] = set()
        self.refs_by_rater: dict[RatingKey, list[str]] = defaultdict(list)
        self.superseded: list[Version] = []
        self.touched: dict[RatingKey, Version] = {}
        self.late: dict[tuple[object, ...], Version] = {}
        self._load()

    def _load(self) -> None:
        known = {pk for pk, state in self.ledger.states.items() if state.revision}  # a new item has no history
        if not known:
            return
        keys, pairs, new, tx = set(), set(), self.new, self.ledger.tx
        for pk, source, ref, rater in zip(new.item_pk, new.source, self.own_refs, new.rater, strict=True):
            if pk in known:
                keys.add((pk, source, ref)) if ref else pairs.add(on_item(rater or "", pk))
        by_key = tx.all(_BY_KEY, among=sorted(keys)) if keys else ()
        by_rater = tx.all(_BY_RATER, among=sorted(pairs)) if pairs else ()
        for row in (*by_key, *by_rater):
            self.stored.add(row[:4])
            self._remember(row[:3], _version(row))

    def positions(self) -> set[int]:
        """Which of the new versions may meet another."""
        found = _meeting(self.new, self.new.ref, self.latest)
        if self.by_rater and len(found) < len(self.own_refs):
            found |= _meeting(self.new, self.new.rater, self.refs_by_rater)
        return found

    def settle(self, positions: Sequence[int], sent: Sequence[int | None]) -> list[Outcome]:
        """Receive these new versions in order, and write what comes of it. `sent` has the time that came with each."""
        versions = map(_version, zip(*self.new.picked(positions), strict=True))
        outcomes = [
            self._receive(new, self.own_refs[at], sent[at]) for at, new in zip(positions, versions, strict=True)
        ]
        self._flush()
        return outcomes

    def _receive(self, new: Version, own_ref: str | None, sent: int | None) -> Outcome:
        if not own_ref and (ref := self._ref_of_latest(new.item_pk, new.source, new.rater or "")) != new.ref:
            new = new._replace(ref=ref)
        family, old = self.ledger.family(self.ledger.states[new.item_pk]), self.latest.get(new[:3])
        if old is not None:
            return self._contest(family, old, new, sent)
        self._replace(family, None, new)
        return "added"

    def _contest(self, family: ItemState, old: Version, new: Version, sent: int | None) -> Outcome:
        version = winning_version(sent, self.imported, old.version, old.imported, new.arrived_at)
        merged = _completed(new, old)
        same = _content(merged) == _content(old)
        repeats = same and is_resent(sent, self.imported, old.version)
        if version is None or (repeats and (old.imported, old.rater) == (self.imported, merged.rater)):
            # The latest version stands, but a late one may still tell its date or rater, and a file its existence.
            kept = _completed(old, new, only_better=True)
            if self.imported and new.published and kept.dropped_at is not None:
                kept = kept._replace(dropped_at=None)
            if sent is not None and sent < old.version:
                self.late[new[:4]] = new._replace(latest=False, held=old.held)
            if kept != old:
                self._replace(family, old, kept)
            return "changed" if kept.counts != old.counts else "unchanged" if repeats else "stale"
        if version > old.version:
            self.superseded.append(old._replace(latest=False))
        self._replace(family, old, merged._replace(version=version, held=old.held))
        return "unchanged" if same and old.dropped_at is None else "changed"

    def _replace(self, family: ItemState, old: Version | None, new: Version) -> None:
        if old is None or (old.counts, _content(old)) != (new.counts, _content(new)):
            if old is not None:
                old.count_in(family, -1)
            new.count_in(family, 1)
            family.note_date(new.at)
        self.touched[new[:3]] = new
        self._remember(new[:3], new)

    def _remember(self, key: RatingKey, version: Version) -> None:
        self.latest[key] = version
        if self.by_rater and version.rater is not None:
            refs = self.refs_by_rater[version.item_pk, version.source, version.rater]
            if version.ref not in refs:
                refs.append(version.ref)

    def _ref_of_latest(self, item_pk: int, source: str, rater: str) -> str:
        """A rating without an id replaces its rater's latest on the item."""
        refs = self.refs_by_rater.get((item_pk, source, rater))
        if refs and (own := [v for ref in refs if (v := self.latest[item_pk, source, ref]).rater == rater]):
            return max(own, key=lambda version: (version.version, version.ref)).ref
        return rater_ref(rater)

    def _flush(self) -> None:
        rows = sorted([*self.superseded, *self.touched.values()], key=itemgetter(0))
        tx, columns = self.ledger.tx, Version._fields
        if self.stored:
            tx.update(ratings, columns[4:], columns[:4], [v[4:] + v[:4] for v in rows if v[:4] in self.stored])
            rows = [version for version in rows if version[:4] not in self.stored]
        tx.insert(ratings, columns, rows)
        if not (late := list(self.late.values())):
            return
        tx.insert(ratings, columns, late, skip_existing=True)
        if not self.imported:  # in the past too, a tie goes to the later live write
            tx.update(ratings, _SAID, columns[:4], [(v.level, v.published, v.verified, *v[:4]) for v in late])


def _meeting(new: Versions, names: Sequence[str | None], stored: Collection[RatingKey]) -> set[int]:
    """The positions whose item, source and name are stored, or occur twice."""
    are_distinct = len(set(names)) == len(names)
    if are_distinct and not stored:
        return set()
    keys = list(zip(new.item_pk, new.source, names, strict=True))
    repeated = () if are_distinct else {key for key, number in Counter(keys).items() if number > 1 and key[2]}
    return {at for at, key in enumerate(keys) if key in stored or key in repeated}


def _content(version: Version) -> tuple[object, ...]:
    return version.level, version.published, version.verified, version.at


def _completed(version: Version, other: Version, *, only_better: bool = False) -> Version:
    """The version, with what it leaves unsaid taken from another version of the same rating.

    A date that was sent beats an assumed one, and among assumed ones the earliest holds, so the order in
    which versions arrive does not matter. A new version that says no date keeps the rating's, even if that
    is unknown; `only_better` is for completing the standing version from a late one.
    """
    rater = version.rater or other.rater
    level = other.level if version.level is None else version.level
    takes_date = version.dated != _SENT and (other.dated == _SENT or other.at <= version.at)
    if only_better and other.dated == _UNDATED:
        takes_date = False
    dated_by = other if takes_date else version
    if (rater, level, dated_by.at, dated_by.dated) == (version.rater, version.level, version.at, version.dated):
        return version
    return version._replace(rater=rater, level=level, at=dated_by.at, dated=dated_by.dated)
