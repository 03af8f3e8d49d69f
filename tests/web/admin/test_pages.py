import csv
import io
import re
from datetime import UTC, datetime, timedelta

import pytest

from ratings.domain import limits
from ratings.domain.scale import parse_scale
from ratings.files.options import ImportOptions
from ratings.web.admin.views import browsing

SHOP = "/catalogs/default"
PAGES = ["", "/rankings", "/movers", "/compare", "/alerts", "/retractions", "/retract", "/upload", "/settings"]
PAGES += ["/evaluation", "/runs", "/rankings?q=a", *(f"/watchlist?kind={k}" for k in ("bad", "divisive", "uncertain"))]


@pytest.fixture
def admin(sqlite_store, bombed, signed_in):
    return signed_in(sqlite_store)


def hidden_fields(page, action):
    form = re.search(rf'<form[^>]*action="/admin{action}">(.*?)</form>', page.text, re.DOTALL)[1]
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form))


def test_a_new_database_and_an_empty_catalog_say_what_to_do_next(store, signed_in):
    visitor = signed_in(store)
    assert "There is none yet" in visitor.get("").text
    assert "Check the file" in visitor.get("/catalogs", new="default").text
    store.create_catalog()
    assert "Upload an export" in visitor.get("").text
    for path in PAGES:
        page = visitor.get(SHOP + path)
        assert page.status_code == 200, path
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("scale", "settings"),
    [
        ("votes", {"credibility": 0.5, "unrated": "prior"}),
        ("half-stars", {"half_life_days": 1, "unverified_weight": 0, "popularity": True}),
        ([-1e6, 0, 0.5], {"utilities": [-3, 1, 2], "prior": [0.001, 0.001, 1]}),
    ],
)
def test_every_page_copes_with_any_scale_and_extreme_items(sqlite_store, signed_in, scale, settings):
    shop, (lowest, *_, highest) = sqlite_store.create_catalog(scale=scale, **settings), parse_scale(scale).values
    shop.set_counts("all", {highest: limits.COUNT})
    shop.rate("ancient", lowest, id=1, at="1970-01-01", verified=False)
    shop.rate("withdrawn", lowest, id=2, at="2020-01-01")
    shop.rate("withdrawn", id=2, published=False)
    shop.set_items([{"id": "variant", "parent": "all", "active": False}, {"id": "unrated"}])
    visitor = signed_in(sqlite_store)
    for job in ("/runs", "/runs", "/evaluation"):
        assert visitor.post(SHOP + job).status_code == 200
    items = ["all", "ancient", "withdrawn", "variant", "unrated"]
    paths = [*PAGES, "?by=month", "/retract?item=ancient", *(f"/compare?a=all&b={item}" for item in items)]
    for path in paths + [f"/item?id={item}&by={by}" for item in items for by in ("day", "month")]:
        page = visitor.get(SHOP + path)
        assert page.status_code == 200, path
        assert not re.search(r"\b(nan|inf|None)\b", page.text), path


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        (f"{SHOP}/item?id=nothing", 404, "No item has the id"),
        (f"{SHOP}/item?id=%00", 422, "NUL"),
        (f"{SHOP}/rankings?cursor=forged", 422, "Cursor does not come from this listing"),
        (f"{SHOP}/rankings.csv?min_ratings=few", 422, "must be a whole number"),
        (f"{SHOP}/retract?since=yesterday", 422, "Since must be a time"),
        (f"{SHOP}/alert?id=9-9", 404, "has no alert"),
        ("/catalogs/other", 404, "There is no catalog"),
        ("/catalogs?new=a b", 422, "cannot name a catalog"),
        ("/nowhere", 404, "There is no such page"),
    ],
)
def test_a_bad_address_gets_a_page_that_names_the_cause(admin, path, status, words):
    page = admin.get(path)
    assert (page.status_code, page.mimetype) == (status, "text/html")
    assert words in page.text


