"""Files of running totals: histograms, up and down votes, or an average and a count."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ratings.domain import limits
from ratings.domain.entries import CountsEntry
from ratings.domain.scale import SCALES, Scale
from ratings.errors import Invalid
from ratings.files import cells
from ratings.files.account import Account, Codes, Instants, Mask, Rows
from ratings.files.contents import Contents
from ratings.files.dates import UNDATED
from ratings.files.identities import DUPLICATE
from ratings.files.kinds import rating_column
from ratings.files.layout import Layout
from ratings.files.products import Items, StoredParents, read_descriptions, read_items, read_sources
from ratings.files.reviews import read_dates
from ratings.files.scales import (
    VOTES,
    infer_scale,
    is_out_of_ten,
    levels_of,
    read_ratings,
    require_top,
    scale_of_levels,
    tallied,
)
from ratings.files.shares import refuse_shares
from ratings.files.table import Column
from ratings.files.values import Coded, coded

Integers = NDArray[np.int64]


@dataclass(frozen=True)
class _Totals:
    """A histogram for each row. `averages` is NaN unless it was estimated; `partial` rows are to be added up."""

    scale: Scale
    counts: Integers
    averages: NDArray[np.float64] | None = None
    partial: bool = False


def read_totals(layout: Layout, scale: Scale | None, stored: StoredParents, *, averages: bool) -> Contents[CountsEntry]:
    account = layout.table.account
    items = read_items(layout, account.open)
    totals = _estimated(layout, scale) if averages else _counted(layout, scale, items)
    counts, values = totals.counts, totals.scale.values
    at = read_dates(layout, "date")
    sources, source_of = read_sources(layout)
    account.reject(counts.sum(axis=1) > limits.COUNT, f"counts may add up to at most {limits.COUNT:,}")
    descriptions = read_descriptions(layout, items, stored)
    rows = _settled(totals, items, source_of, at, account)

    def entries(rows: Rows) -> list[CountsEntry]:
        means = np.full(len(rows), np.nan) if totals.averages is None else totals.averages[rows]
        parts = (items.of[rows], counts[rows], source_of[rows], at[rows], means)
        return [
            CountsEntry(
                items.ids[item],
                dict(zip(values, histogram, strict=True)),
                sources[source],
                None if time == UNDATED else time,
                mean if mean == mean else None,
            )
            for item, histogram, source, time, mean in zip(*(part.tolist() for part in parts), strict=True)
        ]

    is_last = np.ones(len(rows), np.bool_)
    is_last[:-1] = (np.diff(items.of[rows]) != 0) | (np.diff(source_of[rows]) != 0)
    histograms = np.zeros((len(items.ids), len(values)), np.int64)
    np.add.at(histograms, items.of[rows[is_last]], counts[rows[is_last]])
    newest = int(at[rows].max(initial=UNDATED))
    present = [sources[source] for source in np.unique(source_of[rows]).tolist()]
    return Contents(
        totals.scale,
        items.ids,
        items.of,
        rows,
        entries,
        histograms,
        descriptions,
        present,
        None if newest == UNDATED else newest,
    )


def _settled(totals: _Totals, items: Items, source_of: Codes, at: Instants, account: Account) -> Rows:
    """The rows to write, by item, source and time. Totals are never added up, so two for one time must agree."""
    rows = np.flatnonzero(account.open)
    rows = rows[np.lexsort((at[rows].view(np.uint64), source_of[rows], items.of[rows]))]
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = np.logical_or.reduce([np.diff(part[rows]) != 0 for part in (items.of, source_of, at)])
    first_of = np.arange(len(account.open))
    first_of[rows] = rows[is_first][np.cumsum(is_first) - 1]
    further = account.marking(rows[~is_first])
    if totals.partial:
        np.add.at(totals.counts, first_of[further], totals.counts[further])
        account.skip(further, "merged with another row of the item")
    else:
        differing = (totals.counts != totals.counts[first_of]).any(axis=1)
        account.reject(
            differing, lambda row: f"the item has other totals in {account.place(first_of[row])}; keep one row"
        )
        account.skip(further, DUPLICATE)
    return rows[is_first]


def _counted(layout: Layout, scale: Scale | None, items: Items) -> _Totals:
    levels = layout.levels()
    by_choice = layout.options.columns.get("up") or layout.options.columns.get("down")
    if (len(levels) >= 3 and not by_choice) or any(field.startswith("ratings_") for field in layout.options.columns):
        return _histogram(layout, levels, scale_of_levels(levels, scale))
    ups, downs = layout.named("up"), layout.named("down")
    if not by_choice and not (ups and downs):
        return _grouped(layout, scale, items)
    if not ups or not downs:
        field = "down" if ups else "up"
        raise layout.missing(f"the {field} votes", f'name it with --column {field}="NAME"')
    if scale is not None and len(scale.values) != 2:
        raise Invalid(f"the file has up and down votes, but the scale is {scale}; choose another --catalog", "scale")
    columns = [layout.take("down") or layout.use("down", downs[0]), layout.take("up") or layout.use("up", ups[0])]
    refuse_shares(layout, columns)
    return _Totals(scale or VOTES, np.column_stack(_numbers(columns, layout.table.account)[0]))


def _histogram(layout: Layout, levels: dict[float, Column], scale: Scale) -> _Totals:
    account = layout.table.account
    columns = [layout.use(f"ratings_{value:g}", column) for value, column in levels.items()]
    refuse_shares(layout, columns)
    counts = np.zeros((len(account.open), len(scale.values)), np.int64)
    numbers, blank = _numbers(columns, account)
    counts[:, [scale.level(value) for value in levels]] = np.column_stack(numbers)
    if stated := layout.filled("count"):
        _reject_empty(blank, stated[0], account)
    return _Totals(scale, counts)


def _reject_empty(blank: Mask, column: Column, account: Account) -> None:
    """Sites often state a total a little off their own histogram, so only a plain contradiction counts."""
    stated = coded(column, cells.count).array(lambda count: count or 0, np.int64)
    account.reject(
        blank & (stated > 0), lambda row: f"column {column} says {stated[row]:,}, but the histogram is empty"
    )


def _numbers(columns: list[Column], account: Account) -> tuple[list[Integers], Mask]:
    """Each column's counts with 0 for a blank, and the rows that are blank in all."""
    texts = [text.strip() for column in columns for text in column.distinct()[0] if text.strip()]
    if texts and all(re.fullmatch(r"\d+\.000", text) for text in texts):
        raise Invalid(
            f"{texts[0]} in column {columns[0]} may be thousands or decimals; write counts without a point", "file"
        )
    read = [coded(column, cells.count).reject_faults(account) for column in columns]
    blank = np.logical_and.reduce([counts.blank for counts in read])
    return [counts.array(lambda count: count or 0, np.int64) for counts in read], blank


