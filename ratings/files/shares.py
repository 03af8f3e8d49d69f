"""Percentages and fractions, which sites show in place of counts. Read as counts, they give every item equal weight."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ratings.errors import Invalid
from ratings.files import cells
from ratings.files.account import Codes
from ratings.files.aliases import level_of
from ratings.files.layout import Layout
from ratings.files.table import Column
from ratings.files.values import coded

_FIGURE = re.compile(r"(\d{0,3}(?:[.,]\d+)?) ?(%)?")
_SHARE_WORD = re.compile(r"(?i)%|percent(?:age)?|pct|prozent|share|fraction|proportion|ratio(?![a-z])")
_COUNT_WORD = re.compile("count|cnt|num|ratings|reviews|votes")
_MOST = 0.8  # a scraper misses a cell now and then
_FIX = "give counts, or estimate them from an average and a count with --column average=NAME"
_OR_COUNTS = "or add --as-counts if they are counts"


def refuse_named_shares(layout: Layout) -> None:
    """Columns such as `5 star %` are never read, so a file with nothing else must not pass for a product list."""
    unmarked = {column: _SHARE_WORD.subn("", column.name) for column in layout.table.columns}
    named = [column for column, (name, marks) in unmarked.items() if marks and level_of(name) is not None]
    if len(named) >= 3 and layout.options.columns.get("rating") != "":
        raise Invalid(f"columns such as {named[0]} hold percentages or shares, not counts; {_FIX}", "columns")


def refuse_shares(layout: Layout, columns: Sequence[Column], groups: Codes | None = None) -> None:
    """Refuse columns whose cells add up to a whole in nearly every row, or else in nearly every group of rows."""
    rows = layout.table.account.open
    figures = np.column_stack([_figures(column)[rows] for column in columns])
    parts: list[Any] = [
        figures.sum(axis=1),
        (figures % 1 > 0).any(axis=1),
        np.full(len(figures), len(columns)),
    ]
    sums, fractional, sizes = parts if groups is None else [np.bincount(groups[rows], part) for part in parts]
    rated = sums > 0
    if not rated.any():
        return
    # Each cell may have been rounded, or cut off.
    near_100, near_1 = ((whole * sums > 100 - sizes) & (whole * sums <= 100 + sizes / 2) for whole in (1, 100))
    marked = any("%" in chunk for column in columns for chunk in column.chunks)
    in_parts = any(near[rated].mean() >= _MOST and (marked or fractional[near].any()) for near in (near_100, near_1))
    if in_parts and not layout.options.as_counts:
        raise Invalid(f"column {columns[0]} holds percentages or shares, not counts; {_FIX}, {_OR_COUNTS}", "columns")
    if near_100[rated].mean() < _MOST or layout.options.as_counts:
        return
    total = None if groups is not None else next(iter(layout.filled("count")), None)
    if total is not None:
        stated = coded(total, cells.count).array(lambda count: count or 0, np.int64)[rows]
        if ((stated > 0) & (abs(stated - sums) > 2))[near_100].any():
            raise Invalid(
                f"the counts add up to 100, not to {total}, so they seem to be percentages; {_FIX}, {_OR_COUNTS}",
                "columns",
            )
        if total.key != "total" and stated[near_100].all():  # a bare total may be that of the percentages
            return
    if rated.sum() >= _too_many_for_chance(columns):
        raise Invalid(
            f"each item's counts add up to about 100, so they seem to be percentages; {_FIX}, {_OR_COUNTS}",
            "as_counts",
        )


def _too_many_for_chance(columns: Sequence[Column]) -> int:
    """From how many items on a sum of 100 is suspect. Sites mostly show a histogram's columns in percent."""
    if len(columns) < 3:
        return 3
    return 2 if _COUNT_WORD.search(columns[0].key) else 1


def _figures(column: Column) -> NDArray[np.float64]:
    return coded(column, _figure).array(lambda figure: figure or 0, np.float64)


def _figure(cell: str) -> float | None:
    """The cell as a share would be written, where 12.500 is twelve and a half."""
    match = None if cell.isdecimal() else _FIGURE.fullmatch(cells.unprotected(cell).replace("\xa0", " "))
    return float(match[1].replace(",", ".")) if match and match[1] else cells.count(cell)
