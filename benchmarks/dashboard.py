"""Every page of the dashboard and every query behind it, against one COUNT(*) over the ratings."""

import html
import re
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import create_engine

from benchmarks.measuring import Result, race
from benchmarks.shops import Shape, add_ratings, category_name, histograms, item_id, shop_database
from ratings import Ratings
from ratings.domain.insight import WATCH_KINDS
from ratings.web import create_app

JUDGED_FROM = 1_000_000
"""Items. A page has a fixed cost too, which in a small shop is more than the count's."""


def run(kind, items):
    shape = Shape(items)
    with shop_database(kind, shape) as url, Ratings(url) as store:
        shop, engine = store.catalog(), create_engine(url)
        busiest = item_id(int(histograms(shape).sum(axis=1).argmax()))
        stir(shop, busiest)
        with engine.connect() as connection:

            def count():
                return connection.exec_driver_sql("SELECT COUNT(*) FROM ratings_ratings").scalar()

            against, goal = f"COUNT(*) of {count():,} ratings", 1 if items >= JUDGED_FROM else None
            for job, work in (_queries(shop, busiest) | pages(store, shop, busiest)).items():
                yield Result(f"{job}; {kind}, {items:,} items", against, *race(work, count), within=goal)

            costs = race(partial(shop.preview, credibility=0.9), count, rounds=3, warm_up=0)
            yield Result(f"The preview of a setting; {kind}, {items:,} items", against, *costs, within=goal)
            add_ratings(shop, "best-seller", items)
            costs = race(partial(shop.history, "best-seller"), count, rounds=3)
            yield Result(f"History of an item with {items:,} ratings; {kind}", "COUNT(*)", *costs)
        engine.dispose()


def stir(shop, item):
    """Two runs, with a bombing between them, and a retraction."""
    shop.rerank()
    night = datetime.now(UTC) - timedelta(hours=1)
    shop.rate_many({"item": item, "value": 1, "id": f"bomb-{n}", "at": night} for n in range(500))
    shop.rerank()
    shop.retract(item=shop.top(min_ratings=20)[0].id, values=[5])


def _queries(shop, busiest):
    last = shop.top(worst=True)[0].id
    return {
        "explain, the last item": partial(shop.explain, last),
        "history, the most rated item": partial(shop.history, busiest),
        "compare": partial(shop.compare, busiest, last),
        "search, no match": partial(shop.search, "kettle"),
        "search, all match": partial(shop.search, "product"),
        **{f"watchlist {kind}": partial(shop.watchlist, kind) for kind in WATCH_KINDS},
        "summary": shop.summary,
        "alerts": shop.alerts,
        "movers": shop.movers,
    }


def pages(store, shop, busiest):
    client, last = create_app(store).test_client(), shop.top(worst=True)[0].id
    client.set_cookie("ratings_session", store.open_session(store.create_key("admin")))

    def get(path):
        page = client.get(f"/admin/catalogs/default{path}")
        assert page.status_code == 200, path
        return page.text

    alert = f"/alert?id={shop.alerts()[0].id}"
    paths = {
        "overview": "",
        "rankings": "/rankings",
        "rankings of a category, worst first": f"/rankings?category={category_name(1)}&order=worst",
        "search, no match": "/rankings?q=kettle",
        "the last item": f"/item?id={last}",
        "the most rated item": f"/item?id={busiest}",
        "compare": f"/compare?a={busiest}&b={last}",
        "watch list": "/watchlist",
        "alert": alert,
        "preview of a retraction": html.unescape(re.search(r'/retract\?[^"]+', get(alert))[0]),
        **{name: f"/{name}" for name in ("alerts", "retractions", "movers", "runs", "evaluation", "settings")},
    }
    return {f"Page: {name}": partial(get, path) for name, path in paths.items()}
