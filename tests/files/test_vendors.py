"""Layouts in which a well-known name means something else."""

import re

import pytest

from ratings.domain import times
from tests.files.reading import counts, entries, read, refusal


def test_the_shops_reply_neither_hides_nor_dates_a_review():
    (entry,) = entries(
        "Product ID,Review Score,Review Creation Date,Comment Date,Comment Public\n1,5,2024-01-05,2024-02-01,false"
    )
    assert (entry.published, times.to_datetime(entry.at).month) == (True, 1)


@pytest.mark.parametrize(
    ("column", "shown", "withheld"),
    [
        ("ModerationStatus", "APPROVED", "REMOVED_BY_CLIENT"),
        ("is_shown", "Yes", "No"),
        ("Freigegeben", "WAHR", "FALSCH"),
        ("validate", "1", "0"),
        ("comment_approved", "1", "spam"),
        ("Visibility", "public", "hidden"),
    ],
)
def test_withheld_reviews_do_not_count(column, shown, withheld):
    assert counts(f"sku,rating,{column}\nk,5,{shown}\nk,1,{withheld}") == {"k": [0, 0, 0, 0, 1]}


def test_a_list_of_storefronts_is_no_status():
    assert counts("SKU,Rating,Status,Visibility\nk,5,Approved,Main Website") == {"k": [0, 0, 0, 0, 1]}


@pytest.mark.parametrize(
    "header",
    [
        "parent_asin,average_rating,rating_number",
        "appId,score,ratings",
        "sku,rating,No. of customer reviews",
        "sku,Average Rating,Total Published Reviews",
        "Artikelnummer,Durchschnitt,Anzahl",
    ],
)
def test_a_number_of_ratings_is_not_taken_for_a_rating(header):
    assert [(e.average, sum(e.counts.values())) for e in entries(f"{header}\na,4.5,10\nb,4,3")] == [(4.5, 10), (4, 3)]


@pytest.mark.parametrize(
    "text",
    [
        "post_id,text,ups,downs,score\na,Hm,5,2,3\nb,So,4,0,4",
        "appid,positive,negative,userscore\na,5,2,0\nb,4,0,0",
        "review_id,helpful,not_helpful\na,5,2\nb,4,0",
        "video_id,title,likes,dislikes\na,Same,5,2\nb,Same,4,0",
        '{"a": {"positive": 5, "negative": 2}, "b": {"positive": 4, "negative": 0}}',
    ],
)
def test_totals_of_votes_are_found(text):
    assert counts(text) == {"a": [2, 5], "b": [0, 4]}


def test_a_reviews_score_is_not_replaced_by_its_helpful_votes():
    assert counts("sku,email,score,votes_up,votes_down\nk,a@example.com,5,1,0") == {"k": [0, 0, 0, 0, 1]}


def test_a_stray_quote_and_an_inch_mark_do_not_swallow_rows():
    text = 'item\trating\ttext\na\t5\t"Great\na\t4\tok\na\t3\tsize 12"\na\t2\t"two\nlines"'
    assert "3 of 4 rows" in refusal(text)
    assert counts(text, skip_bad=True) == {"a": [0, 1, 0, 0, 0]}


@pytest.mark.parametrize(("item", "parent", "variants"), [("SKU", "k", ["r", "b"]), ("ID", "1", ["2", "3"])])
def test_a_parent_may_be_named_by_another_of_its_ids(item, parent, variants):
    found = read("ID,SKU,Published,Parent\n1,k,1,\n2,r,1,k\n3,b,-1,id:1", columns={"item": item}).contents.descriptions
    assert [found[variant] for variant in variants] == [{"active": on, "parent": parent} for on in (True, False)]


def test_a_shopify_product_list_is_read_by_handle():
    text = (
        "Title,URL handle,SKU,Inventory quantity,Product rating count (product.metafields.reviews.rating_count)\n"
        "Kettle,k,k-red,2,7\n,k,k-blue,3,"
    )
    assert read(text).contents.descriptions == {"k": {"title": "Kettle"}}


@pytest.mark.parametrize("name", ["rating_code", "Kriterium"])
def test_a_few_reviews_with_a_row_for_each_aspect_need_a_decision(name):
    text = f"review_id,rating_id,sku,{name},value\n" + "".join(f"{n},4,k,Rating,5\n" for n in range(9))
    text += "9,1,k,Quality,4\n9,2,k,Price,1"
    assert re.search(f"line 11 and line 12.*'{name}'.*--aspects", refusal(text))
    assert counts(text, aspects="rating, quality", columns={"aspect": name}) == {"k": [0, 0, 0, 1, 9]}
    assert counts(text, repeats="latest") == {"k": [1, 0, 0, 0, 9]}
    assert "no aspect 'value'" in refusal(text, aspects="Value", columns={"aspect": name})


def test_aspects_without_a_review_id_do_not_each_count_as_a_review():
    text = "sku,rating_code,rating_value\nk,Quality,5\nk,Price,1"
    assert "--aspects" in refusal(text)
    assert counts(text, aspects="Quality") == {"k": [0, 0, 0, 0, 1]}
    assert counts(text, columns={"aspect": ""}) == {"k": [1, 0, 0, 0, 1]}


@pytest.mark.parametrize("rows", ["dimension\na,5,10x20\na,4,30x40", "rating_name\na,5,Excellent\nb,4,Good"])
def test_a_column_that_only_sounds_like_aspects_refuses_nothing(rows):
    assert sum(map(sum, counts(f"item,rating,{rows}").values())) == 2


def test_a_review_that_rates_all_aspects_alike_counts_once():
    assert counts("review_id,sku,rating_code,value\n1,k,Quality,5\n1,k,Price,5") == {"k": [0, 0, 0, 0, 1]}
