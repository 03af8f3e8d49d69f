"""Long jobs as a series of short transactions, so that live writes never wait long."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from ratings.db.database import Database

Member = TypeVar("Member")
Result = TypeVar("Result")

TRANSACTION_SECONDS = 0.07
FIRST_SIZE = 100
LARGEST_SIZE = 20_000


def paced(
    database: Database, work: Sequence[Member], seconds: float = TRANSACTION_SECONDS
) -> Iterator[Sequence[Member]]:
    """Slices of `work`, sized by how long the caller took over the one before."""
    done, size = 0, FIRST_SIZE
    while done < len(work):
        if done:
            database.breathe()
        started = time.perf_counter()
        yield work[done : done + size]
        done += size
        factor = seconds / max(time.perf_counter() - started, 1e-6)
        size = min(max(int(size * min(max(factor, 0.5), 2)), 10), LARGEST_SIZE)


@contextmanager
def alongside(database: Database, read: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Start a read that is all the database's work on a second connection, and give the way to its result.

    A host's connection or engine may not be fit for another thread, so there the read waits until it is asked for.
    """
    if not database.backend.owned:
        yield read
        return
    with ThreadPoolExecutor(1) as thread:
        yield thread.submit(read).result
