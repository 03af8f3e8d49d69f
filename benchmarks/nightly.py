"""The nightly run: an ordinary night, a full rescore, the waits of live writes beside it, and its memory."""

import csv
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import select

from benchmarks.measuring import Result, seconds
from benchmarks.nightly_baseline import rank_with_pandas
from benchmarks.shops import Shape, histograms, item_id, shop_database
from ratings import Ratings
from ratings.db import schema
from ratings.db.backends.base import Mode
from ratings.domain import limits, times
from ratings.domain.inputs import SettingsInput
from ratings.domain.settings import METHODS
from ratings.jobs.configuring import proposed
from ratings.jobs.reranking import rerank
from ratings.operations.pacing import paced
from ratings.operations.pruning import KEPT_DAYS
from ratings.operations.rescoring import adopt, sweep

NIGHTS = 10
SCRIPT = """
import sys
from ratings import Ratings
from ratings.domain import times
from ratings.jobs.reranking import rerank
shop = Ratings(sys.argv[1]).catalog()
shop.configure(credibility=0.9)
for days in (0, int(sys.argv[2]), int(sys.argv[2])):  # the last prunes the first
    rerank(shop._place, now=times.now() + days * times.DAY)
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def run(kind, items):
    shape, where = Shape(items), f"{kind}, {items:,} items"
    with shop_database(kind, shape) as url, Ratings(url) as store:
        shop = store.catalog()
        yield from ordinary_nights(shop, url, shape, where)
        yield from full_rescore(shop, where)
        yield from beside_live_writes(shop, url, shape, where)
    others = {
        "categories that differ": Shape(items, categories_differ=True),
        "5,000 categories": Shape(items, categories=5_000),
    }
    for name, shape in others.items() if items == 100_000 else ():
        with shop_database(kind, shape) as url, Ratings(url) as store:
            yield from ordinary_nights(store.catalog(), url, shape, f"{where}, {name}")


def ordinary_nights(shop, url, shape, where, nights=NIGHTS):
    """Before each, 1% of the items get a rating like their earlier ones. The mean includes the nights that adopt."""
    rng, counts = np.random.default_rng(1), histograms(shape)
    likely = counts + 8 * counts.sum(axis=0) / counts.sum()
    runs, ours, theirs = [], [], []
    shop.rerank()
    for night in range(nights):
        rated = rng.choice(shape.items, shape.items // 100, replace=False)
        values = 1 + rng.multinomial(1, likely[rated] / likely[rated].sum(axis=1, keepdims=True)).argmax(axis=1)
        pairs = zip(rated, values.tolist(), strict=True)
        _rate(shop, [{"item": item_id(n), "value": value, "id": f"night-{night}"} for n, value in pairs])
        ours.append(seconds(lambda: runs.append(shop.rerank())))
        if night % 3 == 0:
            theirs.append(seconds(lambda: rank_with_pandas(url)))
    yield Result(f"An ordinary night; {where}", "pandas", statistics.mean(ours), statistics.mean(theirs), faster=2)
    adopting = sum(run.adopted for run in runs)
    yield Result(f"Nights that adopt a model; {where}", "all nights", adopting, nights, unit="nights")
    rescored = statistics.mean(run.rescored for run in runs)
    yield Result(f"Rescored on an average night; {where}", "all items", rescored, shape.items, unit="items")


def full_rescore(shop, where):
    """Against writing scores that are already known, in score order: in one transaction, and in short ones like ours.

    Both sides move the scores between the same two priors, so that the indexes have the same work.
    """
    place, priors = shop._place, ([0.4, 0.3, 0.6, 1.4, 3.3], [0.5, 0.3, 0.6, 1.4, 3.1])
    columns = (*METHODS, "sort_key", "model_pk")
    reading = select(*schema.items.c[*columns, "pk"]).order_by(schema.items.c.sort_key, schema.items.c.id)

    def rescore(prior):
        adopt(place, proposed(place, SettingsInput(prior=prior)))
        sweep(place)

    def write(rows):
        listed = [(*row[: len(METHODS)], row[-1]) for row in rows]

        def work(tx):
            tx.update(schema.items, columns, ("pk",), rows)
            tx.update(schema.rankings, METHODS, ("item_pk",), listed)

        place.database.run(Mode.WRITE, work)

    def write_politely(rows):
        for some in paced(place.database, rows):
            write(some)

    rescore(priors[0])
    ours, known = [], []
    for prior in reversed(priors):
        ours.append(seconds(partial(rescore, prior)))
        known.append(place.database.run(Mode.READ, lambda tx: tx.all(reading)))
    for against, bare in {"bare UPDATEs": write, "the same in short transactions": write_politely}.items():
        theirs = [seconds(partial(bare, rows)) for rows in known]
        yield Result(f"Full rescore; {where}", against, statistics.mean(ours), statistics.mean(theirs), within=1.5)
    shop.configure(prior="learned")


def beside_live_writes(shop, url, shape, where):
    """Another process rescores everything, then runs three nights, while this one rates. Needs Linux's /proc."""
    rng, waits = np.random.default_rng(2), []
    shop.rate(item_id(0), 5, rater="first")
    with subprocess.Popen([sys.executable, "-c", SCRIPT, url, str(KEPT_DAYS + 1)], stdout=subprocess.PIPE) as job:
        while job.poll() is None:
            item = item_id(rng.integers(shape.items))
            waits.append(seconds(partial(shop.rate, item, 5, rater=f"live-{len(waits)}")))
            time.sleep(0.01)
        peak = int(job.stdout.read()) / 1024
    yield Result(f"Longest of {len(waits):,} live writes; {where}", "the limit", max(waits), 0.25, within=1)
    yield Result(f"Peak memory; {where}", "the limit", peak, 1024, within=1, unit="MB")


def chance_alerts(path, nights=10):
    """With the dates of MovieTweetings shuffled no item changes, so every alert is false."""
    with Path(path).open(newline="") as file:
        rows = list(csv.DictReader(file))
    dates = np.random.default_rng(0).permutation([int(row["date"]) for row in rows]).tolist()
    with Ratings("sqlite://") as store:
        shop = store.create_catalog(scale="0-10")
        _rate(shop, [{"item": r["item"], "value": r["rating"], "id": n, "at": dates[n]} for n, r in enumerate(rows)])
        ends = [(max(dates) + 1) * times.SECOND - week * 7 * times.DAY for week in reversed(range(nights))]
        runs = [rerank(shop._place, now=end) for end in ends]
    job = f"Items that alert with shuffled dates, worst of {nights} nights"
    yield Result(job, "0.1% of items", max(run.alerts for run in runs), runs[0].items / 1_000, within=1, unit="items")


def _rate(shop, ratings):
    for start in range(0, len(ratings), limits.BATCH_SIZE):
        shop.rate_many(ratings[start : start + limits.BATCH_SIZE])
