"""Work does not grow faster than its job. The databases count their steps or rows, so nothing is timed."""

from functools import partial
from types import SimpleNamespace

import pytest
from sqlalchemy import StaticPool, create_engine, text

from ratings import Ratings
from ratings.operations.erasure import erase
from tests.operations.calendar import MONDAY, TUESDAY

WRITES = {
    "by id": lambda store, shop, item: shop.rate(item, 1, id=1),
    "by rater": lambda store, shop, item: shop.rate(item, 1, rater=f"{item}2"),
    "late": lambda store, shop, item: shop.rate(item, 1, id=3, updated_at=MONDAY),
    "batch by id": lambda store, shop, item: shop.rate_many([{"item": item, "value": 2, "id": n} for n in (4, 5)]),
    "batch by rater": lambda store, shop, item: shop.rate_many(
        [{"item": item, "value": 2, "rater": f"{item}{n}"} for n in (4, 5)]
    ),
    "counts": lambda store, shop, item: shop.set_counts(item, {5: 9}),
    "retraction by rater": lambda store, shop, item: shop.retract(item=item, rater=f"{item}6"),
    "retraction by id": lambda store, shop, item: shop.restore(shop.retract(item=item, source="default", id=7).id),
    "erasure": lambda store, shop, item: store.erase(f"{item}8"),
    "newest ratings": lambda store, shop, item: shop.ratings(item=item, limit=5),
}


@pytest.mark.parametrize("settings", [{}, {"half_life_days": 30, "unverified_weight": 0.5}])
def test_a_busy_item_takes_no_more_steps_than_a_quiet_one(settings):
    engine = create_engine("sqlite://", poolclass=StaticPool)
    store = Ratings(engine)
    shop = store.create_catalog(**settings)
    for item, size in {"quiet": 20, "busy": 1_000}.items():
        dated = enumerate(TUESDAY.timestamp() + n for n in range(size))
        shop.rate_many([{"item": item, "value": 5, "id": n, "rater": f"{item}{n}", "at": at} for n, at in dated])

    def steps(write, item):
        taken = []
        with engine.connect() as connection:
            connection.connection.set_progress_handler(lambda: taken.append(1), 1)
        write(store, shop, item)
        return len(taken)

    costs = {name: (steps(write, "quiet"), steps(write, "busy")) for name, write in WRITES.items()}
    engine.dispose()
    assert {name: cost for name, cost in costs.items() if not 0 < cost[1] < 1.3 * cost[0]} == {}


ROWS_READ = {
    "postgresql": "SELECT SUM(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables",
    "mariadb": "SELECT variable_value FROM information_schema.session_status WHERE variable_name = 'ROWS_READ'",
}


@pytest.fixture
def server(url, shop):
    """An engine with one connection, on a shop whose statistics know of no busy item, and its count of rows read."""
    engine = create_engine(url, poolclass=StaticPool)
    with engine.connect():
        kind = "mariadb" if getattr(engine.dialect, "is_mariadb", False) else engine.name
    if kind in ROWS_READ:
        shop.rate_many({"item": n, "value": 5, "id": 1, "at": MONDAY} for n in range(3_000))
        with engine.begin() as connection:
            for table in ("items", "ratings", "holds"):
                connection.exec_driver_sql(f"ANALYZE {'TABLE' * (kind == 'mariadb')} ratings_{table}")
        yield engine, text(ROWS_READ[kind])
    engine.dispose()
    if kind not in ROWS_READ:
        pytest.skip("it does not count the rows that it reads")


def test_no_small_job_reads_all_of_a_busy_items_ratings_on_a_server(shop, server):
    engine, counter = server
    dated = enumerate(TUESDAY.timestamp() + n for n in range(1_000))
    shop.rate_many([{"item": "busy", "value": 5, "id": n, "rater": f"busy{n}", "at": at} for n, at in dated])

    def rows_read(write):
        with engine.connect() as connection:
            before, hosted = int(connection.scalar(counter)), shop.using(connection)
            write(SimpleNamespace(erase=partial(erase, hosted._place.database)), hosted, "busy")
            return int(connection.scalar(counter)) - before

    # PostgreSQL plans these by its statistics, and may choose to read a table this small whole.
    planned = ("batch by id", "batch by rater", "newest ratings") if engine.name == "postgresql" else ()
    costs = {name: rows_read(write) for name, write in WRITES.items() if name not in planned}
    assert {name: cost for name, cost in costs.items() if not 0 < cost < 200} == {}


def test_retracting_a_bombing_reads_each_rating_only_a_few_times(shop, server):
    (engine, counter), size = server, 400
    shop.rate_many({"item": "hit", "value": 5, "id": f"old-{n}", "at": MONDAY} for n in range(size))
    shop.rate_many({"item": "hit", "value": 1, "id": n} for n in range(size))
    shop.rerank()
    with engine.connect() as connection:
        hosted = shop.using(connection)
        before = int(connection.scalar(counter))
        held = hosted.retract(item="hit", values=[1])
        assert (held.count, hosted.alerts()[0].state) == (size, "retracted")
        hosted.restore(held.id)
        assert 0 < int(connection.scalar(counter)) - before < 50 * size
        before = int(connection.scalar(counter))
        assert hosted.retraction(held.id).count == size
        assert int(connection.scalar(counter)) - before < 3_000  # the other items' ratings
