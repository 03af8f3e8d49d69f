"""Whole columns turned into values. Each different cell is read once, and a fault rejects its rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count, repeat
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from ratings.errors import Invalid
from ratings.files.account import Account, Codes, Mask
from ratings.files.table import BETWEEN_CELLS, Column

Value = TypeVar("Value")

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
        marks = np.array([value is None for value in self.values], np.bool_)
        marks[list(self.faults)] = False
        return marks[self.codes]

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


def constant(name: str, rows: int) -> tuple[list[str], Codes]:
    """`in_order` for one name in every row."""
    return [name], np.zeros(rows, np.int32)


def in_order(names: Coded[str]) -> tuple[list[str], Codes]:
    """The different names sorted, and each row's place among them; −1 for none."""
    ordered = sorted(name for name in dict.fromkeys(names.values) if name is not None)
    places: dict[str | None, int] = dict(zip(ordered, count()))
    return ordered, np.fromiter(map(places.get, names.values, repeat(-1)), np.int32)[names.codes]


def as_ids(column: Column) -> Column:
    """Whole numbers that went through a column of floats all end in .0, which is no part of the id."""
    if not all(_ALL_WITH_POINT.fullmatch(chunk + BETWEEN_CELLS) for chunk in column.chunks):
        return column
    return Column(column.name, column.position, stored=[re.sub("[.,]0", "", chunk) for chunk in column.chunks])
