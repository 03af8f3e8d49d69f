"""Columns that may differ in every row, such as review ids and raters, held without an object apiece."""

import re
from collections.abc import Callable
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ratings.errors import Invalid
from ratings.files.account import MOST_REJECTS, Account, Mask, Rows
from ratings.files.table import BETWEEN_CELLS, Column
from ratings.files.values import as_ids

# Long enough to be no word for a blank, or all digits; and with nothing that a reader would change.
_PLAIN_TEXTS = re.compile(r"(?:(?:[0-9]{1,255}+|(?=[^\0]*[0-9@])[\w@./:-]{1,255}+)\0)*+", re.ASCII)
_LENGTH_BITS = 12  # enough for the bytes of the longest id
_ROWS_AT_ONCE = 2**14


class Texts:
    """All are in one buffer, each followed by a NUL. A blank has the hash 0 and the span 0."""

    def __init__(self, rows: int) -> None:
        self.hashes = np.zeros(rows, np.int64)  # untouched pages take no memory
        self._spans = np.zeros(rows, np.int64)  # a text's start and its length, as one number
        self._buffer = bytearray(1)

    @property
    def present(self) -> Mask:
        present: Mask = self._spans != 0
        return present

    def release_hashes(self) -> None:
        """Free them once all rows have been compared."""
        del self.hashes

    def at(self, rows: Rows) -> list[str | None]:
        spans = self._spans[rows]
        lengths = spans & (1 << _LENGTH_BITS) - 1
        if not lengths.any():
            return [None] * len(rows)
        texts: list[Any] = []
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            sizes = lengths[part] + 1
            places = np.repeat((spans[part] >> _LENGTH_BITS) - (np.cumsum(sizes) - sizes), sizes)
            places += np.arange(len(places))
            texts += np.frombuffer(self._buffer, np.uint8)[places[:-1]].tobytes().decode().split(BETWEEN_CELLS)
        return texts if lengths.all() else [text or None for text in texts]

    def equal(self, rows: Rows, others: Rows) -> Mask:
        same: Mask = self.hashes[rows] == self.hashes[others]
        for part in np.array_split(np.flatnonzero(same), len(rows) // _ROWS_AT_ONCE + 1):
            same[part] = list(map(eq, self.at(rows[part]), self.at(others[part])))
        return same

    def fill(self, column: Column, read: Callable[[str], str | None], account: Account, nobody: str = "") -> None:
        """Give the rows that are still blank their cell of this column. `nobody` is a cell that means a blank."""
        causes: dict[int, str] = {}
        faulty = account.marking([])
        for start, chunk, cells in as_ids(column).pieces():
            span = slice(start, start + len(cells))
            wanted = self._spans[span] == 0
            if not wanted.any():
                continue
            if not _is_plain(chunk) or nobody in cells:
                known = {cell: _attempt(read, "" if cell.strip() == nobody else cell) for cell in set(cells)}
                results = list(map(known.__getitem__, cells))
                cells = [result if isinstance(result, str) else "" for result in results]
                faulty[span] = wanted & account.open[span] & [isinstance(result, Invalid) for result in results]
                for row in np.flatnonzero(faulty[span]).tolist()[: max(MOST_REJECTS - len(causes), 0)]:
                    causes[start + row] = f"column {column}: {results[row]}"
                chunk = BETWEEN_CELLS.join(cells)
            np.copyto(self._spans[span], self._append(chunk), where=wanted)
            np.copyto(self.hashes[span], np.fromiter(map(hash, cells), np.int64, len(cells)), where=wanted)
        account.reject(faulty, causes.__getitem__)

    def _append(self, chunk: str) -> NDArray[np.int64]:
        """Add the chunk's texts to the buffer, and give their spans."""
        encoded, offset = (chunk + BETWEEN_CELLS).encode(), len(self._buffer)
        self._buffer += encoded
        ends = np.flatnonzero(np.frombuffer(encoded, np.uint8) == 0)
        starts = np.concatenate([[0], ends[:-1] + 1])
        spans: NDArray[np.int64] = np.where(ends > starts, (offset + starts) << _LENGTH_BITS | (ends - starts), 0)
        return spans


def _is_plain(chunk: str) -> bool:
    as_hashed = "@" not in chunk or chunk.islower()
    return as_hashed and "T00:00:00" not in chunk and bool(_PLAIN_TEXTS.fullmatch(chunk + BETWEEN_CELLS))


def _attempt(read: Callable[[str], str | None], cell: str) -> str | Invalid:
    try:
        return read(cell) or ""
    except Invalid as error:
        return error
