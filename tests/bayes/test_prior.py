import json
from dataclasses import asdict

import numpy as np
import pytest

from ratings.bayes.popularity import Tilt, tilted
from ratings.bayes.posterior import bounds
from ratings.bayes.prior import fit_priors
from tests.bayes.cases import SCALES, STARS, VOTES, awkward, shop

TRUE = np.array([0.4, 0.6, 1.2, 2.3, 3.5])


def mean(prior):
    return prior @ STARS / prior.sum(axis=-1)


@pytest.mark.parametrize("items", [0, 3])
def test_without_ratings_the_prior_is_one_a_level(items):
    priors = fit_priors(np.zeros((items, 5)), STARS, groups=np.arange(items), popularity=True)
    assert priors.catalog.tolist() == [1] * 5
    assert priors.groups.tolist() == [[1] * 5] * items
    assert priors.tilt is None


@pytest.mark.parametrize(("values", "truth"), [(STARS, TRUE), (VOTES, np.array([2.0, 18.0]))])
def test_a_large_catalog_gives_back_the_prior_that_made_it(values, truth):
    counts, _ = shop(np.random.default_rng(0), 30_000, truth)
    assert fit_priors(counts, values).catalog == pytest.approx(truth, rel=0.12)


def test_the_strength_minimises_the_error_of_leaving_each_rating_out():
    counts, _ = shop(np.random.default_rng(1), 300, TRUE)
    counts = counts[counts.sum(axis=1) >= 2]
    prior, sizes = fit_priors(counts, STARS).catalog, counts.sum(axis=1, keepdims=True)

    def error(strength):
        predicted = (strength * mean(prior) + (counts @ STARS)[:, None] - STARS) / (strength + sizes - 1)
        return (counts / sizes * (STARS - predicted) ** 2).sum()

    best = min(np.geomspace(2, 100, 2000), key=error)
    shrunk = np.exp((len(counts) * np.log(best) + 50 * np.log(5)) / (len(counts) + 50))
    assert prior.sum() == pytest.approx(shrunk, rel=0.005)


def test_a_handful_of_ratings_leaves_the_shape_near_even():
    prior = fit_priors(np.eye(5)[[4, 4, 4]], STARS).catalog
    assert prior.sum() == pytest.approx(5)
    assert 0.2 < prior[4] / 5 < 0.4


def test_one_best_seller_does_not_decide_the_shape():
    counts, _ = shop(np.random.default_rng(3), 300, TRUE)
    before = fit_priors(counts, STARS).catalog
    after = fit_priors(np.vstack([counts, [9e8, 1e8, 1e7, 1e7, 1e7]]), STARS).catalog
    assert mean(after) == pytest.approx(mean(before), abs=0.1)


@pytest.mark.parametrize("items", [10, 30])
def test_tiny_catalogs_get_steady_priors_and_honest_bounds(items):
    rng, strengths, held = np.random.default_rng(4), [], []
    for _ in range(1500 // items):
        counts, shares = shop(rng, items, TRUE)
        prior = fit_priors(counts, STARS).catalog
        lower, upper = bounds(prior + counts, STARS, 0.95).T
        strengths.append(prior.sum())
        held.append([np.mean(lower <= shares @ STARS), np.mean(shares @ STARS <= upper)])
    assert 3 < min(strengths) <= max(strengths) < 15
    assert np.mean(held, axis=0) == pytest.approx([0.955, 0.955], abs=0.03)


@pytest.mark.parametrize("values", SCALES.values(), ids=SCALES)
def test_any_counts_give_a_usable_prior(values):
    rng, one = np.random.default_rng(5), np.eye(len(values))
    alike = [one[[-1] * 500] * size for size in (1, 2, 1e6, 1e12)]
    for evidence in [*alike, awkward(rng, 1, len(values)), awkward(rng, 100, len(values))]:
        priors = fit_priors(evidence.round(), values, groups=rng.integers(-1, 3, len(evidence)), popularity=True)
        every = np.vstack([priors.catalog, priors.groups])
        assert (every >= 0.25 / len(values)).all()
        assert ((every.sum(axis=1) >= 2 - 1e-9) & (every.sum(axis=1) < 101)).all()


def test_neither_the_order_nor_the_grouping_of_rows_matters():
    rng = np.random.default_rng(6)
    counts, _ = shop(rng, 500, TRUE)
    table = np.column_stack([counts, rng.integers(-1, 4, 500)])
    distinct, repeats = np.unique(table, axis=0, return_counts=True)

    def fit(rows, repeats=None):
        priors = fit_priors(rows[:, :5], STARS, groups=rows[:, 5].astype(int), repeats=repeats)
        return priors.catalog.tolist(), priors.groups.tolist()

    assert fit(table) == fit(rng.permutation(table)) == fit(distinct, repeats)


def test_a_large_category_gets_its_own_shape_and_a_tiny_one_the_catalogs():
    rng = np.random.default_rng(7)
    counts = np.vstack([shop(rng, 3000, TRUE)[0], shop(rng, 1000, TRUE[::-1])[0], [[2, 0, 0, 0, 0], [0] * 5]])
    priors = fit_priors(counts, STARS, groups=np.repeat([-1, 0, 1, 2], [3000, 1000, 1, 1]))
    large, tiny, unrated = priors.groups
    assert mean(large) == pytest.approx(mean(TRUE[::-1]), abs=0.2)
    assert mean(tiny) == pytest.approx(mean(priors.catalog), abs=0.1)
    assert unrated == pytest.approx(priors.catalog)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("alike", "most_error"), [(1e9, 0.03), (300, 0.07), (10, 0.23)])
