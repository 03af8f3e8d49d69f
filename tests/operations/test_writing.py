"""Ratings: which version wins, and what a write leaves behind."""

import math
import random
import time
from itertools import permutations

import pytest
from sqlalchemy import select

from ratings import Invalid, TooLarge
from ratings.db import schema
from ratings.domain.results import as_json
from tests.operations.calendar import DAY, MONDAY, THURSDAY, TUESDAY, WEDNESDAY
from tests.operations.driving import ids, import_ratings, rate_all, scores, standing, view


def history(engine):
    versions = schema.ratings.c
    with engine.connect() as connection:
        return connection.execute(select(versions.level + 1, versions.latest).order_by(versions.version)).all()


def test_an_edit_replaces_the_rating(shop):
    assert [shop.rate("a", value, rater="ann").outcome for value in (3, 5)] == ["added", "changed"]
    assert standing(shop.item("a")) == {"5": 1}


def test_an_unpublished_rating_leaves_no_trace_in_the_scores_until_it_is_republished(shop):
    published = rate_all(shop, "a", [5, 5, 2])[0]
    assert scores(shop.rate("a", id="a-2", published=False)) == scores(rate_all(shop, "fresh", [5, 5])[0])
    assert scores(shop.rate("a", 2, id="a-2")) == scores(published)


@pytest.mark.parametrize("dates", [{}, {"at": MONDAY}, {"at": MONDAY, "updated_at": TUESDAY}])
def test_a_write_that_is_sent_again_counts_once(shop, dates):
    assert [shop.rate("a", 4, id="r", **dates).outcome for _ in range(2)] == ["added", "unchanged"]
    assert shop.item("a").ratings == 1


def test_a_repeated_value_is_recorded_so_that_a_late_version_loses_and_is_kept_in_history(shop, engine):
    sent = [(5, MONDAY), (5, WEDNESDAY), (3, TUESDAY)]
    outcomes = [shop.rate("a", value, id="r", updated_at=day).outcome for value, day in sent]
    assert outcomes == ["added", "unchanged", "stale"]
    assert standing(shop.item("a")) == {"5": 1}
    assert history(engine) == [(5, False), (3, False), (5, True)]


def test_an_unpublish_that_overtakes_its_create_wins(shop):
    shop.rate("a", id="r", published=False, updated_at=TUESDAY)
    assert shop.rate("a", 5, id="r", at=MONDAY).outcome == "stale"
    (rating,) = shop.ratings(item="a")
    assert (shop.item("a").ratings, rating.published, rating.value, rating.at) == (0, False, 5, MONDAY)


def test_a_tie_goes_to_the_later_arrival_in_the_past_too(shop, engine):
    for value, day in [(1, MONDAY), (2, TUESDAY), (3, TUESDAY), (4, MONDAY)]:
        shop.rate("a", value, id="r", updated_at=day)
    import_ratings(shop, [{"item": "a", "value": 1, "id": "r", "updated_at": MONDAY}])
    assert history(engine) == [(4, False), (3, True)]


def test_a_tie_that_changes_only_the_rater_is_recorded(shop):
    for rater in ("old@example.com", "new@example.com"):
        shop.rate("a", 5, id="r", rater=rater, at=MONDAY)
    assert len(shop.ratings(rater="new@example.com")) == 1


@pytest.mark.parametrize("dates", [{}, {"at": MONDAY}])
def test_an_old_file_does_not_undo_a_live_edit_or_a_retraction(shop, dates):
    rows = [{"item": "a", "value": 1, "id": id, **dates} for id in ("edited", "retracted")]
    import_ratings(shop, rows)
    shop.rate("a", 5, id="edited", **dates)
    shop.retract(id="retracted")
    assert import_ratings(shop, rows) == ["stale", "unchanged"]
    assert standing(shop.item("a")) == {"5": 1}


def test_a_file_with_a_later_version_replaces_a_live_write(shop):
    shop.rate("a", 5, id="r", at=MONDAY)
    assert import_ratings(shop, [{"item": "a", "value": 2, "id": "r", "updated_at": TUESDAY}]) == ["changed"]


