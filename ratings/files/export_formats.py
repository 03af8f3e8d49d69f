"""The formats of an export. Each turns pages of `item_columns`, and of deleted ids, into bytes."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Any, ClassVar

import orjson

from ratings.db.backends.base import Row
from ratings.domain.model import Model
from ratings.domain.results import Item
from ratings.domain.settings import METHODS
from ratings.operations.presenting import item_fields, score_position

LONGEST_DOCUMENT_ID = 512
"""In bytes. OpenSearch refuses a whole request for one longer id, which no product in an index can have."""

_FIELDS = [field.name for field in fields(Item)]
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_NEEDS_CARE = re.compile(r'[",;\t\r\n]|\0[\s=+\-@＝＋－＠]')


class Format(ABC):
    media_type: ClassVar[str]
    suffix: ClassVar[str]
    patches: ClassVar[bool] = False  # whether even a full export updates another copy, and so must name deletions

    def __init__(self, model: Model, *, with_removals: bool) -> None:
        self._scale = model.scale
        self._method = model.settings.method
        self._with_removals = with_removals

    def header(self) -> bytes:
        return b""

    @abstractmethod
    def lines(self, rows: Sequence[Row], *, removed: bool = False) -> bytes: ...

    def removals(self, ids: Sequence[str]) -> bytes:
        """A deleted item goes out as inactive and unrated, so a reader that ignores `removed` un-ranks it too."""
        rows = [(item, None, None, False, None, None, 0, None, False, None, None, None) for item in ids]
        return self.lines(rows, removed=True)


class JsonLines(Format):
    media_type = "application/x-ndjson"
    suffix = ".jsonl"

    def lines(self, rows: Sequence[Row], *, removed: bool = False) -> bytes:
        labels, score = self._scale.labels, score_position(self._method)
        items = (item_fields(row, labels, score) for row in rows)
        return _json_lines((item | {"removed": removed} for item in items) if self._with_removals else items)


class Bulk(Format):
    """Partial updates for the `_bulk` API. Without `doc_as_upsert` they cannot create a product.

    An inactive item's scores are null, as an unrated one's are, since documents without a value sort last.
    """

    media_type = "application/x-ndjson"
    suffix = ".ndjson"
    patches = True

    def lines(self, rows: Sequence[Row], *, removed: bool = False) -> bytes:
        method, unranked = METHODS.index(self._method), (None,) * len(METHODS)
        documents: list[object] = []
        for item, _, _, active, _, _, ratings, average, _, *scores in rows:
            if len(item.encode()) <= LONGEST_DOCUMENT_ID:
                mean, lower_bound, utility = ranked = scores if active else unranked
                patch = {
                    "ratings_count": ratings,
                    "ratings_average": average,
                    "ratings_score": ranked[method],
                    "ratings_mean": mean,
                    "ratings_lower_bound": lower_bound,
                    "ratings_utility": utility,
                }
                documents += ({"update": {"_id": item, "retry_on_conflict": 3}}, {"doc": patch})
        return _json_lines(documents)


class Csv(Format):
    """RFC 4180. It is written a column at a time, which is several times as fast as the `csv` module."""

    media_type = "text/csv; charset=utf-8"
    suffix = ".csv"

    def header(self) -> bytes:
        prefix = "" if self._scale.name == "votes" else "ratings_"
        levels = ",".join(prefix + label for label in self._scale.labels)
        names = [levels if name == "counts" else name for name in _FIELDS]
        return ",".join([*names, "removed"] if self._with_removals else names).encode() + b"\r\n"

    def lines(self, rows: Sequence[Row], *, removed: bool = False) -> bytes:
        ids, titles, categories, active, parents, counts, ratings, averages, estimated, *scores = zip(
            *rows, strict=True
        )
        listed = {stored: "|".join(orjson.loads(stored or "[]")) for stored in set(categories)}
        listed = dict(zip(listed, csv_cells(listed.values()), strict=True))
        no_counts = ",".join("0" * len(self._scale.values))
        scored = list(map(_numbers, scores))
        columns = [
            csv_cells(ids),
            csv_cells(titles),
            map(listed.__getitem__, categories),
            _switches(active),
            csv_cells(parents),
            _numbers(ratings),
            _numbers(averages),
            [stored[1:-1] if stored else no_counts for stored in counts],
            _switches(estimated),
            scored[METHODS.index(self._method)],
            *scored,
        ]
        if self._with_removals:
            columns.append(_switches([removed] * len(rows)))
        return "\r\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode()


FORMATS: dict[str, type[Format]] = {"csv": Csv, "jsonl": JsonLines, "elasticsearch": Bulk, "opensearch": Bulk}


def _json_lines(documents: Iterable[object]) -> bytes:
    return b"\n".join([*map(orjson.dumps, documents), b""])


def csv_cells(values: Iterable[str | None]) -> list[str]:
    """Texts as CSV cells, quoted where needed, that no spreadsheet takes for formulas."""
    cells = [value or "" for value in values]
    # Stored text holds no NUL, so one search tells whether any cell needs attention.
    return list(map(_cell, cells)) if _NEEDS_CARE.search("\0".join(["", *cells])) else cells


def _cell(text: str) -> str:
    if _FORMULA.match(text):
        text = f"'{text}"  # a spreadsheet would otherwise run it, in quotes or not
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def _numbers(values: Sequence[float | None]) -> list[str]:
    return orjson.dumps(values)[1:-1].replace(b"null", b"").decode().split(",")


def _switches(values: Iterable[Any]) -> list[str]:
    return ["true" if value else "false" for value in values]
