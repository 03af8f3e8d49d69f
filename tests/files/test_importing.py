import json
import os
import random
import threading

import orjson
import pytest

from ratings.errors import Invalid, NotFound, Refused
from ratings.files import batches
from ratings.files.report import BadRows
from ratings.jobs.fitting import refit
from ratings.operations import pacing, raters
from tests.files.reading import EXPORTS, stream

EXPECTED = json.loads((EXPORTS / "expected.json").read_text(encoding="utf-8"))
OPTIONS = {"no-header.dat": {"columns": {"rater": 1, "item": 2, "rating": 3, "date": 4}}}


def load(store, file, catalog="default", **options):
    source = stream(file) if isinstance(file, str) else file
    report = store.catalog(catalog, check=False).import_file(source, **options)
    if not report.dry_run:
        assert report.rows == report.added + report.changed + report.unchanged + sum(report.skipped.values())
    return report


def counts(store, item="a"):
    return list(store.catalog().item(item).counts.values())


def outcomes(report):
    return report.added, report.changed, report.unchanged


@pytest.mark.parametrize("name", [name for name in EXPECTED if "counts" in EXPECTED[name]])
def test_exports_give_the_counts_that_the_shop_shows_however_often_they_are_imported(sqlite_store, name):
    for _ in range(2):
        report = load(sqlite_store, EXPORTS / name, **OPTIONS.get(name, {}))
        shown = {item.id: list(item.counts.values()) for item in sqlite_store.catalog().top()}
        assert shown == EXPECTED[name]["counts"]
    assert (report.added, report.changed) == (0, 0)


def test_an_average_is_kept_and_marked_as_estimated(store):
    load(store, EXPORTS / "average-only.csv")
    items, expected = store.catalog().top(), EXPECTED["average-only.csv"]
    assert {item.id: item.ratings for item in items} == expected["ratings"]
    assert {item.id: item.average for item in items} == pytest.approx(expected["average"], abs=1e-12)
    assert all(item.estimated for item in items)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ambiguous-dates.csv", "column 'date'.*--dates day-first"),
        ("zero-stars.csv", "value 0.*--zero unrated.*--scale 0,1,2,3,4,5"),
        ("glued-rows.csv", "line 3"),
        ("no-header.dat", "--column item=2"),
        ("missing.csv", "No such file"),
    ],
)
def test_a_refused_file_creates_nothing(sqlite_store, name, message):
    with pytest.raises(Invalid, match=message):
        load(sqlite_store, EXPORTS / name)
    assert sqlite_store.catalogs() == []


def test_bad_rows_are_listed_whether_they_stop_the_import_or_are_skipped(store):
    with pytest.raises(BadRows) as caught:
        load(store, EXPORTS / "glued-rows.csv")
    report = load(store, EXPORTS / "glued-rows.csv", skip_bad=True)
    assert report.rejects == caught.value.rejects
    assert ([reject.line for reject in report.rejects], report.added) == ([3], 2)


def test_a_dry_run_tells_the_columns_scale_and_totals_and_writes_nothing(store):
    report = orjson.loads(orjson.dumps(load(store, EXPORTS / "judgeme.csv", dry_run="true", source="")))
    assert report["columns"]["item"] == ["product_handle"]
    assert (report["scale"], report["ratings"], report["items"]) == ("stars", 6, 3)
    assert report["skipped"] == {"no item": 1, "not published": 2}
    assert store.catalogs() == []


def test_reviews_without_a_rating_are_skipped(store):
    report = load(store, "item,rating,body\na,5,Good\na,,Hm\na,,Well")
    assert (counts(store), report.skipped) == ([0, 0, 0, 0, 1], {"no rating": 2})


def test_a_file_must_fit_the_catalogs_scale(store, shop):
    with pytest.raises(BadRows, match="--scale half-stars"):
        load(store, "item,rating\na,5\na,4.5")
    with pytest.raises(Invalid, match="up and down"):
        load(store, "item,up,down\na,5,1")
    with pytest.raises(Refused, match="has the scale"):
        load(store, "item,rating\na,5", scale="1-10")
    assert len(shop.top()) == 0


