"""Finding ratings, retracting them and restoring them."""

from datetime import timedelta

import pytest

from ratings import Invalid, NotFound, TooLarge
from ratings.domain import limits
from tests.operations.calendar import MONDAY, THURSDAY, TUESDAY, WEDNESDAY
from tests.operations.driving import ids, import_ratings, pages, rate_all, scores, standing, view


@pytest.fixture
def reviews(store, shop):
    shop.set_items([{"id": "red", "parent": "shirt"}])
    rows = [
        {"id": "1", "item": "shirt", "value": 1, "rater": "ann", "at": MONDAY},
        {"id": "2", "item": "red", "value": 2, "rater": "bob", "at": TUESDAY},
        {"id": "3", "item": "hat", "value": 1, "rater": "ann", "at": WEDNESDAY, "source": "app"},
    ]
    shop.rate_many(rows)
    import_ratings(shop, [{"id": "undated", "item": "hat", "value": 5}])
    store.create_catalog("other").rate_many(rows)


@pytest.mark.usefixtures("reviews")
def test_a_listing_a_dry_run_and_a_retraction_agree_on_what_a_filter_matches(store, shop):
    cases = [
        ({"item": "shirt"}, ["2", "1"]),
        ({"item": "red"}, ["2"]),
        ({"item": "unknown"}, []),
        ({"id": "3"}, ["3"]),
        ({"rater": "ann"}, ["3", "1"]),
        ({"source": "app"}, ["3"]),
        ({"values": [2, 5]}, ["undated", "2"]),
        ({"since": TUESDAY}, ["3", "2"]),
        ({"until": TUESDAY}, ["1"]),
        ({"item": "hat", "rater": "ann", "values": [1], "since": MONDAY, "until": THURSDAY}, ["3"]),
    ]
    for wanted, expected in cases:
        preview = shop.retract(**wanted, dry_run=True)
        assert (preview.id, preview.count, sum(item.ratings for item in shop.top())) == (None, len(expected), 4)
        held = shop.retract(**wanted)
        assert ids(shop.ratings(**wanted)) == ids(preview.ratings) == ids(held.ratings) == expected
        assert sum(item.ratings for item in shop.top()) == 4 - len(expected)
        assert sum(item.ratings for item in store.catalog("other").top()) == 3
        shop.restore(held.id)


def test_an_item_whose_only_rating_is_retracted_is_unrated_everywhere_until_it_is_restored(shop, engine):
    shop.rate_many([{"item": "a", "value": 5, "id": 1}, {"item": "b", "value": 1, "id": 2}])
    before = (shop.top(), view(engine))
    held = shop.retract(item="a")
    for item in (shop.item("a"), shop.top()[1], view(engine)["a"]):
        assert (item.ratings, item.average, item.mean, item.lower_bound, item.utility) == (0, None, None, None, None)
    assert view(engine)["a"].sort_key < view(engine)["b"].sort_key
    shop.restore(held.id)
    assert (shop.top(), view(engine)) == before


@pytest.mark.parametrize(("weighted", "rounding"), [({}, 0), ({"half_life_days": 1_000}, 1e-9)])
def test_retracting_a_review_bombing_brings_back_the_scores(shop, weighted, rounding):
    shop.configure(**weighted)
    rate_all(shop, "a", [5, 4, 5, 1] * 10, at=MONDAY)
    before = shop.item("a")
    shop.rate_many(
        [{"item": "a", "value": 1, "rater": n, "at": TUESDAY + timedelta(seconds=7 * n)} for n in range(500)]
    )
    held = shop.retract(item="a", since=TUESDAY, until=TUESDAY + timedelta(hours=1))
    assert shop.item("a").counts == before.counts
    assert scores(shop.item("a")) == pytest.approx(scores(before), abs=rounding, rel=0)
    assert (held.count, len(pages(lambda **page: shop.retracted_ratings(held.id, **page)))) == (500, 500)


