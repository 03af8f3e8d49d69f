"""A file's cells as text, column by column, whatever format they came in."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from numpy.typing import NDArray

from ratings.files.account import Account, Codes
from ratings.files.aliases import plain

UNPACKED_CHARACTERS = 2**24
"""What a column holds beyond this is compressed, so that only huge files spend time to save memory."""

BETWEEN_CELLS = "\0"
BETWEEN_MEMBERS = "\x1f"
"""Stands before each member of a JSON list."""


@dataclass(eq=False)
class Column:
    """Cells are kept joined in chunks: a string apiece would take ten times the memory, and one regular
    expression can vouch for a whole chunk. Only columns that may be needed have any chunks."""

    name: str
    position: int
    sample: list[str] = field(default_factory=list)
    stored: list[str | bytes] = field(default_factory=list)
    size: int = 0

    def __str__(self) -> str:
        return repr(self.name[:60]) if self.name else str(self.position)

    @property
    def key(self) -> str:
        return plain(self.name)

    @property
    def label(self) -> str:
        return self.name.encode(errors="replace").decode() or str(self.position)

    @property
    def chunks(self) -> Iterator[str]:
        for chunk in self.stored:
            yield chunk if isinstance(chunk, str) else zlib.decompress(chunk).decode(errors="surrogatepass")

    @property
    def filled(self) -> bool:
        return any(chunk.strip("\0 \t\xa0") for chunk in self.chunks)

    def extend(self, cells: Sequence[str]) -> None:
        chunk = BETWEEN_CELLS.join(cells)
        if chunk.count(BETWEEN_CELLS) >= len(cells):
            # Fixed-width exports pad with NULs. One inside a cell stays something that cannot be stored.
            chunk = BETWEEN_CELLS.join(cell.strip("\0").replace("\0", "\udc00") for cell in cells)
        self.size += len(chunk)
        if cells and self.size > UNPACKED_CHARACTERS:
            self.stored.append(zlib.compress(chunk.encode(errors="surrogatepass"), level=1))
        elif cells:
            self.stored.append(chunk)

    def pieces(self) -> Iterator[tuple[int, str, list[str]]]:
        """Each chunk with its first row and its cells."""
        start = 0
        for chunk in self.chunks:
            cells = chunk.split(BETWEEN_CELLS)
            yield start, chunk, cells
            start += len(cells)

    def distinct(self) -> tuple[list[str], Codes]:
        """The different cells in order of appearance, and which of them each row has."""
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        parts: list[NDArray[np.int32]] = [np.empty(0, np.int32)]
        parts += (np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells)) for _, _, cells in self.pieces())
        return list(numbers), np.concatenate(parts)


@dataclass
class Table:
    """`headed` is false when the file has no row of names."""

    format: str
    columns: list[Column]
    account: Account
    headed: bool = True

    @property
    def size(self) -> int:
        return len(self.account.open)

    def release(self) -> None:
        """Free the cells once they have been read."""
        for column in self.columns:
            column.stored.clear()
