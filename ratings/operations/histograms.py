"""A catalog's counts in bulk, for fitting and for the watch lists."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

import numpy as np
from sqlalchemy import bindparam, select

from ratings.bayes.arrays import Floats, Integers
from ratings.db.schema import items
from ratings.db.transaction import Transaction
from ratings.operations.paging import column_pages, keyed
from ratings.operations.place import CatalogState, reads_snapshot
from ratings.operations.states import decode_tally

_RATED = {
    column: keyed(
        select(*items.c["id", "pk", "active", column, "category"]).where(
            items.c.catalog_pk == bindparam("catalog"), items.c.ratings > 0
        ),
        items.c.id,
    )
    for column in ("counts", "tally")
}


@dataclass(frozen=True)
class Histograms:
    """Rows of counts with a first category, and how many items have each."""

    counts: Floats
    categories: list[str | None]
    repeats: Floats


@dataclass(frozen=True)
class Census(Histograms):
    """The rated items. `ratings` is each row's plain number of them, even where its `counts` are weighted.

    `pks` are the active ones in the order of their ids, and `rows` says which row each of those has.
    """

    ratings: Floats
    pks: Integers
    rows: Integers


def counts_array(stored: Iterable[str], levels: int) -> Floats:
    """Rows from JSON lists of whole numbers, without a Python object for each number."""
    numbers = ",".join(stored).translate(str.maketrans("", "", "[]"))
    return np.fromstring(numbers, dtype=np.int64, sep=",").reshape(-1, levels).astype(np.float64)


@reads_snapshot
def take_census(tx: Transaction, catalog: CatalogState, *, weighted: bool = False) -> Census:
    """If `weighted`, the counts are as the items are scored by them, and no item may be waiting for a sweep."""
    model, numbers = catalog.model, defaultdict[tuple[str, str | None], int](count().__next__)
    column = "tally" if weighted and not model.weighting.plain else "counts"
    parts = [np.empty((3, 0), dtype=np.int64)]
    for _, page_pks, active, evidence, categories in column_pages(tx, _RATED[column], "", catalog=catalog.pk):
        parts.append(np.array([page_pks, active, [*map(numbers.__getitem__, zip(evidence, categories, strict=True))]]))
    pks, active, rows = np.concatenate(parts, axis=1)
    stored, categories = [key[0] for key in numbers], [key[1] for key in numbers]
    if column == "counts":
        counts = counts_array(stored, model.levels)
        ratings = counts.sum(axis=1)
    else:
        counts, ratings = np.empty((len(stored), model.levels)), np.empty(len(stored))
        for row, tally in enumerate(map(decode_tally, stored)):
            counts[row], ratings[row] = tally.evidence(model.weighting, model.levels), sum(tally.counts(model.levels))
    repeats = np.bincount(rows, minlength=len(stored)).astype(np.float64)
    return Census(counts, categories, repeats, ratings, pks[active > 0], rows[active > 0])