def test_a_hold_outlasts_whatever_is_sent_later_and_takes_no_newer_rating(shop):
    shop.rate("a", 1, rater="ann")
    shop.rate("a", 1, id="hidden", published=False)
    held = shop.retract(item="a", values=[1])
    shop.rate("a", rater="ann", published=False)
    shop.rate("a", 2, rater="ann")
    shop.rate("a", 3, id="hidden")
    assert standing(shop.rate("a", 1, rater="bob")) == {"1": 1}
    shop.restore(held.id)
    assert standing(shop.item("a")) == {"1": 1, "2": 1, "3": 1}


def test_restoring_lifts_only_its_own_hold_and_only_once(shop):
    rate_all(shop, "a", [1, 5])
    everything, low = shop.retract(item="a"), shop.retract(values=[1])
    assert shop.restore(everything.id) == shop.restore(everything.id)
    assert standing(shop.item("a")) == {"5": 1}
    shop.restore(low.id)
    assert standing(shop.item("a")) == {"1": 1, "5": 1}


def test_retractions_are_listed_newest_first_with_their_note_key_and_ratings(shop):
    rate_all(shop, "a", [1, 2, 3])
    made = [shop.retract(values=[value], note="Spam", by="moderator") for value in (1, 2, 3)]
    assert pages(shop.retractions, limit=2) == made[::-1]
    found = shop.retraction(made[0].id)
    assert (found.note, found.by, found.filter.values) == ("Spam", "moderator", [1])
    assert [(rating.id, rating.retracted) for rating in found.ratings] == [("a-0", True)]


def test_a_repeated_idempotency_key_holds_nothing_more(shop):
    shop.rate("a", 1, id="early")
    first = shop.retract(item="a", idempotency_key="k")
    shop.rate("a", 1, id="later")
    assert shop.retract(item="a", idempotency_key="k") == first
    with pytest.raises(Invalid, match="another retraction"):
        shop.retract(item="b", idempotency_key="k")
    assert shop.item("a").ratings == 1


def test_a_retraction_belongs_to_its_catalog(shop, votes):
    held = shop.retract(item="a")
    for use in (votes.restore, votes.retraction, votes.retracted_ratings):
        with pytest.raises(NotFound, match="no retraction"):
            use(held.id)
    assert shop.retraction(held.id).restored_at is None


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        ({}, "say which ratings"),
        ({"note": "Spam"}, "say which ratings"),
        ({"values": []}, "at least 1"),
        ({"values": [9]}, "not on the scale"),
        ({"item": ""}, "1 to 255"),
        ({"since": "last week"}, "such as 2024-05-30"),
        ({"since": TUESDAY, "until": MONDAY}, "since must be earlier than until"),
    ],
)
def test_a_bad_filter_is_refused(sqlite_store, wanted, cause):
    shop = sqlite_store.create_catalog()
    shop.rate("a", 5, rater="ann")
    with pytest.raises(Invalid, match=cause):
        shop.retract(**wanted)
    assert (shop.item("a").ratings, len(shop.retractions())) == (1, 0)


def test_a_retraction_past_the_limit_is_refused_in_its_dry_run_too(shop, monkeypatch):
    monkeypatch.setattr(limits, "RATINGS_PER_RETRACTION", 2)
    rate_all(shop, "a", [1, 1, 5])
    for dry_run in (True, False):
        with pytest.raises(TooLarge, match="narrow it"):
            shop.retract(item="a", dry_run=dry_run)
    assert (len(shop.retractions()), shop.retract(values=[1]).count) == (0, 2)


def test_ratings_of_one_moment_are_each_listed_once(shop):
    sent = [(item, id, source) for item in "ab" for source in ("app", "Web") for id in ("x", "X", "é", "10", "9")]
    shop.rate_many([{"item": i, "source": s, "id": id, "value": 5, "at": MONDAY} for i, id, s in sent])
    listed = pages(shop.ratings, values=[5], limit=3)
    assert [(rating.item, rating.id, rating.source) for rating in listed] == sorted(sent, reverse=True)
    with pytest.raises(Invalid, match="cursor"):
        shop.ratings(values=[4], cursor=shop.ratings(values=[5], limit=3).next_cursor)
