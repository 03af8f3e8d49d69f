"""The account of a file's rows: each is still open, skipped for a reason, or bad."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ratings.files.report import BadRows, Reject

Mask = NDArray[np.bool_]
Codes = NDArray[np.int32]
Rows = NDArray[np.signedinteger[Any]]
Instants = NDArray[np.int64]

BAD = "bad row"
MOST_REJECTS = 10_000
_IN_A_MESSAGE = 10


class Account:
    """The first verdict on a row stands, so a row that would be skipped anyway is never bad.

    Rows that a reader cannot even cut into cells are counted here, but get no place in the columns.
    """

    def __init__(self, unit: str = "line") -> None:
        self.unit = unit
        self.rows = 0
        self.skipped: Counter[str] = Counter()
        self.open: Mask = np.ones(0, np.bool_)
        self.bad: Mask = np.zeros(0, np.bool_)
        self.lines: NDArray[np.uint32] = np.empty(0, np.uint32)
        self._rejects: list[Reject] = []

    def admit(self, lines: Iterable[NDArray[np.uint32]]) -> None:
        """Open the rows of the columns, given the line that each starts on."""
        self.lines = np.concatenate([self.lines, *lines])
        self.open = np.ones(len(self.lines), np.bool_)
        self.bad = ~self.open
        self.rows += len(self.lines)

    def skip_line(self, reason: str) -> None:
        self.rows += 1
        self.skipped[reason] += 1

    def reject_line(self, line: int, cause: str) -> None:
        self.skip_line(BAD)
        if len(self._rejects) < MOST_REJECTS:
            self._rejects.append(Reject(line, cause))

    def skip(self, rows: Mask, reason: str) -> None:
        if closed := int(np.count_nonzero(rows & self.open)):
            self.skipped[reason] += closed
            self.open = self.open & ~rows

    def reject(self, rows: Mask, cause: str | Callable[[int], str]) -> None:
        """`cause` may be a function of the row."""
        listed = np.flatnonzero(rows & self.open)[:MOST_REJECTS].tolist()
        self._rejects += (
            Reject(int(self.lines[row]), cause if isinstance(cause, str) else cause(row)) for row in listed
        )
        self.bad |= rows & self.open
        self.skip(rows, BAD)

    def marking(self, rows: Rows | list[int]) -> Mask:
        mask = np.zeros(len(self.open), np.bool_)
        mask[rows] = True
        return mask

    def place(self, row: int | np.integer) -> str:
        return f"{self.unit} {self.lines[row]}"

    @property
    def rejects(self) -> list[Reject]:
        return sorted(self._rejects, key=lambda reject: reject.line)[:MOST_REJECTS]

    def refusal(self) -> BadRows:
        bad, rejects = self.skipped[BAD], self.rejects
        lines = [f"  {self.unit} {reject.line}: {reject.cause}" for reject in rejects[:_IN_A_MESSAGE]]
        if bad > len(lines):
            lines.append(f"  and {bad - len(lines):,} more")
        rows = f"{bad:,} of {self.rows:,} rows cannot be used, so nothing was imported:"
        fix = "Correct the file" + (", or take the other rows with --skip-bad." if self.open.any() else ".")
        return BadRows("\n".join([rows, *lines, fix]), rejects, bad)