def test_a_later_export_edits_and_unpublishes(store):
    load(store, "id,item,rating,date,status\n1,a,5,2024-01-01,published\n2,a,4,2024-01-02,published")
    report = load(store, "id,item,rating,date,status\n1,a,3,2024-01-01,published\n2,a,,2024-01-02,spam\n3,a,1,,spam")
    assert counts(store) == [0, 0, 1, 0, 0]
    assert (outcomes(report), report.skipped) == ((0, 2, 0), {"not published": 1})


def test_an_old_export_revives_nothing(store):
    text = "id,item,rater,rating,date\n1,a,u1,5,2024-01-01\n2,a,u2,4,2024-01-02\n3,a,u3,3,2024-01-03"
    load(store, text)
    store.catalog().rate("a", 1, id="1")
    store.catalog().retract(item="a", id="2")
    store.erase("u3")
    load(store, text, replace=True)
    assert counts(store) == [1, 0, 0, 0, 0]


def test_of_one_ids_rows_the_latest_stands(store):
    text = "id,item,rating,updated_at\n1,a,5,2024-03-01\n1,a,2,2024-01-01\n2,a,4,\n2,a,4,"
    assert load(store, text).skipped == {"replaced by a later row": 1, "duplicate of another row": 1}
    assert counts(store) == [0, 0, 0, 1, 1]


REPEATED = "item,rater,rating,date\na,u1,5,2024-03-01\na,u1,2,2024-01-01\na,u2,4,2024-01-01\na,u1,2,2024-02-01"


@pytest.mark.parametrize(("repeats", "expected"), [("keep", [0, 2, 0, 1, 1]), ("latest", [0, 0, 0, 1, 1])])
def test_a_raters_differing_rows_need_a_decision(store, repeats, expected):
    with pytest.raises(Invalid, match=r"--repeats keep.*--repeats latest"):
        load(store, REPEATED)
    for replace in (False, False, True):
        load(store, REPEATED, repeats=repeats, replace=replace)
        assert counts(store) == expected
    store.erase("u1")
    assert counts(store) == [0, 0, 0, 1, 0]


def test_a_row_without_an_id_does_not_silently_replace_its_raters_other_review(sqlite_store):
    with pytest.raises(Invalid, match="--repeats"):
        load(sqlite_store, "id,item,rater,rating\n1,a,u1,5\n,a,u1,2")


def test_rows_without_id_or_rater_are_tied_to_their_file(store):
    load(store, "item,rating\na,5\na,5\nb,1")
    assert outcomes(load(store, "Stars;SKU\n1,0;b\n5,0;a\n5,0;a")) == (0, 0, 3)
    for dry_run in (True, False):
        with pytest.raises(Refused, match=r"--replace.*--source NAME"):
            load(store, "item,rating\na,5\na,4", dry_run=dry_run)
    load(store, "item,rating\na,3", source="fair")
    report = load(store, "item,rating\na,5\na,4", replace=True)
    assert (outcomes(report), report.dropped) == ((1, 0, 1), 2)
    assert (counts(store), store.catalog().item("b").ratings) == ([0, 0, 1, 1, 1], 0)
    assert outcomes(load(store, "item,rating\na,5\na,4")) == (0, 0, 2)


def interrupt(stage):
    def progress(current, done, total):
        if current == stage:
            raise KeyboardInterrupt

    return progress


def long_tail(rows, seed=0):
    draw = random.Random(seed)
    lines = (f"{(item := int(draw.paretovariate(0.5)) % 60)},{draw.randint(2, 5)},c{item % 3}\n" for _ in range(rows))
    return "item,rating,category\n" + "".join(lines)


