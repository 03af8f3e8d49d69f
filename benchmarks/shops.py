"""Seeded, long-tailed shops of any size, loaded through the product's own write path.

Building a large one takes minutes, so each is kept as a template and copied for every use.
`python -m benchmarks.shops` removes the templates.
"""

import hashlib
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from sqlalchemy import NullPool, create_engine, make_url

from ratings import Ratings
from ratings.db import schema
from ratings.domain import times
from ratings.domain.entries import CountsEntry, ItemEntry, RatingEntry
from ratings.domain.scale import SCALES
from ratings.jobs.fitting import refit
from ratings.operations.counts import record_counts
from ratings.operations.describing import record_items
from ratings.operations.ledger import Ledger
from ratings.operations.place import writes
from ratings.operations.writing import record
from tests.databases import scratch_database, server_url

FOLDER = Path(tempfile.gettempdir()) / "ratings-benchmarks"
ITEMS_PER_TRANSACTION = 5_000


@dataclass(frozen=True)
class Shape:
    """A shop with `per_item` ratings an item on average, over two years.

    Without `history` the ratings are stored as counts, which loads much faster and ranks the same.
    `tied` gives every item one top rating. With `categories_differ`, their true averages scatter by 0.15 stars.
    """

    items: int
    per_item: int = 10
    categories: int = 50
    categories_per_item: int = 1
    scale: str = "stars"
    unrated_share: float = 0.0
    tied: bool = False
    history: bool = True
    categories_differ: bool = False
    seed: int = 0


def item_id(number):
    return f"sku-{number:07}"


def category_name(number):
    return f"category-{number}"


def histograms(shape):
    """Counts of shape (items, levels): a median of about three ratings, and a few items with thousands."""
    rng, levels = np.random.default_rng(shape.seed), len(SCALES[shape.scale].values)
    if shape.tied:
        return np.tile(np.eye(levels, dtype=np.int64)[-1], (shape.items, 1))
    spread = rng.lognormal(0, 1.7, shape.items)
    sizes = 1 + np.rint(spread * (shape.per_item - 1) / spread.mean()).astype(np.int64)
    sizes[rng.random(shape.items) < shape.unrated_share] = 0
    typical = np.interp(np.linspace(0, 4, levels), range(5), [0.07, 0.05, 0.1, 0.23, 0.55])
    if shape.categories_differ:
        shapes = rng.dirichlet(60 * typical / typical.sum(), shape.categories)[categories_of(shape)[:, 0]]
        shares = rng.gamma(8 * shapes)
        return rng.multinomial(sizes, shares / shares.sum(axis=1, keepdims=True))
    return rng.multinomial(sizes, rng.dirichlet(8 * typical / typical.sum(), shape.items))


def categories_of(shape):
    """Category numbers of shape (items, categories_per_item)."""
    first = np.random.default_rng(shape.seed + 1).integers(shape.categories, size=shape.items)
    return (first[:, None] + np.arange(shape.categories_per_item)) % shape.categories


def fill(store, shape, name="default", **settings):
    """Create the catalog, load the shop into it and fit its prior."""
    place = store.create_catalog(name, shape.scale, **settings)._place
    counts, categories = histograms(shape), categories_of(shape)
    rng, values = np.random.default_rng(shape.seed + 2), SCALES[shape.scale].values
    for start in range(0, shape.items, ITEMS_PER_TRANSACTION):
        numbers = range(start, min(start + ITEMS_PER_TRANSACTION, shape.items))
        described = [
            ItemEntry(item_id(n), {"title": f"Product {n}", "categories": list(map(category_name, categories[n]))})
            for n in numbers
        ]
        if shape.history:
            _load(place, described, _ratings(rng, numbers, counts, values, shape.items), [])
        else:
            rated = (n for n in numbers if counts[n].any())
            reports = [CountsEntry(item_id(n), dict(zip(values, counts[n].tolist(), strict=True))) for n in rated]
            _load(place, described, [], reports)
        if start == 0:
            _analyze(place)
    _analyze(place)
    refit(place)
    _analyze(place)
    return store.catalog(name)


def add_ratings(shop, item, number):
    """Give one item of a five-star catalog this many more ratings, over two years."""
    now, step = times.now(), 730 * times.DAY // number
    for start in range(0, number, 50_000):
        serials = range(start, min(start + 50_000, number))
        entries = [RatingEntry(item, 5 - n % 7 % 5, f"past-{n:07}", f"user-{n}", now - n * step) for n in serials]
        _load(shop._place, [], entries, [])
    if number >= 50_000:
        _analyze(shop._place)  # as an import does


def _ratings(rng, numbers, counts, values, raters):
    cells = np.repeat(np.arange(len(numbers) * len(values)), counts[numbers.start : numbers.stop].ravel())
    dates = (times.now() - rng.integers(730 * times.DAY, size=len(cells))).tolist()
    who, ids = rng.integers(3 * raters, size=len(cells)).tolist(), list(map(item_id, numbers))
    return [
        RatingEntry(ids[cell // len(values)], values[cell % len(values)], f"r{n}", f"user-{rater}", at)
        for n, (cell, rater, at) in enumerate(zip(cells.tolist(), who, dates, strict=True))
    ]


@writes
def _load(tx, catalog, described, ratings, reports):
    ledger = Ledger(tx)
    record_items(ledger, catalog, described)
    record(ledger, catalog, ratings, imported=True)
    record_counts(ledger, catalog, reports, imported=True)
    ledger.save()


@writes
def _analyze(tx, catalog):
    tx.analyze(schema.items, schema.rankings, schema.ratings, schema.counts)


@contextmanager
def shop_database(kind, shape):
    """The URL of a throw-away database whose catalog `default` holds the shop."""
    FOLDER.mkdir(exist_ok=True)
    tables = [path.read_text() for path in sorted(Path(__file__).parent.parent.glob("migrations/versions/*.py"))]
    template = "ratings_bench_" + hashlib.sha256(repr((shape, tables)).encode()).hexdigest()[:12]
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        if kind == "sqlite":
            yield f"sqlite:///{shutil.copy(_sqlite_template(template, shape, Path(folder)), folder)}"
            return
        with scratch_database(kind, folder, template=_postgresql_template(template, shape, kind)) as url:
            if kind == "mariadb":  # it cannot copy a database
                with Ratings(url) as store:
                    fill(store, shape)
            yield url


def _sqlite_template(name, shape, scratch):
    path = FOLDER / f"{name}.db"
    if not path.exists():
        with Ratings(f"sqlite:///{scratch / 'building.db'}") as store:
            fill(store, shape)
        (scratch / "building.db").rename(path)
    return path


def _postgresql_template(name, shape, kind):
    if kind != "postgresql":
        return None
    with _server() as server:
        if name not in _databases(server):
            with scratch_database(kind, None) as url:
                with Ratings(url) as store:
                    fill(store, shape)
                with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as connection:
                    connection.exec_driver_sql("VACUUM ANALYZE")
                server.exec_driver_sql(f"ALTER DATABASE {make_url(url).database} RENAME TO {name}")
    return name


def _server():
    return create_engine(server_url("postgresql"), poolclass=NullPool, isolation_level="AUTOCOMMIT").connect()


def _databases(server):
    return server.exec_driver_sql("SELECT datname FROM pg_database").scalars().all()


def remove_templates():
    shutil.rmtree(FOLDER, ignore_errors=True)
    if server_url("postgresql"):
        with _server() as server:
            for name in _databases(server):
                if name.startswith("ratings_bench_"):
                    server.exec_driver_sql(f"DROP DATABASE {name}")


if __name__ == "__main__":
    remove_templates()
