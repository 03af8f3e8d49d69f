import io
import json
from dataclasses import asdict, replace

import numpy as np
import pytest

from ratings import Invalid
from ratings.domain import times
from ratings.domain.evaluation import Choice
from ratings.domain.progress import quietly
from ratings.domain.results import as_json
from ratings.jobs.evaluating.forecasting import Forecaster
from ratings.jobs.evaluating.splitting import divide
from ratings.jobs.fitting import refit
from ratings.operations.samples import read_sample

START = 1_600_000_000
DAY = 86_400


def history(items=80, each=12, *, drift=0.0, seed=0):
    """Stars over 1,000 days. Quality swings by `drift` over about two years."""
    rng = np.random.default_rng(seed)
    quality, phase = rng.normal(0.8, 0.5, items), rng.uniform(0, 2 * np.pi, items)
    item, day = rng.integers(items, size=items * each), rng.integers(1_000, size=items * each)
    chance = 1 / (1 + np.exp(-quality[item] - drift * np.sin(day / 250 + phase[item])))
    columns = zip(item.tolist(), (1 + rng.binomial(4, chance)).tolist(), day.tolist(), strict=True)
    return [{"item": f"i{i}", "value": v, "id": f"r{n}", "at": START + d * DAY} for n, (i, v, d) in enumerate(columns)]


def catalog_with(store, ratings, name="default", **settings):
    catalog = store.create_catalog(name, **settings)
    catalog.rate_many(ratings)
    return catalog


def counted_catalog(store, sizes, quality, **settings):
    catalog = store.create_catalog(scale="votes", **settings)
    ups = np.random.default_rng(0).binomial(sizes, quality).tolist()
    pairs = enumerate(zip(ups, sizes.tolist(), strict=True))
    catalog.set_counts_many([{"item": n, "counts": {"up": up, "down": size - up}} for n, (up, size) in pairs])
    return catalog


def figures(report):
    return replace(report, at=None)


def of(report, method):
    return next(performance for performance in report.methods if performance.method == method)


def test_the_later_ratings_are_held_out_and_the_figures_can_be_checked_by_hand(store):
    ratings = history()
    report = catalog_with(store, ratings).evaluate()
    earlier, later = {}, {}
    for rating in ratings:
        side = earlier if rating["at"] < report.cutoff.timestamp() else later
        side.setdefault(rating["item"], []).append(rating["value"])
    errors = [(np.mean(earlier[item]) - np.mean(later[item])) ** 2 for item in earlier.keys() & later.keys()]

    assert (report.split, report.items) == ("time", len(errors))
    assert report.fitted_on == sum(map(len, earlier.values())) == len(ratings) - report.held_out
    assert report.fitted_on / len(ratings) == pytest.approx(0.7, abs=0.01)
    assert of(report, "average").squared_error.value == pytest.approx(np.mean(errors))
    assert [m.method for m in report.methods if m.squared_error is None] == [
        "lower_bound",
        "utility",
        "wilson",
        "miller",
    ]


def test_the_latest_evaluation_is_kept_and_nothing_else_changes(store):
    shop = catalog_with(store, history(20))
    before = shop.info(), shop.top()
    assert shop.last_evaluation() is None
    for seed in (0, 1):
        report = shop.evaluate(seed=seed)
        assert shop.last_evaluation() == report
    assert (shop.info(), shop.top()) == before


@pytest.mark.parametrize("settings", [{}, {"half_life_days": 90, "unverified_weight": 0.3, "popularity": True}])
def test_the_scores_under_test_are_those_of_a_catalog_with_only_the_earlier_ratings(sqlite_store, settings):
    ratings = [rating | {"verified": n % 3 > 0} for n, rating in enumerate(history(40))]
    described = [{"id": f"i{n}", "categories": [f"c{n % 2}"]} for n in range(40)]
    whole = catalog_with(sqlite_store, ratings, **settings)
    whole.set_items(described)
    model, sample = read_sample(whole._place, quietly)
    division = divide(sample, np.random.default_rng(0))
    forecaster, choice = Forecaster(model, division), Choice(model.settings.half_life_days, model.settings.popularity)

    earlier = [rating for rating in ratings if rating["at"] * times.SECOND < division.cutoff]
    shift = times.now() // times.SECOND - division.cutoff // times.SECOND  # as if the cutoff were now
    past = catalog_with(sqlite_store, [rating | {"at": rating["at"] + shift} for rating in earlier], "past", **settings)
    past.set_items(described)
    refit(past._place)
    tested = past.items(np.array(sorted(item["id"] for item in described))[division.tested].tolist())
    expected = np.array([(item.mean, item.lower_bound, item.utility) for item in tested])
    assert forecaster.scores(choice) == pytest.approx(expected, abs=1e-4)
    assert forecaster.means(choice) == pytest.approx(expected[:, 0], abs=1e-4)


def test_the_held_out_ratings_have_no_say_in_the_trials(sqlite_store):
    ratings = history(drift=2)
    honest = catalog_with(sqlite_store, ratings).evaluate()
    flipped = [r | {"value": 6 - r["value"]} if r["at"] >= honest.cutoff.timestamp() else r for r in ratings]
    other = catalog_with(sqlite_store, flipped, "flipped")
    refit(other._place)  # so its own prior has seen them
    report = other.evaluate()
    assert (report.advice.trials, report.advice.chosen) == (honest.advice.trials, honest.advice.chosen)
    assert of(report, "mean").rank_correlation.value == pytest.approx(-of(honest, "mean").rank_correlation.value)
    assert report.advice.chosen != report.advice.recommended == Choice()
    assert "did worse on the hidden ratings" in report.advice.text