def test_an_edit_without_a_date_keeps_the_ratings_date(shop):
    shop.rate("a", 5, id="r", at=MONDAY)
    shop.rate("a", 4, id="r")
    assert shop.ratings(id="r")[0].at == MONDAY


def test_a_rating_without_an_id_replaces_its_raters_latest_at_the_same_source(shop):
    for id, value, day, source in [("new", 2, TUESDAY, "web"), ("old", 1, MONDAY, "web"), ("x", 3, THURSDAY, "app")]:
        shop.rate("a", value, id=id, rater="ann", at=day, source=source)
    assert standing(shop.rate("a", 5, rater="ann", source="web")) == {"1": 1, "3": 1, "5": 1}


def test_the_members_of_a_batch_arrive_in_order(shop):
    sent = [{"id": "z", "value": 1}, {"id": "b", "value": 2}, {"value": 5}]
    assert standing(shop.rate_many([{"item": "a", "rater": "ann", **row} for row in sent])[0]) == {"1": 1, "5": 1}


def test_a_rating_is_known_by_its_item_its_source_and_its_id(shop):
    for item, source in [("a", "web"), ("a", "app"), ("b", "web")]:
        assert shop.rate(item, 5, id="r", source=source).outcome == "added"
    assert shop.rate("a", 5, rater="r", source="web").outcome == "added"


def test_versions_give_the_same_rating_in_every_order_of_arrival(shop):
    versions = [
        {"value": 2, "at": MONDAY, "rater": "ann"},
        {"published": False, "updated_at": TUESDAY},
        {"value": 3, "updated_at": WEDNESDAY},
        {"value": 4, "updated_at": THURSDAY, "verified": False},
    ]
    for number, order in enumerate(permutations(versions)):
        shop.rate_many([{"item": str(number), "id": "r", **version} for version in order])
    found = [(r.value, r.at, r.updated_at, r.published, r.verified) for r in shop.ratings(rater="ann")]
    assert found == [(4, MONDAY, THURSDAY, True, False)] * 24


def test_the_path_to_a_count_does_not_matter(votes):
    values = ["down"] * 1_000 + ["up"] * 5_000
    assert scores(rate_all(votes, "a", values)[0]) == scores(rate_all(votes, "b", values[::-1])[0])


@pytest.mark.parametrize("weighted", [{}, {"half_life_days": 200, "unverified_weight": 0.3}])
def test_ratings_score_the_same_alone_in_a_batch_and_in_any_order(shop, weighted):
    shop.configure(**weighted)
    chance = random.Random(1)
    rows = [
        {"id": n, "value": chance.randint(1, 5), "at": 1.7e9 + n * DAY, "verified": chance.random() < 0.5}
        for n in range(25)
    ]
    for row in rows:
        shop.rate("alone", **row)
    shop.rate_many([{"item": item, **row} for item in ("batch", "mixed") for row in chance.sample(rows, len(rows))])
    assert len({scores(item) for item in shop.top()}) == 1
    assert shop.verify().ok


@pytest.mark.parametrize("scale", ["votes", "stars", "0-10"])
def test_raising_a_rating_never_lowers_a_score(sqlite_store, scale):
    shop, chance = sqlite_store.create_catalog(scale=scale), random.Random(2)
    values = list(shop.info().levels.values())
    for item in range(12):
        rate_all(shop, item, chance.choices(values, k=item * 3))
        rising = [scores(shop.rate(item, value, id="raised")) for value in values]
        assert all(list(method) == sorted(method) for method in zip(*rising, strict=True))


