import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest
from sqlalchemy import update

from ratings import Invalid, Refused
from ratings.db.schema import feeds
from ratings.operations import stamping


class Follower:
    """A copy of a catalog that knows only what the feed told it."""

    def __init__(self, catalog, limit=1_000):
        self.catalog, self.limit, self.token, self.items = catalog, limit, None, {}

    def catch_up(self):
        """Returns the ids that were reported as changed, and as removed."""
        changed, removed, more = [], [], True
        while more:
            page = self.catalog.changes(self.token, limit=self.limit)
            assert not {item.id for item in page.items} & set(page.removed)
            self.items |= {item.id: item for item in page.items}
            for item in page.removed:
                self.items.pop(item, None)
            changed += [item.id for item in page.items]
            removed += page.removed
            self.token, more = page.next_token, page.more
        return sorted(changed), sorted(removed)

    def assert_mirrors(self, ids):
        assert sorted(self.items) == sorted(ids)
        for item in self.catalog.items(ids):
            assert asdict(self.items[item.id]) | {"sources": None} == asdict(item) | {"sources": None}


@pytest.fixture
def follower(shop):
    """It has seen the items a, b and c."""
    shop.rate_many([{"item": item, "value": 4, "id": "r"} for item in "abc"])
    follower = Follower(shop)
    assert follower.catch_up() == (["a", "b", "c"], [])
    return follower


def test_an_empty_catalog_gives_a_token_that_sees_its_first_item(shop):
    first = shop.changes()
    assert (first.items, first.removed, first.more) == ([], [], False)
    shop.rate("a", 5, id="r")
    assert [item.id for item in shop.changes(first.next_token).items] == ["a"]


def test_every_kind_of_change_is_reported_once(shop, follower):
    steps = [
        (lambda: shop.rate("a", 1, id="other"), ["a"]),
        (lambda: shop.rate("b", id="r", published=False), ["b"]),
        (lambda: shop.set_counts("d", {5: 3}), ["d"]),
        (lambda: shop.set_items([{"id": "c", "active": False}]), ["c"]),
        (lambda: shop.retract(item="a"), ["a"]),
        (lambda: shop.configure(prior=[1, 2, 3, 4, 5]), ["c", "d"]),  # the others are unrated by now
        (lambda: shop.configure(unrated="prior"), ["a", "b", "c", "d"]),
        (lambda: shop.configure(unrated="last"), ["a", "b", "c", "d"]),
    ]
    for step, expected in steps:
        step()
        assert follower.catch_up() == (expected, [])
        assert follower.catch_up() == ([], [])
    follower.assert_mirrors(["a", "b", "c", "d"])
    assert follower.items["b"].score is None


def test_rewriting_or_deleting_the_last_stamped_item_loses_nothing(shop, follower):
    shop.rate("c", 1, id="r")
    assert follower.catch_up() == (["c"], [])
    shop.delete_items(["c"])
    assert follower.catch_up() == ([], ["c"])
    shop.rate("a", 1, id="r")
    assert follower.catch_up() == (["a"], [])


def test_an_item_that_was_created_again_is_not_removed_until_it_is_deleted_again(shop, follower):
    shop.delete_items(["a"])
    shop.rate("a", 1, id="new")
    assert follower.catch_up() == (["a"], [])
    shop.delete_items(["a"])
    assert follower.catch_up() == ([], ["a"])


def test_variants_come_with_their_parent_and_its_scores(shop, follower):
    shop.set_items([{"id": "b", "parent": "a"}, {"id": "c", "parent": "a"}])
    follower.catch_up()
    follower.limit = 1
    shop.rate("a", 1, id="other")
    assert follower.catch_up() == (["a", "b", "c"], [])
    assert follower.items["c"].ratings == 4
    shop.delete_items(["a"])
    assert follower.catch_up() == (["b", "c"], ["a"])
    follower.assert_mirrors(["b", "c"])