def test_an_import_that_is_cut_short_resumes(store, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_SIZE", 3)
    with pytest.raises(KeyboardInterrupt):
        load(store, long_tail(600), progress=interrupt("Writing"))
    assert 0 < load(store, long_tail(600)).added < 600
    assert load(store, long_tail(600)).unchanged == 600
    load(store, long_tail(600), catalog="whole")
    assert store.catalog().top(limit=100).items == store.catalog("whole").top(limit=100).items


def test_a_replacement_that_is_cut_short_must_be_finished(store):
    load(store, "item,rating\na,5")
    with pytest.raises(KeyboardInterrupt):
        load(store, "item,rating\na,4", replace=True, progress=interrupt("Writing"))
    with pytest.raises(Refused, match="--replace"):
        load(store, "item,rating\na,4")
    load(store, "item,rating\na,4", replace=True)
    assert counts(store) == [0, 0, 0, 1, 0]


def test_replace_drops_what_is_missing_except_newer_live_writes(store, shop):
    first = "id,item,rating,date\n1,a,5,2024-01-01\n2,a,4,2024-03-01"
    load(store, first)
    shop.rate("a", 1, id="deleted since", at="2024-02-01")
    shop.rate("a", 2, id="newer")
    shop.rate("a", 3, id="elsewhere", at="2024-02-01", source="app")
    assert load(store, "id,item,rating,date\n2,a,4,2024-03-01", replace=True).dropped == 2
    assert counts(store) == [0, 1, 1, 1, 0]
    load(store, first)
    assert counts(store) == [0, 1, 1, 1, 1]
    assert shop.verify().ok


def test_replace_keeps_what_arrived_after_the_file_was_saved(store, shop, tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text("rater,item,rating,date\nu1,a,5,2024-03-01")
    os.utime(path, (1_720_000_000, 1_720_000_000))
    shop.rate("a", 1, rater="approved late", at="2024-02-01")
    assert load(store, path, replace=True).dropped == 0
    assert load(store, "rater,item,rating\nu1,a,5", replace=True, as_of="2025-01-01").dropped == 0
    assert load(store, "rater,item,rating\nu1,a,5", replace=True).dropped == 1


def test_replace_spares_the_rating_of_a_skipped_bad_row(store):
    load(store, "id,item,rating\n1,a,5\n2,a,4\n3,a,3")
    load(store, "id,item,rating\n1,a,5\n2,a,four?", replace=True, skip_bad=True)
    assert counts(store) == [0, 0, 0, 1, 1]


def test_counts_are_totals_and_replace_clears_those_that_are_missing(store):
    load(store, "item,up,down\na,9,1\nb,5,5", source="steam")
    assert outcomes(load(store, "item,up,down\na,12,1", source="steam")) == (0, 1, 0)
    assert (counts(store), counts(store, "b")) == ([1, 12], [5, 5])
    assert load(store, "item,up,down\na,12,1", source="steam", replace=True).dropped == 1
    assert counts(store, "b") == [0, 0]
    load(store, "item,up,down\nb,5,5", source="steam")
    assert counts(store, "b") == [5, 5]


def test_a_product_list_describes_and_links_items(store):
    load(store, "item,rating\na,5\nb,1\nc,3")
    report = load(store, "sku,title,categories,parent,active\nb,Red,,a,\na,Kettle,Kitchen|Sale,,yes\nc,,,,no\nd,New,,,")
    assert outcomes(report) == (1, 3, 0)
    (kettle,) = store.catalog().top(category="Sale")
    assert (kettle.title, kettle.ratings, store.catalog().item("c").active) == ("Kettle", 2, False)
    with pytest.raises(BadRows, match="both a parent and a variant"):
        load(store, "sku,parent\na,d")
    load(store, "sku,parent\na,d\nb,d")
    assert store.catalog().item("d").ratings == 2


@pytest.mark.parametrize("format", ["csv", "jsonl"])
def test_an_export_can_be_imported(sqlite_store, format):
    load(sqlite_store, "item,rating,category,product_title\n0042,5,A|B,Kettle\n0042,2,A|B,Kettle\n=b,1,B,")
    load(sqlite_store, b"".join(sqlite_store.catalog().export(format)).decode(), catalog="copy")
    assert sqlite_store.catalog("copy").top().items == sqlite_store.catalog().top().items


def test_the_prior_is_fitted_by_the_first_import_and_after_a_tenth_more(store):
    stages = set()
    assert load(store, long_tail(500), progress=lambda stage, *_: stages.add(stage)).fitted
    assert "Rescoring" not in stages
    shop = store.catalog()
    foreseen = shop.top(limit=100).items
    refit(shop._place)
    assert shop.top(limit=100).items == foreseen
    assert not load(store, long_tail(49), source="few").fitted
    assert load(store, long_tail(1), source="one more").fitted
    assert not shop.info().rescoring


def test_keeping_repeats_from_a_later_export_does_not_double_the_earlier_one(store):
    load(store, "item,rater,rating,date\na,u1,2,2024-01-01\na,u2,4,2024-01-01")
    assert outcomes(load(store, REPEATED, repeats="keep")) == (2, 0, 2)
    assert counts(store) == [0, 2, 0, 1, 1]


@pytest.mark.parametrize("header", ["rating,id", "rating,rater", "rating,text"])
def test_a_file_about_one_item_replaces_only_that_item(store, header):
    for item in "abab":
        load(store, f"{header}\n5,x1\n4,x2", item=item)
    assert load(store, f"{header}\n5,x1", item="a", replace=True).dropped == 1
    assert (counts(store), counts(store, "b")) == ([0, 0, 0, 0, 1], [0, 0, 0, 1, 1])


def test_a_different_file_about_one_item_needs_a_decision(store):
    load(store, "item,rating\na,5\nb,1")
    with pytest.raises(Refused, match="--replace"):
        load(store, "rating\n5\n4", item="a")
    assert load(store, "rating\n3", item="c").added == 1
    with pytest.raises(Refused, match="--replace"):
        load(store, "item,rating\nc,3\nc,2")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("id,item,rating\n1,a,5\n2,a,4\n3,b,1", "id,item,rating\n1,a,5\n4,c,2"),
        ("rater,item,rating\n1,a,5\n2,a,4\n3,b,1", "rater,item,rating\n1,a,3"),
        ("item,rating\na,5\na,4\nb,1", "item,rating\na,5"),
        ("item,up,down\na,1,1\nb,2,2\nc,3,3", "item,up,down\na,2,1"),
    ],
)
def test_a_dry_run_says_how_much_replace_would_drop(store, first, second):
    assert load(store, first, replace=True, dry_run=True).dropped == 0
    load(store, first)
    before = store.catalog().top().items
    assert load(store, second, replace=True, dry_run=True).dropped == 2
    assert store.catalog().top().items == before
    assert load(store, second, replace=True).dropped == 2


