import csv
import gzip
import io

import orjson
import pytest

from ratings.domain.results import as_json
from tests.web.clients import SHOP, ok, problem

SHOPIFY_ID = "gid://shopify/Product/1?x=1&y=é +"


def stock(shop):
    values = {"kettle": [5] * 9 + [4], "toaster": [3, 3, 4], "whisk": [5], "mop": [1, 1, 2]}
    shop.rate_many(
        {"item": item, "value": value, "id": f"{item}-{n}", "rater": f"u{n}", "at": f"2024-05-{n + 1:02}"}
        for item, given in values.items()
        for n, value in enumerate(given)
    )
    shop.set_items([{"id": item, "title": item.title(), "categories": ["Kitchen"]} for item in ("kettle", "toaster")])


def ids(answer):
    return [item["id"] for item in answer["items"]]


def test_a_rating_is_created_edited_and_unpublished_by_one_route(api):
    def send(**fields):
        (item,) = ok(api.post(f"{SHOP}/ratings", json={"item": SHOPIFY_ID, "id": "r1", **fields}))["items"]
        return item["outcome"], item["average"]

    assert send(value=3, at="2024-05-01") == ("added", 3)
    assert send(value=3, at="2024-05-01") == ("unchanged", 3)
    assert send(value=5, updated_at="2024-05-03") == ("changed", 5)
    assert send(value=1, updated_at="2024-05-02") == ("stale", 5)
    assert ok(api.get(f"{SHOP}/items", query_string={"id": SHOPIFY_ID}))["items"][0]["average"] == 5
    assert send(published=False) == ("changed", None)


def test_a_bad_member_is_named_and_nothing_of_its_batch_is_written(api, shop):
    batch = [{"item": "a", "value": 5, "id": "1"}, {"item": "a", "value": 4.5, "id": "2"}]
    assert problem(api.post(f"{SHOP}/ratings", json=batch), 422)["field"] == "[1].value"
    assert shop.item("a").ratings == 0


def test_items_are_described_counted_and_deleted(api):
    ok(api.put(f"{SHOP}/items", json=[{"id": "a", "title": "Kettle"}]))
    ok(api.post(f"{SHOP}/counts", json={"item": "a", "counts": {"1": 2, "5": 8}, "source": "market"}))
    known, unknown = ok(api.get(f"{SHOP}/items?id=a&id=new"))["items"]
    assert (known["title"], known["sources"]["market"]["ratings"], unknown["score"]) == ("Kettle", 10, None)
    assert ok(api.delete(f"{SHOP}/items?id=a&id=new")) == {"deleted": ["a"]}


def test_reads_answer_what_the_library_does(api, shop):
    stock(shop)
    shop.rerank()
    shop.rerank()
    expected = {
        "": shop.info(),
        "/ranking": shop.top(),
        "/ranking?method=mean&category=Kitchen&limit=1": shop.top(method="mean", category="Kitchen", limit=1),
        "/ranking?order=worst&min_ratings=2": shop.top(worst=True, min_ratings=2),
        "/ratings?rater=u1&values=5&values=1": shop.ratings(rater="u1", values=[5, 1]),
        "/ratings?item=kettle&since=2024-05-09": shop.ratings(item="kettle", since="2024-05-09"),
        "/history?item=kettle&by=week": shop.history("kettle", "week"),
        "/explain?item=kettle&threshold=4.5": shop.explain("kettle", threshold=4.5),
        "/compare?a=kettle&b=mop": shop.compare("kettle", "mop"),
        "/watchlist?kind=bad": shop.watchlist("bad"),
        "/search?text=KETT": shop.search("kett"),
        "/ratings?item=kettle&since=1715212800": shop.ratings(item="kettle", since="2024-05-09"),
        "/alerts?item=kettle": shop.alerts(item="kettle"),
        "/movers?since=1&until=2": shop.movers(),
        "/alerts": shop.alerts(),
        "/runs?limit=1": shop.runs(limit=1),
        "/changes?limit=2": shop.changes(limit=2),
    }
    for path, result in expected.items():
        assert ok(api.get(SHOP + path)) == orjson.loads(as_json(result)), path
    assert ok(api.get(f"{SHOP}/summary"))["ratings"] == 17


def test_a_cursor_leads_through_the_ranking(api, shop):
    stock(shop)
    first = ok(api.get(f"{SHOP}/ranking?limit=3"))
    second = ok(api.get(f"{SHOP}/ranking?limit=3&cursor={first['next_cursor']}"))
    assert ids(first) + ids(second) == [item.id for item in shop.top()]
    assert second["next_cursor"] is None


def test_a_list_of_ids_is_ranked(api, shop):
    stock(shop)
    asked = {"items": ["new", "mop", "kettle"]}
    assert ids(ok(api.post(f"{SHOP}/ranking", json=asked))) == ["kettle", "mop", "new"]
    drawn = ok(api.post(f"{SHOP}/ranking", json=asked | {"method": "thompson", "seed": "visitor"}))
    assert ids(drawn) == [item.id for item in shop.rank(asked["items"], method="thompson", seed="visitor")]


