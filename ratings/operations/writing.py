"""The write path of ratings: one rating, a batch and an import all come through `record`.

It works column by column. Only a rating that meets another version of itself is looked at alone, in `contests`.
"""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, compress, repeat
from typing import NamedTuple, TypeGuard, TypeVar

from ratings.db.schema import ratings
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.entries import RatingColumns, RatingEntry, check_each
from ratings.domain.results import Outcome, WrittenItem
from ratings.domain.scale import Scale
from ratings.operations.contests import Contests
from ratings.operations.ledger import Ledger
from ratings.operations.place import CatalogState, writes
from ratings.operations.presenting import written_items
from ratings.operations.raters import ITEMS_PER_BLOCK, hashes_of, hold_erasures
from ratings.operations.states import ItemState
from ratings.operations.versions import Dated, Versions, own_refs, rater_ref

Value = TypeVar("Value")

_UNDATED, _ASSUMED, _SENT = map(int, Dated)


class Batch(NamedTuple):
    """Entries, with what can be worked out before any lock is taken.

    `raters` are hashes, `refs` are as from `own_refs`, and `sent` is the time that came with each entry.
    """

    entries: RatingColumns
    scale: Scale
    levels: list[int | None]
    raters: list[str | None]
    refs: list[str | None]
    sent: list[int | None]


def prepare(catalog: CatalogState, entries: Sequence[RatingEntry]) -> Batch:
    given, scale = RatingColumns.of(entries), catalog.model.scale
    sent = [at if updated_at is None else updated_at for at, updated_at in zip(given.at, given.updated_at, strict=True)]
    return Batch(given, scale, _levels(given.value, scale), hashes_of(given.rater, catalog.salt), own_refs(given), sent)


@writes
def rate(tx: Transaction, catalog: CatalogState, entries: Sequence[RatingEntry]) -> list[WrittenItem]:
    ledger = Ledger(tx)
    states, outcomes = record(ledger, catalog, entries, imported=False)
    ledger.save()
    return written_items(catalog, ledger, states, outcomes)


def record(
    ledger: Ledger, catalog: CatalogState, entries: Sequence[RatingEntry] | Batch, *, imported: bool
) -> tuple[list[ItemState], list[Outcome]]:
    """Store the ratings in order and move the tallies, giving each entry's item and outcome. The caller saves."""
    if not isinstance(entries, Batch):
        batch = prepare(catalog, entries)
    else:
        batch = entries if entries.scale == catalog.model.scale else prepare(catalog, entries.entries)
    found = ledger.lock_ids(catalog, set(batch.entries.item), create=True)
    states = list(map(found.__getitem__, batch.entries.item))
    # A live write without any time is new by definition, so no erasure can apply to it.
    may_be_old = imported or batch.sent.count(None) < len(states)
    erased = _erased(ledger.tx, batch, imported) if may_be_old else set()
    new = _versions(batch, [state.pk for state in states], imported)

    contests = Contests(ledger, new, batch.refs, imported=imported)
    outcomes: list[Outcome] = ["added"] * len(states)
    if contested := sorted(contests.positions() - erased):
        for position, outcome in zip(contested, contests.settle(contested, batch.sent), strict=True):
            outcomes[position] = outcome
    for position in erased:
        outcomes[position] = "stale"
    if len(contested) + len(erased) < len(states):
        done = erased.union(contested)
        _add(ledger, new.picked([at for at in range(len(states)) if at not in done]) if done else new)
    return states, outcomes


def _levels(values: Sequence[object], scale: Scale) -> list[int | None]:
    def level(value: object) -> int | None:
        return None if value is None else scale.level(value)

    # Among other types equal values may differ, as 1 and True do.
    is_long_and_plain = len(values) > 100 and set(map(type, values)) <= {float, type(None)}
    return check_each(lru_cache(None)(level) if is_long_and_plain else level, values)


def _erased(tx: Transaction, batch: Batch, imported: bool) -> set[int]:
    """The positions of the ratings that were made before their rater was erased."""
    erasures = hold_erasures(tx, list(filter(None, batch.raters)))
    suspects = ((at, erasures[rater]) for at, rater in enumerate(batch.raters) if rater in erasures) if erasures else ()
    return {at for at, erasure in suspects if _predates(batch.entries[at], erasure, imported)}


def _predates(entry: RatingEntry, erasure: int, imported: bool) -> bool:
    dates = [time for time in (entry.at, entry.updated_at) if time is not None]
    return min(dates) <= erasure if dates else imported


def _versions(batch: Batch, pks: list[int], imported: bool) -> Versions:
    """Each rating as it is stored if it is new. Those without a time arrive one after another."""
    entries, _, levels, raters, refs, sent = batch
    size, now = len(pks), times.now()  # taken under the locks, so arrivals are in the order of their commits
    timeless = _UNDATED if imported else _ASSUMED
    if _is_complete(entries.at) and _is_complete(sent):
        arrivals, versions, dates, dated = [now] * size, sent, entries.at, [_SENT] * size
    elif sent.count(None) == size:
        arrivals = list(range(now + 1, now + 1 + size))
        versions, dates, dated = arrivals, arrivals, [timeless] * size
    else:
        arrivals = list(accumulate([time is None for time in sent], initial=now))[1:]
        versions = _or_else(sent, arrivals)
        dates = _or_else(entries.at, versions)
        known = zip(entries.at, sent, strict=True)
        dated = [_SENT if at is not None else timeless if time is None else _ASSUMED for at, time in known]
    keys = refs if _is_complete(refs) else list(map(_ref_if_new, refs, raters))
    yes, no, blocks = [True] * size, [False] * size, [pk // ITEMS_PER_BLOCK for pk in pks]
    return Versions(
        pks, entries.source, keys, versions, yes, raters, levels, dates, dated,
        entries.published, entries.verified, yes if imported else no, no, [None] * size, arrivals, blocks,
    )  # fmt: skip


def _ref_if_new(own_ref: str | None, rater: str | None) -> str:
    return own_ref or rater_ref(rater or "")


def _is_complete(column: Sequence[Value | None]) -> TypeGuard[Sequence[Value]]:
    """A quick test, which a time of 0 fails too."""
    return all(column)


def _or_else(instants: Sequence[int | None], others: Sequence[int]) -> list[int]:
    return [other if instant is None else instant for instant, other in zip(instants, others, strict=True)]


def _add(ledger: Ledger, new: Versions) -> None:
    """Store the first versions of some ratings. Those that weigh the same in a tally move it together."""
    ledger.tx.insert_columns(ratings, Versions._fields, new)
    families, newest, is_plain = {}, {}, True
    for pk, state in ledger.states.items():
        families[pk], newest[pk] = ledger.family(state), 0
        is_plain &= state.model.weighting.plain
    weights = (repeat(0), repeat(True)) if is_plain else (new.at, new.verified)
    counted = compress(zip(new.item_pk, new.source, new.level, *weights, strict=False), new.published)
    for (pk, source, level, at, verified), number in Counter(counted).items():
        if level is not None:
            families[pk].count(source, level, at, verified, number)
    for pk, at in zip(new.item_pk, new.at, strict=True):
        if at > newest[pk]:
            newest[pk] = at
    for pk, at in newest.items():
        families[pk].note_date(at)
