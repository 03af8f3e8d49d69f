from dataclasses import replace

import numpy as np
import pytest

from ratings.jobs import renewing
from ratings.jobs.fitting import refit
from ratings.operations.place import current
from ratings.operations.rescoring import adopt
from tests.jobs.nights import day, give, scores, stock


def largest_move_of_a_fresh_fit(shop):
    before = scores(shop)
    refit(shop._place)
    return max(np.abs(np.subtract(fresh, before[item])).max() for item, fresh in scores(shop).items())


@pytest.mark.parametrize(
    "settings",
    [{}, {"popularity": True}, {"unverified_weight": 0.1}, {"unrated": "prior"}],
    ids=lambda settings: next(iter(settings), "defaults"),
)
def test_a_model_is_adopted_just_when_a_score_would_move_by_a_thousandth_of_the_range(sqlite_store, settings):
    shop = stock(sqlite_store.create_catalog(**settings), 600, categories=1)
    shop.set_items([{"id": "unrated"}] * ("unrated" in settings))
    shop.rerank()
    outcomes = set()
    for number, ratings in enumerate([1, 2, 4, 8, 16, 60]):
        shop.rate_many({"item": f"sku-{n}", "value": 1, "id": number, "verified": False} for n in range(ratings))
        shop.rerank()
        shop.rate_many({"item": f"new-{number}-{n}", "value": 3, "id": 1, "verified": False} for n in range(ratings))
        before, run = scores(shop), shop.rerank()
        outcomes.add(run.adopted)
        if run.adopted:
            assert max(np.abs(np.subtract(after, before[i])).max() for i, after in scores(shop).items()) >= 0.004
        assert largest_move_of_a_fresh_fit(shop) < 0.004
    assert outcomes == {True, False}


def test_a_fixed_prior_is_never_refitted(sqlite_store):
    assert not stock(sqlite_store.create_catalog(prior=[1] * 5), 50).rerank().adopted


@pytest.fixture
def large(shop, monkeypatch):
    monkeypatch.setattr(renewing, "SMALL_CATALOG", 100)
    monkeypatch.setattr(renewing, "COMPARED_ROWS", 100)
    give(stock(shop, 900, categories=90, apart=3), "sku-1", [1], day(0))
    shop.rerank()


def test_a_large_catalog_rescores_only_the_categories_that_moved(shop, large):
    for number, item in enumerate(["sku-2", "sku-3"]):
        give(shop, item, [1], day(number))
        run = shop.rerank()
        assert run.adopted
        assert 10 <= run.rescored <= 100
    assert shop.verify().ok
    assert not shop.rerank().adopted
    assert largest_move_of_a_fresh_fit(shop) < 0.004


@pytest.mark.parametrize(("stronger", "adopted"), [(1.015, False), (1.03, True)])
def test_a_large_catalog_keeps_a_strength_that_is_off_by_no_more_than_chance(shop, large, stronger, adopted):
    model = current(shop._place).model
    priors = {name: [stronger * count for count in prior] for name, prior in model.category_priors.items()}
    prior = [stronger * count for count in model.prior]
    assert adopt(
        shop._place, replace(model, pk=model.pk + 1, number=model.number + 1, prior=prior, category_priors=priors)
    )
    assert shop.rerank().adopted == adopted


def test_an_item_that_joins_a_renewed_category_ties_with_its_equals_at_once(shop, large):
    shop.set_items([{"id": "joins", "categories": ["c50"]}, {"id": "stays", "categories": ["c2"]}])
    give(shop, "sku-2", [1], day(0))
    assert 10 <= shop.rerank().rescored <= 100
    shop.set_items([{"id": "joins", "categories": ["c2"]}])
    shop.rate("joins", 4, id=1), shop.rate("stays", 4, id=1)
    assert shop.item("joins").score == shop.item("stays").score
    assert shop.verify().ok


def test_popularity_catches_up_at_each_run_without_a_new_model(store):
    shop = stock(store.create_catalog(popularity=True), 900, categories=1)
    shop.rerank()
    shop.set_counts("new", {5: 2, 4: 1, 2: 1})
    before, run = shop.item("new").mean, shop.rerank()
    assert (run.adopted, run.rescored) == (False, 1)
    assert shop.item("new").mean > before


@pytest.mark.parametrize("runs", [0, 1, 2])
def test_linking_is_undone_exactly_under_popularity_and_across_runs(store, runs):
    shop = stock(store.create_catalog(popularity=True), 300, categories=1)
    give(shop, "red", [5, 4] * 10, day(0))
    for item, counts in {"shirt": {5: 2}, "blue": {4: 3}, "twin": {4: 13, 5: 12}}.items():
        shop.set_counts(item, counts)
    shop.set_counts_many({"item": f"like-{i.id}", "counts": i.counts} for i in shop.items(["shirt", "red", "blue"]))
    shop.rerank()
    assert current(shop._place).model.tilt

    shop.set_items([{"id": variant, "parent": "shirt"} for variant in ("red", "blue")])
    assert shop.item("shirt").score == shop.item("twin").score
    for number in range(runs):
        shop.rate_many({"item": item, "value": 3, "id": number} for item in ("blue", "like-blue"))
        shop.rerank()
    shop.set_items([{"id": variant, "parent": None} for variant in ("red", "blue")])
    for item in ("shirt", "red", "blue"):
        assert shop.item(item).score == shop.item(f"like-{item}").score