def test_a_read_is_not_sent_again_until_a_write_changes_it(api, shop):
    held = {"If-None-Match": "W/" + api.get(f"{SHOP}/ranking").headers["ETag"]}  # as a gzipping proxy leaves it
    unchanged = api.get(f"{SHOP}/ranking", headers=held)
    assert (unchanged.status_code, unchanged.data) == (304, b"")
    shop.rate("a", 5, id="1")
    assert ids(ok(api.get(f"{SHOP}/ranking", headers=held))) == ["a"]


def test_a_retraction_is_previewed_made_once_listed_and_lifted(api, shop):
    stock(shop)
    wanted = {"item": "kettle", "since": "2024-05-08", "note": "spam"}
    assert ok(api.post(f"{SHOP}/retractions", json=wanted | {"dry_run": True}))["count"] == 3
    assert ok(api.post(f"{SHOP}/retractions?dry_run=true", json=wanted))["id"] is None
    assert shop.item("kettle").ratings == 10

    made, again = (ok(api.post(f"{SHOP}/retractions", json=wanted, headers={"Idempotency-Key": "k"})) for _ in "12")
    path = f"{SHOP}/retractions/{made['id']}"
    assert (made["by"], shop.item("kettle").ratings) == ("moderator", 7)
    assert [made] == [again] == [ok(api.get(path))] == ok(api.get(f"{SHOP}/retractions"))["items"]
    assert ids(ok(api.get(f"{path}/ratings"))) == ["kettle-9", "kettle-8", "kettle-7"]
    assert ok(api.delete(path))["restored_at"]
    assert shop.item("kettle").ratings == 10


def test_a_rater_is_erased(api, shop):
    stock(shop)
    assert ok(api.post("/v1/erasures", json={"rater": "u0"})) == {"ratings": 4, "items": 4}
    assert ok(api.post(f"{SHOP}/verify", json={}))["ok"]


def test_a_catalog_is_created_configured_and_deleted(api):
    new, path = {"name": "helpful", "scale": "votes", "credibility": 0.9}, "/v1/catalogs/helpful"
    assert ok(api.post("/v1/catalogs", json=new), 201).items() >= new.items()
    problem(api.post("/v1/catalogs", json=new), 409)
    assert [catalog["name"] for catalog in ok(api.get("/v1/catalogs"))["items"]] == ["default", "helpful"]
    assert ok(api.patch(path, json={"method": "mean", "dry_run": True}))["settings"]["method"] == "mean"
    assert ok(api.patch(f"{path}?dry_run=1", json={"method": "mean"}))["settings"]["method"] == "mean"
    assert ok(api.patch(path, json={"credibility": None})).items() >= {"credibility": 0.95, "method": "utility"}.items()
    assert ok(api.patch(path, json=new)).items() >= new.items()
    assert problem(api.patch(path, json={"name": "other"}), 422)["field"] == "name"
    assert api.delete(path).status_code == 204
    assert "helpful" in problem(api.get(path), 404)["detail"]


@pytest.mark.parametrize("packed", [bytes, gzip.compress])
def test_a_file_goes_in_and_scores_come_out(api, packed):
    file = packed(b"Article;Verdict;id\nkettle;5;1\nkettle;4;2\nmop;1;3\n")
    path = "/v1/catalogs/new/imports?columns=item=Article&columns=value=Verdict&scale=stars"
    assert ok(api.post(f"{path}&dry_run=true", data=file))["added"] is None
    assert ok(api.post(path, data=file))["added"] == 3
    exported = api.get("/v1/catalogs/new/export")
    assert exported.headers["Content-Disposition"] == 'attachment; filename="new.csv"'
    assert sorted(row["ratings"] for row in csv.DictReader(io.StringIO(exported.text))) == ["1", "2"]


def test_an_export_that_cannot_start_is_a_problem_and_not_an_empty_file(sqlite_api):
    problem(sqlite_api.get("/v1/catalogs/other/export"), 404)
    assert problem(sqlite_api.get(f"{SHOP}/export?format=pdf"), 422)["field"] == "format"


def test_an_evaluation_is_kept(sqlite_api, sqlite_store):
    problem(sqlite_api.get(f"{SHOP}/evaluation"), 404)
    sqlite_store.catalog().rate_many(
        {"item": n % 60, "value": 1 + (n % 60 % 3 + n % 7 % 3), "id": n} for n in range(3_000)
    )
    assert ok(sqlite_api.post(f"{SHOP}/evaluation?seed=1")) == ok(sqlite_api.get(f"{SHOP}/evaluation"))


def test_an_alert_is_dismissed(sqlite_api, sqlite_store):
    shop = sqlite_store.catalog()
    shop.rate_many({"item": "a", "value": 5, "id": n, "at": "2024-01-01"} for n in range(200))
    shop.rate_many({"item": "a", "value": 1, "id": f"new-{n}"} for n in range(50))
    shop.rerank()
    (alert,) = ok(sqlite_api.get(f"{SHOP}/alerts"))["items"]
    assert ok(sqlite_api.delete(f"{SHOP}/alerts/{alert['id']}"))["state"] == "dismissed"
    assert ok(sqlite_api.get(f"{SHOP}/alerts"))["items"] == []