def test_only_standing_ratings_count_and_a_variants_go_to_its_parent(store):
    ratings = history(20)
    plain = catalog_with(store, ratings, "plain")
    shop = catalog_with(store, [r | {"item": f"a-{r['item']}"} if n % 2 else r for n, r in enumerate(ratings)])
    shop.set_items([{"id": "unrated"}, *({"id": f"a-i{n}", "parent": f"i{n}"} for n in range(20))])
    shop.rate("i1", 1, id="hidden", published=False)
    shop.rate("i2", 1, id="spam")
    shop.retract(id="spam")
    for catalog, item in ((plain, "i3"), (shop, "a-i3")):
        catalog.set_counts(item, {1: 50}, at=START)
        catalog.set_counts(item, {5: 9})
    report = shop.evaluate()
    assert figures(report) == figures(plain.evaluate())
    assert (report.split, report.fitted_on + report.held_out) == ("mixed", len(ratings) + 9)


def test_undated_ratings_are_halved_at_random_by_the_seed(sqlite_store):
    shop = sqlite_store.create_catalog()
    lines = ["item,rating,id", *(f"{r['item']},{r['value']},{r['id']}" for r in history())]
    shop.import_file(io.BytesIO("\n".join(lines).encode()))
    report = shop.evaluate(seed=3)
    assert (report.split, report.cutoff) == ("random", None)
    assert report.held_out == pytest.approx(report.fitted_on, rel=0.2)
    assert figures(report) == figures(shop.evaluate(seed=3))
    assert report.methods != shop.evaluate(seed=4).methods


@pytest.mark.parametrize("date", [lambda r: None, lambda r: START + int(r["item"][1:]) * DAY], ids=["now", "by item"])
def test_dates_that_only_tell_when_ratings_were_loaded_are_not_used(sqlite_store, date):
    report = catalog_with(sqlite_store, [rating | {"at": date(rating)} for rating in history()]).evaluate()
    assert (report.split, report.items > 70) == ("random", True)


def test_on_a_steady_long_tailed_shop_we_beat_the_average_and_keep_the_defaults(sqlite_store):
    report = catalog_with(sqlite_store, history(600, 5)).evaluate()
    leads = {(lead.method, lead.baseline, lead.measure): lead for lead in report.leads}
    lead = leads["mean", "average", "squared_error"]
    assert lead.outcome == "better"
    assert lead.by.value == pytest.approx(
        of(report, "average").squared_error.value - of(report, "mean").squared_error.value
    )
    assert report.verdict.startswith(
        "We hid some ratings, and scored the items without them."
        " Our estimates predicted the hidden ratings about as well as the Bayesian average (mean count),"
        " and better than the other formulas."
    )
    assert report.advice.recommended == Choice()
    assert report.advice.text.startswith("Keep the defaults")


def test_where_quality_drifts_a_half_life_is_recommended_and_can_be_applied(sqlite_store):
    shop = catalog_with(sqlite_store, history(100, 40, drift=2))
    advice = shop.evaluate().advice
    assert advice.recommended.half_life_days <= 180
    assert advice.held_out_gain.low > 0
    assert f"ratings catalog set default --half-life-days {advice.recommended.half_life_days:g}`" in advice.text
    shop.configure(**asdict(advice.recommended))
    assert shop.evaluate().advice.text.startswith("Keep the current settings")


def test_a_half_life_that_hurts_is_advised_against(sqlite_store):
    advice = catalog_with(sqlite_store, history(200, 30), half_life_days=5).evaluate().advice
    assert advice.recommended == Choice()
    assert "--half-life-days none" in advice.text


def test_where_good_items_get_more_votes_popularity_is_recommended(sqlite_store):
    quality = np.random.default_rng(1).uniform(0.1, 0.9, 2_000)
    advice = counted_catalog(sqlite_store, np.exp(4 * quality).astype(int) + 1, quality).evaluate().advice
    assert advice.recommended == Choice(popularity=True)


def test_the_largest_counts_are_halved_exactly(sqlite_store):
    report = counted_catalog(sqlite_store, np.full(60, 10**12), np.linspace(0.1, 0.9, 60), prior=[1, 1]).evaluate()
    assert report.fitted_on + report.held_out == 60 * 10**12
    assert of(report, "utility").rank_correlation.value == pytest.approx(1)
    assert "there are no others to try" in report.advice.text


def test_a_catalog_in_which_all_ratings_are_equal_gives_finite_figures(sqlite_store):
    shop = counted_catalog(sqlite_store, np.full(80, 9), np.ones(80))
    report = shop.evaluate()
    assert all(None not in method["top_tenth"].values() for method in json.loads(as_json(report))["methods"])
    assert {lead.outcome for lead in report.leads if lead.measure != "squared_error"} == {"unclear"}
    assert shop.last_evaluation() == report


def test_an_empty_or_tiny_catalog_is_told_what_it_lacks(shop):
    assert "no ratings to evaluate yet" in shop.evaluate().verdict
    shop.rate_many(history(3))
    report = shop.evaluate()
    assert (report.methods, report.advice.recommended) == ([], Choice())
    assert "takes 10 items" in report.verdict
    with pytest.raises(Invalid, match="seed must be a whole number"):
        shop.evaluate(seed=-1)
