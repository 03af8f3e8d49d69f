"""Writing a checked file in short transactions, each of which is safe to repeat."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache, partial
from itertools import compress
from operator import not_
from threading import Event
from typing import Any

import numpy as np

from ratings.domain.entries import ItemEntry
from ratings.domain.progress import Progress
from ratings.domain.results import Outcome
from ratings.files.account import Codes, Rows
from ratings.files.contents import Contents
from ratings.files.reading import Reading
from ratings.files.reviews import UNPUBLISHED
from ratings.operations import imports
from ratings.operations.pacing import TRANSACTION_SECONDS, paced
from ratings.operations.place import Place, current
from ratings.operations.writing import prepare

STALE = "a later version is stored"
FIRST_LOAD_SECONDS = 0.8  # long transactions rewrite fewer pages, and an unused database has no writers to hold up
ROWS_TO_SHARE = 20_000
CONNECTIONS = 2
_GROWTH_TO_ANALYZE = 8
_STEP_ROWS = 40  # batches are whole steps, which keeps them worth a transaction even on a slow connection
_UNCUT_ROWS = 200


def write(place: Place, reading: Reading, progress: Progress) -> Counter[str]:
    """How many rows were added, changed and unchanged, and how many were skipped for each reason."""
    contents = reading.contents
    if reading.kind == "items":
        return _describe(place, reading, progress)
    if contents.links_variants:
        _describe(place, reading, progress)
    seconds = FIRST_LOAD_SECONDS if imports.is_unused(place) else TRANSACTION_SECONDS
    lanes = [_Lane(place, reading, rows, seconds) for rows in _shares(place, contents)]
    analyzed = 0

    def advance() -> None:
        nonlocal analyzed
        progress("Writing", done := sum(lane.done for lane in lanes), len(contents.rows))
        if _GROWTH_TO_ANALYZE * analyzed < done < len(contents.rows):
            analyzed = done
            imports.analyze(place)

    _run(lanes, advance)
    outcomes = sum((lane.outcomes for lane in lanes), Counter[str]())
    outcomes[STALE] = outcomes.pop("stale", 0)
    return outcomes


def _shares(place: Place, contents: Contents[Any]) -> list[Rows]:
    """The rows for each connection. With several, a server works on some batches while another is being made.

    They have no item in common, and so no lock, unless there are variants.
    """
    rows, backend = contents.rows, place.database.backend
    if len(rows) < ROWS_TO_SHARE or backend.one_writer or not backend.owned or imports.parents(place):
        return [rows]
    item_of = contents.item_of[rows]
    ends = np.searchsorted(item_of, item_of[np.arange(1, CONNECTIONS) * len(rows) // CONNECTIONS], side="right")
    return [share for share in np.split(rows, ends) if len(share)]


class _Lane:
    """Rows that one connection writes in order."""

    def __init__(self, place: Place, reading: Reading, rows: Rows, seconds: float) -> None:
        self.place = place
        self.reading = reading
        self.rows = rows
        self.seconds = seconds
        self.outcomes = Counter[str]()
        self.done = 0

    def run(self, stop: Event, advance: Callable[[], None]) -> None:
        with closing(self._write_ratings() if self.reading.kind == "ratings" else self._write_counts()) as batches:
            for outcomes in batches:
                self.outcomes.update(outcomes)
                self.done += outcomes.total()
                advance()
                if stop.is_set():
                    return

    def _write_counts(self) -> Generator[Counter[str]]:
        for rows, described in self._batches():
            yield Counter(imports.write_counts(self.place, self.reading.contents.entries(rows), described))

    def _write_ratings(self) -> Generator[Counter[str]]:
        """Each batch is made by another thread during the commit before it, when Python has nothing else to do."""
        catalog, entries = current(self.place), self.reading.contents.entries
        batches = ((prepare(catalog, entries(rows)), described) for rows, described in self._batches())
        with ThreadPoolExecutor(1) as thread:
            upcoming = next(batches, None)
            while upcoming:
                batch, described = upcoming
                make_next = cache(partial(thread.submit, next, batches, None))  # once, even if the write is retried
                yield _counted(imports.write_ratings(self.place, batch, described, make_next), batch.entries.published)
                self.place.database.breathe()
                upcoming = make_next().result()

    def _batches(self) -> Iterator[tuple[Rows, list[ItemEntry]]]:
        """Runs of rows for one short transaction each, with what is still to be said of their items."""
        contents = self.reading.contents
        cuts, descriptions = (
            _cuts(contents.item_of[self.rows]),
            {} if contents.links_variants else contents.descriptions,
        )
        for steps in paced(self.place.database, range(len(cuts) - 1), self.seconds):
            rows = self.rows[cuts[steps[0]] : cuts[steps[-1] + 1]]
            ids = map(contents.ids.__getitem__, np.unique(contents.item_of[rows]).tolist()) if descriptions else ()
            yield rows, [ItemEntry(item, descriptions.get(item, {})) for item in ids]


def _counted(outcomes: list[Outcome], published: Sequence[bool]) -> Counter[str]:
    """An unpublished row is news only if it takes a rating out, or comes too late to."""
    counted = Counter[str](outcomes)
    idle = Counter(outcome for outcome in compress(outcomes, map(not_, published)) if outcome in ("added", "unchanged"))
    counted.subtract(idle)
    counted[UNPUBLISHED] = idle.total()
    return counted


def _run(lanes: list[_Lane], advance: Callable[[], None]) -> None:
    """Only the caller's thread reports progress. When a lane fails, the others stop after their current batch."""
    stop = Event()
    with ThreadPoolExecutor() as threads:
        others = [threads.submit(lane.run, stop, lambda: None) for lane in lanes[1:]]
        for other in others:
            other.add_done_callback(lambda ended: stop.set() if ended.exception() else None)
        try:
            lanes[0].run(stop, advance)
            for other in others:
                other.result()
                advance()
        finally:
            stop.set()


def _cuts(item_of: Codes) -> list[int]:
    """Where a batch may end: between items if possible, which are then scored only once."""
    marks = np.arange(0, len(item_of), _STEP_ROWS)
    starts = np.searchsorted(item_of, item_of[marks])
    return [*np.unique(np.where(marks - starts > _UNCUT_ROWS, marks, starts)).tolist(), len(item_of)]


def _describe(place: Place, reading: Reading, progress: Progress) -> Counter[str]:
    """Variants leave their old parents before any are linked, so that no step on the way nests them."""
    contents, outcomes = reading.contents, Counter[str]()
    is_list = reading.kind == "items"
    entries = list(contents.entries(contents.rows) if is_list else map(ItemEntry._make, contents.descriptions.items()))
    stored = imports.parents(place) if contents.links_variants else {}
    moving = {
        entry.id for entry in entries if entry.changes.get("parent", stored.get(entry.id)) != stored.get(entry.id)
    } & stored.keys()
    for ids in paced(place.database, sorted(moving)):
        imports.write_items(place, [ItemEntry(item, {"parent": None}) for item in ids])
    entries.sort(key=lambda entry: entry.changes.get("parent") is not None)  # a parent is added by its own row
    for batch in paced(place.database, entries):
        results = imports.write_items(place, batch)
        outcomes.update(
            "changed" if entry.id in moving else result for entry, result in zip(batch, results, strict=True)
        )
        progress("Describing items", outcomes.total(), len(entries))
    return outcomes