def test_categories_get_shapes_as_far_apart_as_they_truly_are(alike, most_error, seed):
    """Their true means scatter by 0, 0.07 and 0.35 stars, which is what the catalog's shape alone would miss by."""
    rng = np.random.default_rng(seed)
    truths = TRUE.sum() * rng.dirichlet(alike * TRUE / TRUE.sum(), 200)
    counts = np.vstack([shop(rng, 20, np.maximum(truth, 1e-3))[0] for truth in truths])
    priors = fit_priors(counts, STARS, groups=np.repeat(np.arange(200), 20))
    assert np.sqrt(np.mean((mean(priors.groups) - mean(truths)) ** 2)) < most_error


@pytest.mark.parametrize("others", [[10_000], [200] * 50])
def test_one_odd_category_keeps_its_own_shape_beside_large_or_many_ordinary_ones(others):
    rng, sizes = np.random.default_rng(9), [50, *others]
    shares = np.vstack([rng.dirichlet(TRUE[::-1], 50), rng.dirichlet(TRUE, sum(others))])
    priors = fit_priors(rng.multinomial(20, shares), STARS, groups=np.repeat(range(len(sizes)), sizes))
    assert mean(priors.groups[0]) < mean(TRUE[::-1]) + 0.6
    assert mean(priors.groups[1:]) == pytest.approx(mean(TRUE), abs=0.08)


def test_categories_with_one_mean_get_their_own_shapes_if_one_divides_its_raters():
    rng, truths = np.random.default_rng(10), np.array([[45, 4, 2, 4, 45], [2, 25, 46, 25, 2]]) / 100
    counts = rng.multinomial(20, np.vstack([rng.dirichlet(8 * truth, 300) for truth in truths]))
    priors = fit_priors(counts, STARS, groups=np.repeat([0, 1], 300)).groups
    assert priors / priors.sum(axis=1, keepdims=True) == pytest.approx(truths, abs=0.08)


@pytest.mark.parametrize("slope", [0.5, -0.5])
def test_the_popularity_prior_follows_a_real_trend(slope):
    rng = np.random.default_rng(8)
    sizes = np.ceil(rng.lognormal(1, 1.2, 5000)).astype(int)
    truth = tilted(np.tile(TRUE, (5000, 1)), sizes, STARS, Tilt(slope, 2, 0, 10))
    shares = rng.gamma(truth)
    priors = fit_priors(rng.multinomial(sizes, shares / shares.sum(axis=1)[:, None]), STARS, popularity=True)
    assert priors.tilt.slope == pytest.approx(slope, abs=0.1)
    assert Tilt(**json.loads(json.dumps(asdict(priors.tilt)))) == priors.tilt
    found = tilted(np.tile(priors.catalog, (5000, 1)), sizes, STARS, priors.tilt)
    assert abs(mean(found) - mean(truth)).mean() < 0.04


def test_popularity_that_says_nothing_seldom_tilts_the_prior():
    shops = [shop(np.random.default_rng(seed), 200, TRUE)[0] for seed in range(30)]
    assert sum(fit_priors(counts, STARS, popularity=True).tilt is not None for counts in shops) <= 4


def test_a_tilt_keeps_the_strength_stops_where_the_data_did_and_ignores_the_batch():
    tilt, values = Tilt(slope=0.3, centre=2, low=np.log1p(1), high=np.log1p(100)), np.arange(11)
    priors, ratings = np.tile(np.linspace(0.5, 2, 11), (5, 1)), np.array([0, 1, 30, 100, 10**9])
    found = tilted(priors, ratings, values, tilt)
    assert found.sum(axis=1) == pytest.approx(priors.sum(axis=1))
    assert (found[[0, 4]] == found[[1, 3]]).all()
    assert (found[2:3] == tilted(priors[2:3], ratings[2:3], values, tilt)).all()
