import json
import math
import random

import numpy as np
import pytest

from ratings import NotFound
from ratings.bayes.likelihood import ALERT_LOG_FACTOR, log_change_factor, may_alert
from ratings.domain import times
from ratings.domain.entries import CountsEntry, RatingEntry
from ratings.domain.results import as_json
from ratings.operations.counts import record_counts
from ratings.operations.ledger import Ledger
from ratings.operations.place import writes
from ratings.operations.windows import FEWEST_RATINGS
from ratings.operations.writing import record
from tests.jobs.nights import day, give, night, stock


@pytest.fixture
def bombed(shop):
    shop.set_items([{"id": "kettle", "title": "Kettle"}])
    give(shop, "kettle", [4, 5] * 50, day(-60))
    give(shop, "kettle", [1] * 20 + [5], day(-0.5))
    night(shop, 0)
    return shop


@writes
def imported(tx, catalog, ratings=(), counts=()):
    ledger = Ledger(tx)
    record(ledger, catalog, ratings, imported=True)
    record_counts(ledger, catalog, counts, imported=True)
    ledger.save()


def test_an_alert_says_what_changed_and_when(bombed):
    (alert,) = bombed.alerts()
    assert (alert.item, alert.title, alert.direction, alert.state) == ("kettle", "Kettle", "down", "open")
    assert (alert.window_days, alert.since, alert.until, alert.values) == (1, day(-1), day(0), [1])
    assert alert.recent.counts == {"1": 20, "2": 0, "3": 0, "4": 0, "5": 1}
    assert (alert.earlier.ratings, alert.earlier.average, alert.reported) == (100, 4.5, 0)

    prior = bombed.info().pseudo_counts
    one, five = (2 * prior[level] / sum(prior) for level in (0, 4))
    own = math.prod((one + n) / (2 + n) for n in range(20)) * five / 22
    same = math.prod((one + n) / (102 + n) for n in range(20)) * (five + 50) / 122
    assert alert.bayes_factor == pytest.approx(own / same)
    assert alert.log_bayes_factor == pytest.approx(math.log(own / same))
    assert bombed.alert(alert.id) == alert


@pytest.mark.parametrize("others", [{5: 30}, {1: 30}, {3: 30}])
def test_twenty_one_stars_in_a_day_on_a_hundred_averaging_four_and_a_half_always_alert(shop, others):
    shop.set_counts_many({"item": f"other-{n}", "counts": others} for n in range(100))
    pasts = [[4, 5] * 50, [3] * 25 + [5] * 75, [1] * 12 + [3] + [5] * 87, [1] * 5 + [4] * 30 + [5] * 65]
    for number, past in enumerate(pasts):
        assert (len(past), sum(past)) == (100, 450)
        give(shop, f"item-{number}", past, day([-2, -10, -400, -40][number]))
        give(shop, f"item-{number}", [1] * 20, day(-0.3))
    night(shop, 0)
    assert sorted((a.item, a.direction) for a in shop.alerts()) == [(f"item-{n}", "down") for n in range(4)]

    first = shop.alerts(limit=3)
    assert [*first, *shop.alerts(cursor=first.next_cursor)] == shop.alerts().items
    assert [[a.item for a in shop.alerts(item=item)] for item in ("item-2", "other-1", "new")] == [["item-2"], [], []]


def test_steady_items_do_not_alert(sqlite_store):
    shop, rng = sqlite_store.create_catalog(), random.Random(0)
    tastes = [[rng.random() ** 2 for _ in range(5)] for _ in range(300)]
    shop.rate_many(
        {"item": item, "value": value, "id": n, "at": day(-60 * rng.random())}
        for item, taste in enumerate(tastes)
        for n, value in enumerate(rng.choices(range(1, 6), taste, k=30))
    )
    assert night(shop, 0).alerts == 0


def test_a_slow_rise_shows_in_the_longest_window_and_a_variant_counts_toward_its_parent(shop):
    shop.set_items([{"id": "red", "parent": "kettle"}])
    give(shop, "kettle", [1, 2] * 30, day(-90))
    for ago in range(2, 30, 2):
        give(shop, "red", [5], day(-ago))
    give(shop, "red", [1] * 50, day(3))
    night(shop, 0)
    (alert,) = shop.alerts()
    assert (alert.item, alert.direction, alert.window_days) == ("kettle", "up", 30)
    assert (alert.recent.ratings, alert.earlier.ratings) == (14, 60)


