"""What Galera's node-local locks could get wrong. A cluster is slow to start, so set RATINGS_TEST_GALERA=1."""

import os
import secrets
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from ratings import AlreadyRunning, NotFound, Ratings, Refused
from ratings.db.backends.base import Mode
from ratings.domain.inputs import RatingInput, parse
from ratings.operations import rescoring
from ratings.operations.ledger import Ledger
from ratings.operations.writing import record
from tests.faults.cluster import cluster
from tests.faults.servers import query, workplace
from tests.fixtures.shop import answers, check_that_it_carries_on, furnish
from tests.operations.racing import in_processes

pytestmark = pytest.mark.skipif(not os.environ.get("RATINGS_TEST_GALERA"), reason="set RATINGS_TEST_GALERA=1")


@pytest.fixture(scope="module")
def nodes():
    with workplace() as folder, cluster(folder) as nodes:
        yield [node.url for node in nodes]


@pytest.fixture
def urls(nodes):
    name = f"test_{secrets.token_hex(4)}"
    for url in nodes:  # on each, so that each is known to have it
        query(url, f"CREATE DATABASE IF NOT EXISTS {name}")
    return [url.removesuffix("test") + name for url in nodes]


@pytest.fixture
def stores(urls):
    with ExitStack() as stack:
        stores = [stack.enter_context(Ratings(url)) for url in urls]
        stores[0].create_catalog().rate("old", 5, rater="bob")
        yield stores


def rate_behind_the_fence(stores, urls, meanwhile, catalog="default", **rating):
    """Commit a rating on the second node after `meanwhile` has run on the first, but before the second has seen it."""
    query(urls[0], "CREATE TABLE ballast (n INTEGER PRIMARY KEY)")
    place, pending = stores[1].catalog(catalog)._place, [meanwhile]

    def write(tx):
        ledger = Ledger(tx)
        record(ledger, place.load(tx), [parse(RatingInput, rating).entry()], imported=False)
        ledger.save()
        if pending:
            query(urls[0], "INSERT INTO ballast SELECT seq FROM seq_1_to_200000")  # keeps the second node busy
            pending.pop()()

    place.database.run(Mode.WRITE, write)


def test_a_write_is_seen_at_once_on_every_node(stores):
    for n in range(60):
        stores[n % 3].catalog().rate("a", 5, id=n)
        assert stores[(n + 1) % 3].catalog().item("a").ratings == n + 1


def test_workers_may_start_at_once_on_all_nodes_of_an_empty_cluster(urls):
    def start(url):
        with Ratings(url) as store:
            return store.create_catalog(exist_ok=True).rate("a", 5, rater="ann").ratings

    assert in_processes(*(lambda url=url: start(url) for url in urls * 3)) == [1] * 9


@pytest.mark.parametrize("erased_before", [False, True])
def test_no_old_rating_slips_past_an_erasure_on_another_node(stores, urls, erased_before):
    if erased_before:
        stores[0].erase("ann")
    rating = {"item": "a", "value": 1, "rater": "ann", "at": datetime.now(UTC)}
    rate_behind_the_fence(stores, urls, lambda: stores[0].erase("ann"), **rating)
    assert [store.catalog().ratings(rater="ann").items for store in stores] == [[]] * 3


def test_no_new_item_misses_a_change_of_settings_on_another_node(stores, urls):
    shop = stores[0].catalog()
    rate_behind_the_fence(stores, urls, lambda: shop.configure(prior=[9] * 5), item="a", value=5, rater="ann")
    assert shop.verify().ok
    assert shop.item("a").score == shop.item("old").score


@pytest.mark.parametrize("described", [False, True])
def test_no_rating_slips_past_a_change_of_scale_on_another_node(stores, urls, described):
    shop = stores[0].create_catalog("new")
    if described:
        shop.set_items([{"id": "a"}])
    rate_behind_the_fence(stores, urls, lambda: shop.configure(scale="0-10"), "new", item="a", value=5, rater="ann")
    assert [rating.value for rating in shop.ratings(item="a")] == [5]
    assert (shop.item("a").average, shop.verify().ok) == (5, True)


def test_a_change_of_scale_sees_a_rating_that_another_node_commits_meanwhile(stores, monkeypatch):
    shop = stores[0].create_catalog("new")
    shop.set_items([{"id": "a"}])
    pending, store_model = [lambda: stores[1].catalog("new").rate("a", 5, rater="ann")], rescoring.store_model

    def after_the_check(*arguments):
        if pending:
            pending.pop()()
            shop.item("a")  # waits until this node has applied it
        store_model(*arguments)

    monkeypatch.setattr(rescoring, "store_model", after_the_check)
    with pytest.raises(Refused, match="holds ratings"):
        shop.configure(scale="0-10")
    assert shop.item("a").average == 5


@pytest.mark.parametrize("item", ["old", "new"])
def test_no_rating_outlives_its_catalog_deleted_on_another_node(stores, urls, item):
    with pytest.raises(NotFound):
        rate_behind_the_fence(
            stores, urls, lambda: stores[0].delete_catalog("default"), item=item, value=5, rater="ann"
        )
    stores[2].catalogs()  # waits until this node has applied everything
    assert [query(urls[2], f"SELECT * FROM ratings_{name}") for name in ("items", "ratings")] == [[], []]


def test_of_two_runs_on_different_nodes_only_the_later_is_published(stores):
    pending = [stores[1].catalog().rerank]
    with pytest.raises(AlreadyRunning, match="took over"):
        stores[0].catalog().rerank(progress=lambda *_: pending and pending.pop()())
    assert [run.state for run in stores[2].catalog().runs()] == ["finished", "interrupted"]


def test_a_backup_loads_into_a_cluster(urls, sqlite_store, tmp_path):
    handed_out = furnish(sqlite_store)
    with Ratings(urls[0]) as first, Ratings(urls[2]) as third:
        first.load(sqlite_store.backup(tmp_path).file)
        assert answers(third, handed_out) == answers(sqlite_store, handed_out)
        check_that_it_carries_on(third)
