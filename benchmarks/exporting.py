"""Export against pandas."""

import tempfile
import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from sqlalchemy import NullPool, create_engine

from benchmarks.measuring import Result, race
from benchmarks.shops import Shape, shop_database
from ratings import Ratings

# The same values, from one table: pandas is spared the join for variants, the order and the flush to disk.
QUERY = """
SELECT id, title, categories, active, parent, ratings, average, counts, estimated,
       sort_key AS score, mean, lower_bound, utility
FROM ratings_items
"""


def with_pandas(connection, path):
    pd.read_sql(QUERY, connection).to_csv(path, index=False)


def peak_kilobytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 1e3
    finally:
        tracemalloc.stop()


def run(kind, items) -> Iterator[Result]:
    with (
        shop_database(kind, Shape(items)) as url,
        Ratings(url) as store,
        tempfile.TemporaryDirectory() as folder,
        create_engine(url, poolclass=NullPool).connect() as connection,
    ):
        ours = partial(store.catalog().export_to, Path(folder, "ours.csv"))
        theirs = partial(with_pandas, connection, Path(folder, "theirs.csv"))
        job, against = f"Export {items:,} items as CSV, {kind}", "pandas `read_sql`, `to_csv`"
        yield Result(job, against, *race(ours, theirs), faster=2)
        yield Result(f"{job}: memory", against, peak_kilobytes(ours), peak_kilobytes(theirs), unit="kB")