def test_an_alert_can_be_retracted_and_then_stays_away(bombed):
    (alert,) = bombed.alerts()
    held = bombed.retract(item=alert.item, values=alert.values, since=alert.since, until=alert.until)
    assert held.count == 20
    assert [(a.state, a.retraction) for a in bombed.alerts()] == [("retracted", held.id)]
    assert bombed.summary().open_alerts == 0

    bombed.restore(held.id)
    assert bombed.summary().open_alerts == 1
    bombed.retract(item=alert.item, since=alert.since, until=alert.until)
    assert night(bombed, 1).alerts == 0
    assert not bombed.alerts()


def test_a_dismissed_alert_comes_back_only_on_new_evidence(bombed):
    (alert,) = bombed.alerts()
    assert bombed.dismiss_alert(alert.id) == bombed.dismiss_alert(alert.id) == bombed.alerts(dismissed=True)[0]
    assert (bombed.alert(alert.id).state, len(bombed.alerts())) == ("dismissed", 0)
    give(bombed, "kettle", [5, 1], day(0.5))
    assert night(bombed, 1).alerts == 0

    give(bombed, "kettle", [1] * 20, day(1.5))
    night(bombed, 2)
    (again,) = bombed.alerts()
    assert again.state == "open"
    assert again.since >= alert.until


def test_an_alert_that_is_left_alone_stays_and_outlasts_a_change_of_settings(bombed):
    night(bombed, 1)
    bombed.configure(method="mean")
    assert [(a.window_days, a.recent.ratings) for a in bombed.alerts()] == [(7, 21)]


@pytest.mark.parametrize("alert", ["nonsense", "9-9", "1-" + "9" * 30])
def test_an_unknown_alert_is_not_found(shop, alert):
    with pytest.raises(NotFound, match="no alert"):
        shop.dismiss_alert(alert)


def test_another_catalog_cannot_dismiss_an_alert(bombed, votes):
    with pytest.raises(NotFound):
        votes.dismiss_alert(bombed.alerts()[0].id)


def test_first_counts_never_alert_but_a_later_rise_may(shop):
    give(shop, "a", [5] * 100, day(-60))
    shop.set_counts("a", {1: 50}, source="market", at=day(-0.5))
    assert night(shop, 0).alerts == 0

    shop.set_counts("a", {1: 10**9}, source="market", at=day(39.5))
    night(shop, 40)
    (alert,) = shop.alerts()
    assert (alert.recent.ratings, alert.reported, alert.earlier.ratings) == (10**9 - 50, 10**9 - 50, 150)


def test_counts_that_dip_and_return_are_no_news(shop):
    for ago, ones in ((60, 40), (0.6, 0), (0.4, 40)):
        shop.set_counts("a", {1: ones, 5: 400}, at=day(-ago))
    assert night(shop, 0).alerts == 0


def test_an_enormous_factor_is_still_json(shop):
    shop.set_counts("a", {5: 10**6}, at=day(-60))
    shop.set_counts("a", {5: 10**6, 1: 10**6}, at=day(-0.5))
    night(shop, 0)
    (alert,) = json.loads(as_json(shop.alerts()))["items"]
    assert alert["log_bayes_factor"] > 10**6
    assert alert["bayes_factor"] == pytest.approx(1e300)


def test_what_was_imported_without_a_date_is_never_recent_but_is_a_past(shop):
    stock(shop, 5)
    give(shop, "a", [5] * 100, day(0))
    shop.set_counts("b", {5: 100}, at=day(0))
    ratings = [RatingEntry(item, value, f"r{n}") for item, value in (("a", 1), ("c", 5)) for n in range(100)]
    imported(shop._place, ratings, [CountsEntry("b", {5: 100, 1: 100})])
    give(shop, "c", [1] * 20, times.to_datetime(times.now()))
    shop.rerank()
    assert [alert.item for alert in shop.alerts()] == ["c"]


def test_the_items_that_are_passed_over_have_too_few_ratings_to_alert():
    def strongest(ratings):
        recent = np.arange(1.0, ratings)[:, None]
        return log_change_factor((ratings - recent) * [0, 1], recent * [1, 0], np.array([1e-9, 1])).max()

    assert strongest(FEWEST_RATINGS - 1) < ALERT_LOG_FACTOR < strongest(FEWEST_RATINGS)


def test_no_window_that_is_passed_over_could_have_alerted():
    earlier, recent = (sizes.ravel() for sizes in np.meshgrid(np.arange(300), np.arange(40)))
    strongest = log_change_factor(earlier[:, None] * [0.0, 1], recent[:, None] * [1.0, 0], np.array([1e-9, 1]))
    tested = may_alert(earlier, recent)
    assert strongest[~tested].max() < ALERT_LOG_FACTOR
    assert strongest[tested].min() > ALERT_LOG_FACTOR - 0.01
