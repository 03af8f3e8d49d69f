"""The server under load from wrk, on loopback."""

import math
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.error import URLError
from urllib.request import Request, urlopen

from sqlalchemy import insert

from benchmarks import http_rivals
from benchmarks.measuring import Result
from benchmarks.shops import Shape, categories_of, category_name, histograms, item_id, shop_database
from ratings import Ratings
from tests.databases import scratch_database

CONNECTIONS = 16
WORKERS = os.cpu_count()
USUAL = "Flask, ORM and scipy.stats on gunicorn"

SCRIPT = """
function init(args)
  key, writes, items, categories = args[1], tonumber(args[2]), tonumber(args[3]), tonumber(args[4])
  math.randomseed(tonumber(args[5]))
  headers = {["Authorization"] = "Bearer " .. key, ["Content-Type"] = "application/json"}
end

function request()
  if math.random() >= writes then
    local path = "/v1/catalogs/default/ranking?category=category-" .. math.random(0, categories - 1)
    return wrk.format("GET", path, {["Authorization"] = headers["Authorization"]})
  end
  local rating = '{"item": "sku-%07d", "value": %d, "rater": "visitor-%d"}'
  local body = rating:format(math.random(0, items - 1), math.random(5), math.random(1e9))
  return wrk.format("POST", "/v1/catalogs/default/ratings", headers, body)
end

function done(summary, latency)
  local e = summary.errors
  local errors = e.connect + e.read + e.write + e.status + e.timeout
  print(summary.duration / 1e6 / summary.requests, latency:percentile(99) / 1e6, errors)
end
"""


class Load(NamedTuple):
    """Seconds for each request at full load (the inverse of throughput), the p99 latency, and failed requests."""

    cost: float
    p99: float
    errors: float


def run(kind, items, seconds=3, rounds=3):
    shape = Shape(items, history=False)
    where = f"{kind}, {items:,} items"
    with shop_database(kind, shape) as url, usual_database(kind, shape) as usual_url:
        with Ratings(url) as store:
            key = store.create_key("write")
        with serving(_ours, url, key) as ours:
            with serving(_empty, url, key) as empty:
                a, b = duel((ours, empty), key, 0, shape, seconds, rounds)
            yield Result(f"Top 20 over HTTP ({where})", "an empty Flask route", a.cost, b.cost, within=4)
            with serving(_usual, usual_url, key) as usual:
                for job, writes in (("Ratings over HTTP", 1), ("90% reads and 10% writes", 0.1)):
                    a, b = duel((ours, usual), key, writes, shape, seconds, rounds)
                    against = f"{USUAL}, which failed {b.errors:.0f} requests" if b.errors else USUAL
                    yield Result(f"{job} ({where})", against, a.cost, b.cost, faster=2)
                    yield Result(f"{job}, p99 ({where})", against, a.p99, b.p99, within=1)


def duel(ports, key, writes, shape, seconds, rounds):
    """The median load on our server and on a rival, which take turns. Ours may not fail a single request."""
    for port in ports:  # each worker loads its modules
        load(port, key, writes, shape, 2, 0)
    laps = [[load(port, key, writes, shape, seconds, lap + 1) for port in ports] for lap in range(rounds)]
    ours, theirs = zip(*laps, strict=True)
    if errors := sum(lap.errors for lap in ours):
        raise RuntimeError(f"our server failed {errors:.0f} requests")
    if any(math.isinf(lap.cost) for lap in ours + theirs):
        raise RuntimeError("a server answered nothing in a whole round; the machine is too busy to measure")
    return [Load(*map(statistics.median, zip(*loads, strict=True))) for loads in (ours, theirs)]


def load(port, key, writes, shape, seconds, seed):
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        print(SCRIPT, file=script, flush=True)
        options = ["-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "--timeout", "30s", "-s", script.name]
        # A seed of its own for each load, or its ratings would be repeats of an earlier one's.
        arguments = map(str, (key, writes, shape.items, shape.categories, int(1000 * writes) + seed))
        output = subprocess.check_output(["wrk", *options, f"http://127.0.0.1:{port}", "--", *arguments], text=True)
    return Load(*map(float, output.splitlines()[-1].split()))


def _ours(port):
    return f"manage.py serve --port {port} --workers {WORKERS}"


def _empty(port):
    options = f"--interface wsgi --factory --port {port} --workers {WORKERS} --blocking-threads 1"  # its fastest
    return f"-m granian {options} benchmarks.http_rivals:empty_app"


def _usual(port):
    return f"-m gunicorn --bind 127.0.0.1:{port} --workers {2 * WORKERS + 1} benchmarks.http_rivals:usual_app()"


@contextmanager
def serving(command, url, key):
    """The port of a server that answers. Its log goes to a file, so that writing it costs what it would."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment = os.environ | {"RATINGS_DATABASE_URL": url, "KEY": key}
    arguments, root = [sys.executable, *command(port).split()], Path(__file__).parents[1]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(arguments, cwd=root, env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            while not _answers(port, key):
                if server.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(log.read().decode())
                time.sleep(0.2)
            yield port
        finally:
            server.terminate()


def _answers(port, key):
    url = f"http://127.0.0.1:{port}/v1/catalogs/default/ranking?category={category_name(0)}"
    with suppress(ConnectionError, URLError), urlopen(Request(url, headers={"Authorization": f"Bearer {key}"})):
        return True
    return False


@contextmanager
def usual_database(kind, shape):
    """The same products and counts, in the rival's tables."""
    counts = histograms(shape)
    columns = zip(counts.tolist(), http_rivals.lower_bound(counts).tolist(), categories_of(shape)[:, 0], strict=True)
    products = [
        {"id": item_id(n), "title": f"Product {n}", "category": category_name(category), "counts": own, "score": score}
        for n, (own, score, category) in enumerate(columns)
    ]
    with tempfile.TemporaryDirectory() as folder, scratch_database(kind, Path(folder)) as url:
        engine = http_rivals.open_engine(url)
        http_rivals.Base.metadata.create_all(engine)
        with engine.begin() as connection:
            if kind == "sqlite":
                connection.exec_driver_sql("BEGIN")
            connection.execute(insert(http_rivals.Product), products)
            connection.exec_driver_sql("ANALYZE")
        engine.dispose()
        yield url