def test_replace_takes_out_an_older_live_write_that_the_file_shows_as_unpublished(store, shop):
    shop.rate("a", 1, id="1", at="2024-01-01")
    shop.rate("a", 2, id="2", at="2024-01-01", updated_at="2024-06-01")
    text = "id,item,rating,date,status\n1,a,1,2024-01-01,spam\n2,a,2,2024-01-01,pending\n3,a,5,2024-03-01,published"
    for _ in range(2):
        load(store, text, replace=True)
        assert counts(store) == [0, 1, 0, 0, 1]
    load(store, text.replace("spam", "published"), replace=True)
    assert counts(store) == [1, 1, 0, 0, 1]
    assert shop.verify().ok


@pytest.mark.parametrize("first", [None, "keep"])
def test_kept_repeats_may_come_in_any_order_and_in_separate_files(store, first):
    header, january, february, march = "item,rater,rating,date", *(f"\na,u,{n},2024-0{n}-01 10:00" for n in (1, 2, 3))
    load(store, header + february + ":31", repeats=first)
    load(store, header + march, repeats="keep")
    assert counts(store) == [0, 1, 1, 0, 0]
    load(store, header + january + february + march, repeats="keep")
    assert counts(store) == [1, 1, 1, 0, 0]
    assert load(store, header + february + march + march, repeats="keep", replace=True).dropped == 1
    assert counts(store) == [0, 1, 2, 0, 0]


def test_an_unpublished_row_that_comes_too_late_is_reported_so(store):
    load(store, "id,item,rating,updated_at\n1,a,5,2024-02-01")
    report = load(store, "id,item,rating,updated_at,status\n1,a,5,2024-01-01,spam")
    assert report.skipped == {"a later version is stored": 1}


def test_an_old_unpublished_row_does_not_revive_a_dropped_rating(store):
    load(store, "id,item,rating,date\nr1,a,5,2024-03-01\nr2,a,4,2024-03-01")
    load(store, "id,item,rating,date\nr2,a,4,2024-03-01", replace=True)
    load(store, "id,item,rating,date,published\nr1,a,5,2024-01-01,no\nr2,a,4,2024-03-01,yes")
    assert counts(store) == [0, 0, 0, 1, 0]


