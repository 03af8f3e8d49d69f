"""Whole columns turned into values. Each different cell is read once, and a fault rejects its rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from ratings.errors import Invalid
from ratings.files.account import MOST_REJECTS, Account, Codes, Mask, Rows
from ratings.files.table import BETWEEN_CELLS, Column

Value = TypeVar("Value")

# Long enough to be no word for a blank, or all digits; and with nothing that a reader would change.
_PLAIN_TEXTS = re.compile(r"(?:(?:[0-9]{1,255}+|(?=[^\0]*[0-9@])[\w@./:-]{1,255}+)\0)*+", re.ASCII)
_ALL_WITH_POINT = re.compile(r"(?:(?:\d+[.,]0)?\0)*+")


@dataclass(frozen=True)
class Coded(Generic[Value]):
    """The value of each row is `values[codes[row]]`. None stands for a blank or a fault."""

    values: list[Value | None]
    codes: Codes
    faults: dict[int, str]

    def array(self, convert: Callable[[Value | None], object], dtype: type[Any]) -> NDArray[Any]:
        converted: NDArray[Any] = np.array([convert(value) for value in self.values], dtype)
        return converted[self.codes]

    def where(self, test: Callable[[Value | None], object]) -> Mask:
        return self.array(lambda value: bool(test(value)), np.bool_)

    @property
    def faulty(self) -> Mask:
        marks = np.zeros(len(self.values), np.bool_)
        marks[list(self.faults)] = True
        return marks[self.codes]

    @property
    def blank(self) -> Mask:
        return self.where(lambda value: value is None) & ~self.faulty

    def reject_faults(self, account: Account, among: Mask | bool = True) -> "Coded[Value]":
        if self.faults:
            account.reject(self.faulty & among, lambda row: self.faults[int(self.codes[row])])
        return self


def coded(column: Column, read: Callable[[str], Value | None]) -> Coded[Value]:
    texts, codes = column.distinct()
    values: list[Value | None] = []
    faults = {}
    for code, text in enumerate(texts):
        try:
            values.append(read(text))
        except Invalid as error:
            values.append(None)
            faults[code] = f"column {column}: {error}"
    return Coded(values, codes, faults)


def constant(value: Value, rows: int) -> Coded[Value]:
    return Coded([value], np.zeros(rows, np.int32), {})


def in_order(names: Coded[str]) -> tuple[list[str], Codes]:
    """The different names sorted, and each row's place among them; −1 for none."""
    ordered = sorted({name for name in names.values if name is not None})
    places: dict[str | None, int] = {name: place for place, name in enumerate(ordered)}
    return ordered, names.array(lambda name: places.get(name, -1), np.int32)


def as_ids(column: Column) -> Column:
    """Whole numbers that went through a column of floats all end in .0, which is no part of the id."""
    if not all(_ALL_WITH_POINT.fullmatch(chunk + BETWEEN_CELLS) for chunk in column.chunks):
        return column
    return Column(column.name, column.position, stored=[re.sub("[.,]0", "", chunk) for chunk in column.chunks])


@dataclass(frozen=True)
class Texts:
    """A column that may differ in every row, held without an object apiece. A blank has the hash 0."""

    strings: NDArray[Any]
    hashes: NDArray[np.int64]

    @classmethod
    def blank(cls, rows: int) -> "Texts":
        return cls(np.zeros(rows, StringDType()), np.zeros(rows, np.int64))  # untouched pages take no memory

    @property
    def present(self) -> Mask:
        present: Mask = self.hashes != 0
        return present

    def at(self, rows: Rows) -> list[str | None]:
        present = self.hashes[rows] != 0
        texts: list[str | None] = self.strings[rows].tolist() if present.any() else [None] * len(rows)
        return texts if present.all() else [text or None for text in texts]

    def fill(self, column: Column, read: Callable[[str], str | None], account: Account, nobody: str = "") -> None:
        """Give the rows that are still blank their cell of this column. `nobody` is a cell that means a blank."""
        causes: dict[int, str] = {}
        faulty = account.marking([])
        for start, chunk, cells in as_ids(column).pieces():
            span = slice(start, start + len(cells))
            wanted = self.hashes[span] == 0
            if not wanted.any():
                continue
            if not _is_plain(chunk) or nobody in cells:
                known = {cell: _attempt(read, "" if cell.strip() == nobody else cell) for cell in set(cells)}
                results = list(map(known.__getitem__, cells))
                cells = [result if isinstance(result, str) else "" for result in results]
                faulty[span] = wanted & account.open[span] & [isinstance(result, Invalid) for result in results]
                for row in np.flatnonzero(faulty[span]).tolist()[: max(MOST_REJECTS - len(causes), 0)]:
                    causes[start + row] = f"column {column}: {results[row]}"
            rows = span if wanted.all() else start + np.flatnonzero(wanted)
            cells = cells if wanted.all() else [cell for cell, want in zip(cells, wanted, strict=True) if want]
            self.strings[rows] = np.array(cells, StringDType())
            self.hashes[rows] = np.fromiter(map(hash, cells), np.int64, len(cells))
        account.reject(faulty, causes.__getitem__)


def _is_plain(chunk: str) -> bool:
    as_hashed = "@" not in chunk or chunk.islower()
    return as_hashed and "T00:00:00" not in chunk and bool(_PLAIN_TEXTS.fullmatch(chunk + BETWEEN_CELLS))


def _attempt(read: Callable[[str], str | None], cell: str) -> str | Invalid:
    try:
        return read(cell) or ""
    except Invalid as error:
        return error
