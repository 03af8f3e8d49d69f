"""Changes of settings, and the weight of evidence as time goes by."""

import random
from dataclasses import replace

import pytest

from ratings import Refused
from ratings.operations import rescoring
from ratings.operations.lookup import families_of
from ratings.operations.recounting import move_to, recount
from ratings.operations.rescoring import MUCH_RATED
from tests.operations.calendar import DAY
from tests.operations.driving import model_of, rate_all, scores

CHANGES = [
    {"prior": [9, 1, 1, 1, 1]},
    {"method": "lower_bound", "credibility": 0.6},
    {"utilities": [-3, 1, 3, 4, 5], "risk_aversion": 1},
    {"half_life_days": 400},
    {"unverified_weight": 0},
    {"unrated": "prior"},
]


def stock(catalog, items=8):
    chance = random.Random(4)
    catalog.set_items([{"id": "unrated"}])
    catalog.rate_many(
        {"item": n % items, "id": n, "value": chance.randint(1, 5), "verified": n % 3 > 0, "at": 1.7e9 - n * DAY}
        for n in range(items * 4)
    )
    return catalog


def test_after_a_change_of_settings_the_ranking_is_that_of_a_fresh_load(store, shop, clock):
    stock(shop)
    settings = {}
    for number, change in enumerate(CHANGES):
        before, settings = shop.top(), settings | change
        assert not shop.configure(**change).rescoring
        assert shop.top() == stock(store.create_catalog(f"fresh-{number}", **settings)).top() != before
    shop.configure(**dict.fromkeys(settings) | CHANGES[0])
    assert shop.top() == stock(store.create_catalog("defaults", **CHANGES[0])).top()


def test_learned_priors_outlast_other_changes(shop):
    stock(shop).rerank()
    learned = shop.info().pseudo_counts
    assert shop.configure(credibility=0.8, half_life_days=9).pseudo_counts == learned != [1] * 5
    assert shop.configure(prior=[2] * 5).pseudo_counts == [2] * 5
    assert shop.configure(prior="learned").pseudo_counts == pytest.approx(learned)


def test_an_interrupted_rescore_says_so_takes_writes_and_is_finished_by_the_next(store, shop, clock):
    def interrupt(*_):
        raise KeyboardInterrupt

    change = {"half_life_days": 400, "prior": [9, 1, 1, 1, 1]}
    with pytest.raises(KeyboardInterrupt):
        stock(shop, items=120).configure(**change, progress=interrupt)
    fresh = stock(store.create_catalog("fresh", **change), items=120)
    for catalog in (shop, fresh):
        catalog.rate_many([{"item": n, "id": n, "value": 5} for n in range(125)])
    assert (shop.top().rescoring, shop.verify().ok) == (True, True)
    shop.configure(**change)
    assert shop.top(limit=200) == fresh.top(limit=200)


def test_the_scale_is_fixed_while_the_catalog_holds_a_rating(store, shop):
    shop.configure(unrated="prior", unverified_weight=0.5)
    shop.rate("a", 5, rater="ann")
    with pytest.raises(Refused, match="another catalog"):
        shop.configure(scale="votes")
    store.erase("ann")
    shop.configure(scale="votes")
    assert shop.rate("a", "up", rater="bob").mean == pytest.approx(2 / 3)


def test_a_rating_one_half_life_old_weighs_half_and_its_retraction_takes_that_away(store, clock):
    votes = store.create_catalog(scale="votes", half_life_days=30, unverified_weight=0.2)
    votes.rate("a", "up", id="new")
    item = votes.rate("a", "up", id="old", at=clock.now - 30 * DAY)
    assert item.mean == pytest.approx(2.5 / 3.5, abs=1e-9)
    item = votes.rate("a", "down", id="unverified", at=clock.now - 60 * DAY, verified=False)
    assert (item.mean, item.ratings, item.average) == (pytest.approx(2.5 / 3.55, abs=1e-9), 3, pytest.approx(2 / 3))
    votes.retract(until=clock.now - DAY)
    assert votes.item("a").mean == pytest.approx(2 / 3, abs=1e-9)


