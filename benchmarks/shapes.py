"""Everything else that users call, on awkward shops. Ten times the data should cost at most about ten times as much."""

from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from benchmarks.dashboard import pages, stir
from benchmarks.measuring import Result, race, seconds
from benchmarks.shops import Shape, add_ratings, category_name, item_id, shop_database
from ratings import Ratings

LINEAR = 15  # tenfold, with room for caches and noise
SUBJECT = item_id(1)


def run(kind, items):
    """For each shape the worst-growing call, any other that misses the goal, and the slowest page."""
    shapes = {
        "long-tailed": (Shape(items), {}),
        f"one item with {10 * items:,} ratings": (Shape(items, per_item=1), {"busy": True}),
        "mostly unrated": (Shape(items, unrated_share=0.95), {}),
        "all tied": (Shape(items, tied=True), {}),
        "5,000 categories": (Shape(items, categories=5_000), {}),
        "ten categories an item": (Shape(items, categories_per_item=10), {}),
        "11 levels": (Shape(items, scale="0-10"), {}),
        "decay": (Shape(items), {"half_life_days": 90}),
    }
    for name, (shape, options) in shapes.items():
        small, large = (costs(kind, replace(shape, items=size), **options) for size in (items // 10, items))
        worst = max(large, key=lambda call: large[call] / small[call])
        page = max((call for call in large if call.startswith("Page")), key=large.get)
        for call in large:
            result = Result(
                f"{call}; {kind}, {items:,} items, {name}", "a tenth", large[call], small[call], within=LINEAR
            )
            if call in (worst, page) or not result.met:
                yield result


def costs(kind, shape, **options):
    with _shop(kind, shape, **options) as (store, shop):
        stir(shop, SUBJECT)
        found = {"rerank": seconds(shop.rerank)}
        cursor, since = shop.top(limit=100).next_cursor, datetime.now(UTC) - timedelta(days=30)
        raters = map(str, count())
        reads = {
            "rate": lambda: shop.rate(SUBJECT, 5, rater=next(raters)),
            "top": lambda: shop.top(cursor=cursor),
            "worst of a category": lambda: shop.top(worst=True, category=category_name(1)),
            "ratings of an item": lambda: shop.ratings(item=SUBJECT),
            "history": lambda: shop.history(SUBJECT, by="week"),
            "explain": lambda: shop.explain(SUBJECT),
            "compare": lambda: shop.compare(SUBJECT, item_id(2)),
            "summary": shop.summary,
            "watch list": lambda: shop.watchlist("divisive"),
            "search": lambda: shop.search("no such product"),
            "retract and restore": lambda: shop.restore(shop.retract(item=SUBJECT, since=since).id),
            **pages(store, shop, SUBJECT),
        }
        found |= dict(zip(reads, race(*reads.values(), rounds=3), strict=True))
        jobs = {
            "erase": lambda: store.erase("user-7"),
            "export": lambda: sum(map(len, shop.export())),
            "verify": shop.verify,
            "evaluate": shop.evaluate,
        }
        return found | {name: seconds(job) for name, job in jobs.items()}


@contextmanager
def _shop(kind, shape, busy=False, **settings):
    with shop_database(kind, shape) as url, Ratings(url) as store:
        shop = store.catalog()
        add_ratings(shop, SUBJECT, 10 * shape.items if busy else 100)
        shop.configure(**settings)
        yield store, shop
