import random

import pytest

from ratings.domain.insight import WATCH_KINDS
from ratings.operations import shortlists

ITEMS = {
    "dud": {1: 40, 2: 20},
    "unlucky": {1: 1},
    "split": {1: 50, 5: 50},
    "two opinions": {1: 1, 5: 1},
    "plain": {3: 300},
    "hit": {4: 50, 5: 200},
}


def listed(shop, kind, limit=20):
    return [item.id for item in shop.watchlist(kind, limit=limit).items]


def test_the_lists_want_evidence_not_just_an_extreme_average(shop):
    shop.set_counts_many({"item": item, "counts": counts} for item, counts in ITEMS.items())
    assert listed(shop, "bad", 1) == ["dud"]
    assert listed(shop, "divisive", 1) == ["split"]
    assert set(listed(shop, "uncertain", 2)) == {"unlucky", "two opinions"}
    assert shop.watchlist("bad").items[0].chance_below > 0.999


def test_raters_who_agree_are_not_divisive_for_disagreeing_with_the_prior(shop):
    shop.configure(prior=[0.5, 0.5, 0.5, 1, 5], unverified_weight=0)
    shop.set_counts_many([{"item": "hated", "counts": {1: 6}}, {"item": "mixed", "counts": {3: 9, 4: 9}}])
    shop.rate("weightless", 1, id=1, verified=False)
    found = {item.id: item.divisiveness for item in shop.watchlist("divisive").items}
    assert found["mixed"] > found["hated"] == found["weightless"] == 0


def test_only_rated_items_that_are_ranked_are_listed(shop):
    assert listed(shop, "bad") == []
    shop.set_counts_many({"item": item, "counts": {1: 9}} for item in ("gone", "red"))
    shop.set_items([{"id": "gone", "active": False}, {"id": "red", "parent": "shirt"}, {"id": "unrated"}])
    assert [listed(shop, kind) for kind in WATCH_KINDS] == [["shirt"]] * 3


@pytest.mark.parametrize("settings", [{}, {"half_life_days": 100}])
def test_a_large_catalogs_lists_are_those_of_a_full_scan_after_a_run(shop, monkeypatch, settings):
    rng = random.Random(3)
    shop.configure(**settings)
    shop.set_counts_many(
        {"item": f"i{n}", "counts": {v: int(rng.paretovariate(1.2)) - (v < 5) for v in range(1, 6)}}
        for n in range(shortlists.SMALL_CATALOG + 100)
    )
    monkeypatch.setattr("ratings.operations.paging.COLUMN_ROWS", 400)
    shop.rerank()
    picked = {kind: listed(shop, kind, 100) for kind in WATCH_KINDS}
    assert not shop.watchlist("bad").complete
    with monkeypatch.context() as patch:
        patch.setattr("ratings.operations.watching.is_small", lambda *_: True)
        assert picked == {kind: listed(shop, kind, 100) for kind in WATCH_KINDS}

    shop.set_counts("turned bad today", {1: 5000})
    assert listed(shop, "bad", 1) == ["turned bad today"]
