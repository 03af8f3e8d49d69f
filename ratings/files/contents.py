"""A checked file, ready to be written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ratings.domain.entries import Description
from ratings.domain.scale import Scale
from ratings.files.account import Codes, Mask, Rows

Entry = TypeVar("Entry")


@dataclass(frozen=True)
class Contents(Generic[Entry]):
    """`entries` makes the entries of any rows when they are needed: all at once would not fit in memory.

    `rows` are those to write, in the order of their items. `item_of` gives each row of the file its item's
    place in the sorted `ids`, which is also its row in `histograms`. `newest` is the latest time in the file,
    and `fingerprints` stand for each source's ratings that have neither id nor rater. `known_by` has the kinds
    of key among the ratings, as in `operations.versions`.
    """

    scale: Scale
    ids: list[str]
    item_of: Codes
    rows: Rows
    entries: Callable[[Rows], Sequence[Entry]]
    histograms: NDArray[np.int64]
    descriptions: dict[str, Description]
    sources: list[str] = field(default_factory=list)
    newest: int | None = None
    fingerprints: dict[str, str] = field(default_factory=dict)
    published: Mask | bool = True
    known_by: frozenset[str] = frozenset()

    @cached_property
    def links_variants(self) -> bool:
        return any("parent" in changes for changes in self.descriptions.values())


def by_item(wanted: Mask, item_of: Codes) -> Rows:
    """The wanted rows, by item and then as in the file. Sorting item and row as one number takes half the memory."""
    keys = item_of.astype(np.int64)
    keys[~wanted] = np.iinfo(np.int32).max
    keys <<= 32
    keys |= np.arange(len(keys), dtype=np.int32)
    keys.sort()
    return keys[: np.count_nonzero(wanted)].astype(np.int32)