def _count_column(layout: Layout) -> Column:
    column = layout.take("count")
    if column is None:
        raise layout.missing(
            "the number of ratings",
            'an average means little without it, so name it with --column count="NAME", or read the file as a list'
            " of products with --column average= --column rating=",
        )
    return column


def _grouped(layout: Layout, scale: Scale | None, items: Items) -> _Totals:
    account, column = layout.table.account, rating_column(layout)
    ratings = read_ratings(column, layout.options.zero).reject_faults(account)
    account.skip(ratings.blank, "no rating")
    scale = scale or infer_scale(tallied(ratings, account.open), column, layout.options.zero)
    levels = levels_of(ratings, column, scale, account, account.open)
    counts = np.zeros((len(levels), len(scale.values)), np.int64)
    columns = [_count_column(layout)]
    refuse_shares(layout, columns, items.of)
    counts[np.arange(len(levels)), levels] = _numbers(columns, account)[0][0]
    return _Totals(scale, counts, partial=True)


def _estimated(layout: Layout, scale: Scale | None) -> _Totals:
    from ratings.bayes.histogram import estimate_histogram  # SciPy is slow to import

    account = layout.table.account
    column = layout.take("average") or (
        rating_column(layout) if layout.named("rating") else layout.use("average", layout.named("average")[0])
    )
    (sizes,), unsized = _numbers([_count_column(layout)], account)
    ratings = coded(column, cells.rating).reject_faults(account, sizes > 0)
    averages = ratings.array(lambda rated: rated.value if rated else np.nan, np.float64)
    account.reject(unsized & (averages > 0), "the average has no number of ratings")
    account.reject(ratings.blank & (sizes > 0), "the number of ratings has no average")
    scale = scale or SCALES["1-10" if is_out_of_ten(tallied(ratings, account.open & (sizes > 0))) else "stars"]
    faults = {
        code: f"column {column}: {fault}"
        for code, rated in enumerate(ratings.values)
        if rated and (fault := _off(rated, scale))
    }
    Coded(ratings.values, ratings.codes, faults).reject_faults(account, sizes > 0)
    rated = account.open & (sizes > 0)
    counts = np.zeros((len(sizes), len(scale.values)), np.int64)
    counts[rated] = estimate_histogram(averages[rated], sizes[rated], scale.values)
    return _Totals(scale, counts, np.where(rated, averages, np.nan))


def _off(average: cells.Rated, scale: Scale) -> str | None:
    try:
        require_top(average, scale)
    except Invalid as error:
        return str(error)
    if average.vote or not scale.values[0] <= average.value <= scale.values[-1]:
        return f"an average of {average.value:g} is not within the scale {scale}; give the right one with --scale"
    return None