def test_a_rise_in_counts_is_dated_when_reported_and_a_fall_shrinks_all_alike(store, clock):
    votes = store.create_catalog(scale="votes", half_life_days=10)
    for days_ago, total in [(20, 8), (10, 12), (0, 6)]:
        item = votes.set_counts("a", {"up": total}, at=clock.now - days_ago * DAY)
    weight = (8 / 4 + 4 / 2) * 6 / 12
    assert item.mean == pytest.approx((1 + weight) / (2 + weight), abs=1e-9)


def test_a_decade_of_nightly_aging_does_not_drift_from_a_recount(sqlite_store, clock):
    shop = sqlite_store.create_catalog(half_life_days=1_000)
    dates = [clock.now + DAY / 2 - n * 7 * DAY for n in range(200)]  # the first is ahead of the model's time
    shop.rate_many([{"item": "a", "value": 5, "id": n, "at": at} for n, at in enumerate(dates)])
    with shop._place.snapshot() as (tx, catalog):
        (state,) = families_of(tx, catalog, ["a"]).values()
        for _ in range(3_653):
            clock.now += DAY
            move_to(tx, [state], replace(catalog.model, as_of=clock.now * 10**6))
    assert state.evidence[4] == pytest.approx(sum(0.5 ** ((clock.now - at) / DAY / 1_000) for at in dates), abs=1e-9)


def test_between_runs_a_lowest_rating_never_raises_a_score_and_a_highest_never_lowers_one(sqlite_store):
    shop = sqlite_store.create_catalog(popularity=True, half_life_days=30, unverified_weight=0.01)
    shop.set_counts_many([{"item": n, "counts": {1: 2} if n % 2 else {4: n, 5: 9 * n + 9}} for n in range(30)])
    shop.rerank()
    assert model_of(shop).tilt["slope"] > 0
    for item in range(6):
        before = scores(shop.item(item))
        lowered = scores(rate_all(shop, item, [1] * 20, verified=False)[0])
        raised = scores(shop.rate(item, 5, id="high"))
        assert all(b >= low <= r for b, low, r in zip(before, lowered, raised, strict=True))


@pytest.mark.parametrize("written_meanwhile", [False, True])
def test_a_much_rated_items_history_is_read_under_its_lock_only_if_it_was_just_written(
    shop, monkeypatch, written_meanwhile
):
    stock(shop)
    shop.rate_many({"item": "hit", "id": n, "value": 1 + n % 5, "at": 1.7e9 - n * DAY} for n in range(MUCH_RATED))
    moved_ahead, recounted = rescoring._moved_ahead, []

    def overtaken(place, pks):
        ahead = moved_ahead(place, pks)
        if written_meanwhile:
            shop.rate("hit", 1, id="late")
        return ahead

    def noted(tx, members):
        recounted.extend(state.id for state in members.values())
        recount(tx, members)

    monkeypatch.setattr(rescoring, "_moved_ahead", overtaken)
    monkeypatch.setattr("ratings.operations.recounting.recount", noted)
    shop.configure(half_life_days=400)
    assert recounted.count("hit") == 1 + written_meanwhile
    assert shop.item("hit").ratings == MUCH_RATED + written_meanwhile
    assert shop.verify().ok


def test_a_rescore_leaves_unrated_items_out_of_the_feed_yet_brings_them_under_the_new_model(shop):
    stock(shop)
    token = shop.changes().next_token
    shop.configure(prior=[9, 1, 1, 1, 1])
    assert {item.id for item in shop.changes(token).items} == set("01234567")
    assert shop.rate("unrated", 5, id=1).mean == pytest.approx(28 / 14)
    assert shop.verify().ok