def test_ids_that_differ_in_any_byte_are_different_items_and_ratings(shop, engine):
    names = ["abc", "ABC", "ábc", "a\u0301bc", "abc ", "0316", "316", "316.0", "gid://shopify/Product/1?x=1"]
    names += ["'; --", '"\\', "%s %(a)s :a ?", "IN (:among:)", "\t\n", "null", "😀" * 255, "😁", "\uffff"]
    shop.rate_many([{"item": name, "value": 5, "id": name} for name in names])
    for name in names:
        assert shop.rate(name, 5, id=name).outcome == "unchanged"
    assert ids(shop.top()) == ids(shop.rank(names)) == sorted(names, key=str.encode)
    assert [item.ratings for item in shop.items(names)] == [1] * len(names)
    assert view(engine).keys() == set(names)
    batch = [{"item": "one", "value": 5, "id": name, "source": name[:64]} for name in names]
    assert [{r.outcome for r in shop.rate_many(batch)} for _ in range(2)] == [{"added"}, {"unchanged"}]


def test_one_instant_in_two_zones_is_a_tie_whatever_the_servers_zone(shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "XYZ-13")
        time.tzset()
        shop.rate("a", 1, id="r", at="2024-01-01T14:00:00+02:00")
        outcomes = [shop.rate("a", 1, id="r", at=at).outcome for at in ("2024-01-01T12:00Z", "2024-01-01 12:00")]
        found = shop.ratings(id="r")[0].at
    time.tzset()
    assert (outcomes, found) == (["unchanged"] * 2, MONDAY)


def test_a_rating_from_1970_breaks_no_job(shop):
    shop.configure(half_life_days=0.01)
    shop.rate("a", 5, id="r", at="1970-01-01")
    shop.rerank()
    assert (shop.item("a").ratings, shop.verify().ok) == (1, True)
    assert shop.rate("a", id="r", published=False).score is None


@pytest.mark.parametrize("credibility", [0.5, 0.995])
def test_scores_at_the_edges_are_finite_and_on_the_scale(shop, credibility):
    shop.configure(credibility=credibility, unrated="prior", risk_aversion=10)
    shop.set_counts_many([{"item": f"{v}x{n}", "counts": {v: n}} for v in (1, 5) for n in (0, 1, 10**12)])
    assert all(1 <= score <= 5 for item in shop.top() for score in scores(item))
    assert b"null" not in as_json([scores(item) for item in shop.top()])


@pytest.mark.parametrize("value", [99, 0, 4.5, math.nan, math.inf, True, "five", [5], {}])
def test_a_value_off_the_scale_is_refused_with_its_whole_batch(sqlite_store, value):
    shop = sqlite_store.create_catalog()
    with pytest.raises(Invalid, match=r"\[1\]\.value: .* is not on the scale 'stars' \(1, 2, 3, 4, 5\)") as raised:
        shop.rate_many([{"item": "a", "value": 5, "id": 1}, {"item": "b", "value": value, "id": 2}])
    assert (raised.value.field, len(shop.top())) == ("[1].value", 0)


def test_a_batch_may_be_empty_or_at_its_limit_and_no_larger(shop):
    batch = [{"item": f"i{n % 50}", "value": 4, "id": n, "rater": n, "at": MONDAY} for n in range(10_001)]
    with pytest.raises(TooLarge, match="at most 10,000"):
        shop.rate_many(batch)
    assert shop.rate_many([]) == []
    assert [{r.outcome for r in shop.rate_many(batch[1:])} for _ in range(2)] == [{"added"}, {"unchanged"}]


def test_a_long_batch_stores_what_its_ratings_would_one_by_one(store):
    def rating(n):
        known_by = [{"id": n % 150}, {"rater": f"u{n % 170}"}, {"id": f"r{n}", "rater": f"u{n % 170}"}][n % 3]
        said = {"value": 1.0 + n * n % 5, "verified": n % 4 > 0, "published": n % 11 > 0, "source": f"s{n % 2}"}
        return {"item": f"i{n % 5}", "at": 1_700_000_000 + n * 7 % 300 * 3_600, **known_by, **said}

    together, alone = (store.create_catalog(name, unverified_weight=0.5) for name in ("together", "alone"))
    ratings = list(map(rating, range(240)))
    assert [item.outcome for item in together.rate_many(ratings)] == [alone.rate(**r).outcome for r in ratings]
    assert together.top().items == alone.top().items
    assert together.verify().ok