def export(*fields):
    rows = [("1", "u1", "a", "5", "2024-01-01 10:07:31"), ("2", "u2", "a", "4", "2024-02-01 23:15:02")]
    names = ("id", "rater", "item", "rating", "date")
    kept = [at for at, name in enumerate(names) if name in ("item", "rating", *fields)]
    return "\n".join(",".join(row[at] for at in kept) for row in (names, *rows))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (export("date"), export("id", "date")),
        (export(), export("id", "rater", "date")),
        (export("date"), export("rater")),
        (export("rater", "date"), export("id", "rater", "date")),
        (export("id", "date"), export("date").replace(":31", "+02:00").replace(":02\n", "-05:00")),
        (export("id", "date"), "item,rating,date\na,5,2024-01-01\na,4,2024-02-01"),
        (export("id"), export("rater")),
    ],
)
def test_a_source_is_not_doubled_by_an_export_with_other_keys(store, first, second):
    load(store, first)
    for dry_run in (True, False):
        with pytest.raises(Refused, match=r"count twice.*--replace"):
            load(store, second, dry_run=dry_run)
    load(store, second, replace=True)
    load(store, second)
    with pytest.raises(Refused, match="--replace"):
        load(store, first, repeats="keep")
    assert counts(store) == [0, 0, 0, 1, 1]


@pytest.mark.parametrize(
    ("first", "second", "total"),
    [
        (export("date"), "id,item,rating,date\n7,a,5,2024-01-01 18:40:00\n8,a,4,2024-02-02", 4),
        (export("rater"), "id,rater,item,rating\n7,u7,a,5", 3),
        (  # one pair of times is whole half-hours apart, by chance
            "item,rating,date\n" + "\n".join(f"a,5,2024-01-01 20:0{n}" for n in range(5)),
            "id,item,rating,date\n" + "\n".join(f"{n},a,5,2024-01-02 08:0{n}" for n in range(4, 9)),
            10,
        ),
        (export("id", "rater"), export("rater"), 2),
        ("rater,item,rating\n,a,5\nu1,a,5", "rater,item,rating\n,a,5\nu1,a,5\nu2,a,5", 3),
    ],
)
def test_further_ratings_may_come_with_other_keys(store, first, second, total):
    load(store, first)
    load(store, second)
    assert sum(counts(store)) == total


def reviews(rows):
    lines = (f"{n},u{n % 700},sku-{n * n % 211},{1 + n % 5},{'yes' if n % 9 else 'no'}\n" for n in range(rows))
    return "id,rater,item,rating,published\n" + "".join(lines)


def test_a_file_that_two_connections_share_gives_what_one_would(store, monkeypatch):
    alone = load(store, reviews(1500), catalog="alone")
    monkeypatch.setattr(batches, "ROWS_TO_SHARE", 100)
    monkeypatch.setattr(pacing, "FIRST_SIZE", 3)
    with pytest.raises(KeyboardInterrupt):
        load(store, reviews(1500), progress=interrupt("Writing"))
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ThreadPoolExecutor")]
    steps = []
    report = load(store, reviews(1500), progress=lambda *step: steps.append((*step, threading.get_ident())))
    assert (report.added + report.unchanged, report.skipped) == (alone.added, alone.skipped)
    assert [step for step in steps if step[0] == "Writing"][-1] == ("Writing", 1500, 1500, threading.get_ident())
    assert store.catalog().top(limit=300).items == store.catalog("alone").top(limit=300).items
    assert store.catalog().verify().ok


def test_an_import_stops_with_the_error_of_either_connection(store, monkeypatch):
    monkeypatch.setattr(batches, "ROWS_TO_SHARE", 100)
    monkeypatch.setattr(pacing, "FIRST_SIZE", 1)
    with pytest.raises(NotFound):
        load(store, reviews(1500), progress=lambda stage, *_: stage == "Writing" and store.delete_catalog("default"))


@pytest.mark.parametrize("erased", [1, 4])
def test_a_long_batch_leaves_out_erased_raters(store, monkeypatch, erased):
    monkeypatch.setattr(raters, "FEW_ERASURES", 3)
    for n in range(erased):
        store.erase(f"u{n}")
    report = load(store, "rater,item,rating\n" + "".join(f"u{n},a,5\n" for n in range(120)))
    assert (report.added, counts(store)[4]) == (120 - erased, 120 - erased)


def test_ids_of_any_length_and_alphabet_stay_as_they_are(store):
    ids = ["0", "007", "é" * 255, "🙂" * 255, "a b", *map(str, range(100, 200))]
    load(store, "id,item,rating\n" + "".join(f"{id},{'ab'[n % 2]},5\n" for n, id in enumerate(ids)))
    assert {rating.id for item in "ab" for rating in store.catalog().ratings(item=item, limit=100)} == set(ids)