def test_a_token_can_be_replayed_whatever_other_readers_do(shop, follower):
    shop.rate("a", 1, id="r")
    shop.delete_items(["b"])
    first = shop.changes(follower.token)
    Follower(shop).catch_up()
    assert shop.changes(follower.token) == first
    assert ([item.id for item in first.items], first.removed) == (["a"], ["b"])


@pytest.mark.parametrize("limit", [1, 7, 30])
def test_pages_hold_each_change_once(shop, limit):
    ids = [f"item-{number:02}" for number in range(30)]
    shop.set_items([{"id": item} for item in ids])
    shop.delete_items(ids[::3])
    page = shop.changes(limit=limit)
    assert (len(page.items) + len(page.removed), page.more) == (limit, limit < 30)
    assert Follower(shop, limit).catch_up() == (sorted(set(ids) - set(ids[::3])), ids[::3])


def test_more_changes_than_one_transaction_stamps_all_arrive_once(sqlite_store):
    shop = sqlite_store.create_catalog()
    ids = [f"item-{number:04}" for number in range(stamping.ITEMS_AT_ONCE + 2 * stamping.REMOVALS_AT_ONCE + 50)]
    shop.set_items([{"id": item} for item in ids])
    shop.delete_items(gone := ids[: stamping.REMOVALS_AT_ONCE + 1])
    assert Follower(shop, 500).catch_up() == (ids[len(gone) :], gone)


def test_a_write_that_commits_after_a_later_one_is_not_missed(kind, shop, follower, engine):
    if kind == "sqlite":
        pytest.skip("its writes commit in the order that they began")
    shop.rate("a", 2, id="committed")
    with engine.execution_options(isolation_level="READ COMMITTED").begin() as slow:
        shop.using(slow).rate_many([{"item": item, "value": 1, "id": "slow"} for item in ("a", "c", "new")])
        shop.rate("b", 1, id="quick")
        assert follower.catch_up() == (["a", "b"], [])  # without waiting for the rows that are held
        assert follower.items["a"].ratings == 2
    assert follower.catch_up() == (["a", "c", "new"], [])
    follower.assert_mirrors(["a", "b", "c", "new"])


def test_readers_that_race_with_writers_and_one_another_end_with_the_whole_truth(shop):
    done = threading.Event()

    def write(seed):
        rng, own = random.Random(seed), [f"{seed}-{number}" for number in range(12)]
        for step in range(40):
            item = rng.choice(own)
            shop.delete_items([item]) if step % 5 == 4 else shop.rate(item, rng.randint(1, 5), id=step)

    def follow(follower):
        while not done.wait(0.002):
            follower.catch_up()

    followers = [Follower(shop, limit) for limit in (1, 3, 1_000)]
    with ThreadPoolExecutor(6) as pool:
        following = [pool.submit(follow, follower) for follower in followers]
        try:
            list(pool.map(write, range(3)))
        finally:
            done.set()
        for future in following:
            future.result()
    for follower in followers:
        follower.catch_up()
        follower.assert_mirrors([item.id for item in shop.top(limit=100)])


def test_only_this_catalogs_own_tokens_are_taken(shop, votes, follower):
    for token in ("", "nonsense", follower.token[:-2], votes.changes().next_token, shop.top(limit=1).next_cursor, 5):
        with pytest.raises(Invalid, match="since does not come from"):
            shop.changes(token)


def test_a_token_from_after_a_restored_backup_is_refused(shop, follower, engine):
    with engine.begin() as connection:
        connection.execute(update(feeds).values(stamp=1))
    with pytest.raises(Invalid, match="restored from a backup"):
        shop.changes(follower.token)


def test_the_feed_is_not_read_in_a_transaction_that_could_roll_back(shop, engine):
    with engine.connect() as connection, pytest.raises(Refused, match="without `using`"):
        shop.using(connection).changes()
