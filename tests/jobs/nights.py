"""Shops to run the nightly job on, and ways to look at what it did."""

from datetime import UTC, datetime, timedelta

import numpy as np
from sqlalchemy import select

from ratings.db import schema
from ratings.db.backends.base import Mode
from ratings.domain import times
from ratings.jobs.reranking import rerank
from ratings.operations.states import read_states

START = datetime(2012, 3, 1, 12, tzinfo=UTC)


def day(number):
    return START + timedelta(days=number)


def night(shop, number):
    """The run of `day(number)`."""
    return rerank(shop._place, now=times.instant(day(number), "now"))


def stock(shop, items, *, categories=3, apart=0, seed=0):
    """Long-tailed counts, in which much-rated items are better, and every other category is worse by `apart`."""
    rng = np.random.default_rng(seed)
    sizes = 1 + rng.lognormal(1.5, 1.2, items).astype(int)
    shapes = [rng.dirichlet([1 + apart * (n % categories % 2), 0.6, 1, 2, 1 + np.log(s)]) for n, s in enumerate(sizes)]
    shop.set_items([{"id": f"sku-{n}", "categories": [f"c{n % categories}"]} for n in range(items)])
    shop.set_counts_many(
        {"item": f"sku-{n}", "counts": dict(enumerate(counts.tolist(), 1)), "at": day(-100)}
        for n, counts in enumerate(rng.multinomial(sizes, shapes))
    )
    return shop


def give(shop, item, values, at, **fields):
    shop.rate_many({"item": item, "value": v, "id": f"{at}-{n}", "at": at, **fields} for n, v in enumerate(values))


def scores(shop):
    return {item.id: (item.mean, item.lower_bound, item.utility) for item in shop.top(limit=1_000)}


def rows(shop, statement):
    return shop._place.database.run(Mode.READ, lambda tx: tx.all(statement))


def evidence(shop, item):
    ((pk,),) = rows(shop, select(schema.items.c.pk).where(schema.items.c.id == item))
    return shop._place.database.run(Mode.READ, lambda tx: read_states(tx, [pk])[0].evidence)
