"""Comparing a file with what is stored, some whole items at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ratings.domain.progress import Progress
from ratings.files.account import Mask
from ratings.files.contents import Contents, by_item
from ratings.files.options import ImportOptions
from ratings.files.reading import Reading
from ratings.operations import doubles, imports, reconciling
from ratings.operations.pacing import paced
from ratings.operations.place import Place

Step = Callable[[Place, reconciling.Truth[Any]], int]


def refuse_doubles(place: Place, reading: Reading) -> None:
    """Raises `Refused` if the file repeats ratings that were imported under another kind of key."""
    contents = reading.contents
    if not contents.known_by:
        return
    parts = paced(place.database, contents.ids)
    if at_risk := [item for ids in parts for item in doubles.items_at_risk(place, ids, contents.known_by)]:
        batches = _by_items(place, contents, reading.account.open, dict.fromkeys(at_risk, 1))
        doubles.refuse_if_many([doubles.find_doubles(place, entries) for _, entries in batches])


def drop_missing(place: Place, reading: Reading, options: ImportOptions, made: int, progress: Progress) -> int:
    """Take out what a file `made` at that time lacks, and return how much that was. A dry run only counts it.

    A file about one item says nothing of the others. A bad row still vouches for its rating, and an unpublished
    one does not.
    """
    contents, account = reading.contents, reading.account
    time = reconciling.FileTime(options.as_of or made, options.as_of or min(contents.newest or made, made))
    vouching = (account.open & contents.published) | account.bad
    sizes = {options.item: 1} if options.item else imports.item_sizes(place)
    step, dropped, done = _step(reading, options), 0, 0
    for ids, present in _by_items(place, contents, vouching, sizes):
        dropped += step(place, reconciling.Truth(ids, contents.sources, present, time))
        done += len(ids)
        progress("Comparing" if options.dry_run else "Replacing", done, len(sizes))
    return dropped


def _step(reading: Reading, options: ImportOptions) -> Step:
    if reading.kind == "ratings":
        return reconciling.count_missing_ratings if options.dry_run else reconciling.drop_ratings
    return reconciling.count_missing_counts if options.dry_run else reconciling.drop_counts


def _by_items(
    place: Place, contents: Contents[Any], wanted: Mask, sizes: Mapping[str, int]
) -> Iterator[tuple[list[str], Sequence[Any]]]:
    """The items of `sizes`, which gives their stored ratings, in batches with the entries of their wanted rows."""
    rows = by_item(wanted & (contents.item_of >= 0), contents.item_of)
    ends = np.cumsum(np.bincount(contents.item_of[rows], minlength=len(contents.ids))).tolist()
    spans = {item: slice(start, end) for item, start, end in zip(contents.ids, [0, *ends], ends, strict=False)}
    ids = list(sizes)
    # Work is paced by ratings rather than items, or a run of best-sellers would hold the lock for long.
    own = [max(spans[item].stop - spans[item].start if item in spans else min(sizes[item], 1000), 1) for item in ids]
    starts = np.cumsum([0, *own])
    for span in paced(place.database, range(starts[-1])):
        first, last = np.searchsorted(starts, [span[0], span[-1] + 1]).tolist()
        if batch := ids[first:last]:
            yield batch, contents.entries(np.concatenate([rows[spans.get(item, slice(0))] for item in batch]))
