"""Checked writes, as the write path takes them from callers and from files alike.

They are tuples because an import makes millions. Times are instants. Values are matched to the scale inside
the transaction, where the scale is certain.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypedDict, TypeVar

from ratings.errors import Invalid

Member = TypeVar("Member")
Result = TypeVar("Result")

DEFAULT_CATALOG = "default"
DEFAULT_SOURCE = "default"


class RatingEntry(NamedTuple):
    """`row` tells apart imported ratings that have neither an id nor a rater of their own."""

    item: str
    value: object
    id: str | None = None
    rater: str | None = None
    at: int | None = None
    updated_at: int | None = None
    published: bool = True
    verified: bool = True
    source: str = DEFAULT_SOURCE
    row: str | None = None


@dataclass
class RatingColumns(Sequence[RatingEntry]):
    """Entries held field by field, which spares the write path a step of Python for each."""

    item: Sequence[str]
    value: Sequence[object]
    id: Sequence[str | None]
    rater: Sequence[str | None]
    at: Sequence[int | None]
    updated_at: Sequence[int | None]
    published: Sequence[bool]
    verified: Sequence[bool]
    source: Sequence[str]
    row: Sequence[str | None]

    @classmethod
    def of(cls, entries: Sequence[RatingEntry]) -> "RatingColumns":
        if type(entries) is cls:
            return entries
        return cls(*zip(*entries, strict=True)) if entries else cls(*[()] * len(RatingEntry._fields))

    def __len__(self) -> int:
        return len(self.item)

    def __getitem__(self, position: Any) -> Any:
        kind = RatingColumns if isinstance(position, slice) else RatingEntry
        return kind(*(column[position] for column in vars(self).values()))

    def __iter__(self) -> Iterator[RatingEntry]:
        return map(partial(tuple.__new__, RatingEntry), zip(*vars(self).values(), strict=True))


class CountsEntry(NamedTuple):
    """`average` is given only when `counts` was estimated from it."""

    item: str
    counts: Mapping[object, int]
    source: str = DEFAULT_SOURCE
    at: int | None = None
    average: float | None = None


class Description(TypedDict, total=False):
    """The fields of an item that are to change."""

    title: str | None
    categories: list[str]
    active: bool
    parent: str | None


class ItemEntry(NamedTuple):
    id: str
    changes: Description


class RatingFilter(NamedTuple):
    """Ratings that match every field given. `since` is inclusive and `until` exclusive."""

    item: str | None = None
    id: str | None = None
    rater: str | None = None
    source: str | None = None
    values: tuple[object, ...] | None = None
    since: int | None = None
    until: int | None = None


def check_each(check: Callable[[Member], Result], batch: Sequence[Member]) -> list[Result]:
    """What `check` makes of each member of a batch. Its error says which member is at fault."""
    results: list[Result] = []
    try:
        results.extend(map(check, batch))
    except Invalid as error:
        raise error.at(len(results), len(batch)) from None
    return results