def test_the_download_is_the_whole_chosen_ranking_and_holds_no_formula(admin, bombed, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_SIZE", 7)
    bombed.set_items([{"id": "=1+1", "title": '@SUM(A1), "é"', "categories": ["Mugs"]}])
    with admin.get(f"{SHOP}/rankings.csv", category="Mugs", method="mean", order="worst") as download:
        *rows, unrated = csv.DictReader(io.StringIO(download.data.decode("utf-8-sig")))
    assert [(row["rank"], row["id"]) for row in rows] == [(str(n + 1), f"mug-{n:02}") for n in range(29)]
    assert float(rows[0]["score"]) == bombed.item("mug-00").mean
    assert (unrated["id"], unrated["title"], unrated["score"]) == ("'=1+1", '\'@SUM(A1), "é"', "")


def test_a_retraction_sent_twice_is_one_and_its_rater_is_never_in_an_address(admin, bombed):
    preview = admin.post(f"{SHOP}/retract", rater="u3")
    assert "This would retract 1 rating of 1 item" in preview.text
    pages = [admin.post(f"{SHOP}/retractions", **hidden_fields(preview, f"{SHOP}/retractions")) for _ in range(2)]
    (held,) = bombed.retractions()
    assert (held.count, held.by) == (1, "admin")
    assert all(page.request.url.endswith(f"?id={held.id}&done=retracted") for page in pages)


def test_an_empty_filter_retracts_nothing(admin, bombed):
    for path in ("/retract", "/retractions"):
        assert "Say which ratings" in admin.post(SHOP + path, item="").text
    assert not bombed.retractions().items


def test_a_dismissed_alert_leaves_the_overview_and_can_still_be_found(admin, bombed):
    assert "Needs your attention" in admin.get(SHOP).text
    assert "All quiet" in admin.post(f"{SHOP}/alert/dismiss", id=bombed.alerts()[0].id).text
    assert "Needs your attention" not in admin.get(SHOP).text
    assert "Steel Kettle" in admin.get(f"{SHOP}/alerts", dismissed=1).text


def test_every_setting_can_be_previewed_saved_and_reset(admin, bombed):
    typed = {
        "method": "mean",
        "credibility": "0.9",
        "risk_aversion": "1.5",
        "utilities": "-3, 1, 3, 4, 5",
        "prior": "1, 1, 1, 2, 3",
        "popularity": "true",
        "half_life_days": "365",
        "unverified_weight": "0",
        "unrated": "prior",
    }
    before = bombed.info()
    assert set(re.findall(r'<label for="(\w+)"', admin.get(f"{SHOP}/settings").text)) == typed.keys()
    confirmed = hidden_fields(admin.post(f"{SHOP}/settings/preview", **typed), f"{SHOP}/settings")
    assert bombed.info() == before
    assert confirmed == typed | {"csrf_token": admin.token()}
    admin.post(f"{SHOP}/settings", **confirmed)
    assert [getattr(bombed.info(), name) for name in typed] == [
        *("mean", 0.9, 1.5, [-3, 1, 3, 4, 5], [1, 1, 1, 2, 3], True, 365, 0, "prior")
    ]
    admin.post(f"{SHOP}/settings", **dict.fromkeys(typed, ""))
    assert all(getattr(bombed.info(), name) == getattr(before, name) for name in typed)


def test_a_bad_setting_is_explained_and_what_was_typed_is_kept(admin):
    page = admin.post(f"{SHOP}/settings/preview", utilities="1, 2", half_life_days="77")
    assert page.status_code == 422
    assert all(text in page.text for text in ("needs one number for each level", 'value="1, 2"', 'value="77"'))


def test_only_the_file_and_options_that_were_checked_are_imported(admin, bombed):
    def send(content, **form):
        return admin.post(f"{SHOP}/upload", file=(io.BytesIO(content), "reviews.csv"), **form).text

    checked = re.search(r'name="checked" value="(\w+)"', send(b"item,id,rating\nnew,1,5\n"))[1]
    assert "Ready to import" in send(b"item,id,rating\nnew,1,1\n", checked=checked)
    replacing = send(b"item,id,rating\nnew,1,5\n", checked=checked, replace="true")
    assert "Ready to import" in replacing
    assert re.search(r"\d+ ratings of this source that the file lacks will stop counting", replacing)
    assert bombed.item("new").ratings == 0
    assert "Imported: 1 added" in send(b"item,id,rating\nnew,1,5\n", checked=checked)
    assert bombed.item("new").average == 5


def test_the_form_has_every_option_that_a_refusal_may_name(admin):
    fields = set(re.findall(r'name="(\w+)"', admin.get("/catalogs/new/upload").text))
    assert set(ImportOptions.model_fields) - fields == {"dry_run"}


def test_a_missing_file_and_an_oversized_form_are_refused(admin):
    assert "Choose a file first" in admin.post(f"{SHOP}/upload").text
    assert admin.post(f"{SHOP}/retractions", item="kettle", note="x" * 300_000).status_code == 413


def test_an_item_to_compare_may_be_named_by_words_of_its_title(admin):
    assert "Which item do you mean by “mug”" in admin.get(f"{SHOP}/compare", a="steel", b="mug").text
    assert "is better than “Steel Kettle”" in admin.get(f"{SHOP}/compare", a="steel", b="mug-28").text


def test_an_undated_import_is_given_no_past(sqlite_store, signed_in):
    sqlite_store.create_catalog().import_file(io.BytesIO(b"item,id,rating\nkettle,1,5\nkettle,2,4\n"))
    visitor = signed_in(sqlite_store)
    assert "none has a date" in visitor.get(SHOP).text
    assert "No history yet" in visitor.get(f"{SHOP}/item?id=kettle").text


def test_an_alert_is_shown_however_many_come_before_it(admin, bombed, monkeypatch):
    now = datetime.now(UTC)
    bombed.rate_many({"item": "pan", "value": 5, "id": n, "at": now - timedelta(40 + n)} for n in range(100))
    bombed.rate_many({"item": "pan", "value": 1, "rater": n, "at": now - timedelta(hours=3)} for n in range(90))
    bombed.rerank()
    assert [alert.item for alert in bombed.alerts()] == ["pan", "kettle"]
    monkeypatch.setattr(browsing, "ALERTS_AT_ONCE", 1)
    assert "Its recent ratings are unusual" in admin.get(f"{SHOP}/item?id=kettle").text
    assert admin.get(SHOP).text.count("/alert?id=") == 2
