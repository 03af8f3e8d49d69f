import pytest

from ratings.domain.entries import ItemEntry
from tests.files.reading import counts, entries, read, refusal

FIVE = {"a": [0, 0, 0, 0, 1]}


@pytest.mark.parametrize(
    "text",
    [
        "handle,productId,rating,status,verified_purchase,email\na,1,5,Active,TRUE,\na,1,1,Hidden,FALSE,",
        "sku,productId,handle,rating,isApproved,status\nx,1,a,5,true,approved\nx,1,a,1,false,pending",
        "product_id,product_handle,rating,published,title\n1,a,5,TRUE,Hi\n1,a,1,FALSE,Hi",
        "sku,rating_code,rating_value,status_id\na,Quality,5,1\na,Quality,1,2",
        "ProductId,Rating,SubmissionTime,ModerationStatus\na,5,2024-01-05,APPROVED\na,1,2024-01-05,REJECTED",
        "Product ID,Overall Rating,Review Text\na,5,Good",
        "product_sku,Review Stars,Review Created (UTC),Source Of Review\na,5,2024-01-05 10:00:00,Organic",
        "userId,movieId,rating,timestamp\n1,a,5.0,964982703",
        " PRODUCT-SKU ,Rating (1-5)*,state\na,5,OK",
        "Artikelnummer;Bewertung;Datum\na;5;05.01.2024",
        "product name,stars,deleted_at\na,5,\na,1,2024-01-05",
        "product_handle,rating,curated,published,hidden\na,5,not-yet,true,false\na,1,ok,true,true",
        "Product ID,Product Handle,Review Score,Review Text,Thumbs Up,Thumbs Down\n"
        "1,a,5,Hi,3,1\nyotpo_site_reviews,,1,Hi,0,0",
        "asin,rating,review count,reviewer name\na,5,1200,Sam",
        "asin,overall,vote,reviewerID\na,5,12,R1",
        "item,rating,votes,date\na,5,12,2024-01-05",
    ],
)
def test_review_tools_are_read_without_options(text):
    assert counts(text) == FIVE


@pytest.mark.parametrize(
    "names",
    ["ratings_{}", "{} star", "{}-Stars", "star{}", "{}★", "{}", "count_{}", "Rating {} count", "num_{}_star_reviews"],
)
def test_histograms_are_read_in_any_order(names):
    header = ",".join(names.format(level) for level in (5, 3, 4, 1, 2))
    assert counts(f"sku,{header}\na,50,30,40,10,20\nb,1,3,2,4,5") == {"a": [10, 20, 30, 40, 50], "b": [4, 5, 3, 2, 1]}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("appid,name,negative,positive\n10,Game,3,40", {"10": [3, 40]}),
        ("id,title,ups,downs,score,comments\nx,Post,40,3,37,9", {"x": [3, 40]}),
        ("item,stars,count\na,5,40\na,1,3\nb,2,7", {"a": [3, 0, 0, 0, 40], "b": [0, 7, 0, 0, 0]}),
        ("item,rating,review_count\na,5,90\na,5,90\na,1,90", {"a": [1, 0, 0, 0, 2]}),
        ("item,up,down,date\na,9,1,2024-02-01\na,5,1,2024-01-01", {"a": [1, 9]}),
        ("item,up,down\na,9,1\na,9,1\nTotal,18,2", {"a": [1, 9]}),
        (
            '[{"id": "a", "ratings": 3, "average": 4, "counts": {"1": 0, "2": 1, "3": 0, "4": 0, "5": 2}}]',
            {"a": [0, 1, 0, 0, 2]},
        ),
    ],
)
def test_totals_are_told_from_ratings(text, expected):
    assert counts(text) == expected


@pytest.mark.parametrize(
    "header",
    ["sku,rating,reviews", "asin,stars,ratings", "name,ratings,no_of_ratings", "tconst,averageRating,numVotes"],
)
def test_an_average_and_a_count_give_an_estimate(header):
    rated, unrated = entries(f'{header}\na,4.5,"1,200"\nb,0,0')
    assert (rated.average, sum(rated.counts.values())) == (4.5, 1200)
    assert (unrated.average, sum(unrated.counts.values())) == (None, 0)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("Clothing ID,Rating\n1,5", "--column item="),
        ("sku,title,Punkte,email\na,Hi,5,x@example.com", "--column rating="),
        ("sku,title,Punkte\na,Hi,5\na,Ho,4", "--column rating='Punkte'"),
        ("item,rating,rating\na,5,4", "--column rating=2"),
        ("item,rating,likes,dislikes\na,5,3,1", "--column up="),
        ("item,average\na,4.5", "--column count="),
        ("item,rating\na,4.3", "--column count="),
        ("item,ratings_1,ratings_2,ratings_3,ratings_4\na,1,2,3,4", "no usual scale"),
        ("item,ratings_1,ratings_2,ratings_3,ratings_4,ratings_5,total ratings\na,5,5,10,20,60,870", "percentages"),
        ("item,up,down\na,9,1\na,5,1", "line 3: the item has other totals in line 2"),
        ("item,up,down\na,9.000,1.000", "thousands or decimals"),
        ("item,average,count\na,,12", "no average"),
        ("item,average,count\na,0.5,12", "not within the scale"),
        ("product_SKU,comment_post_ID,rating\na,1,5\n,2,4", "--column item='comment_post_ID'"),
        ("item,rating,status\na,5,escalated", "--published"),
        ("item,rating\na,\nb,", "every row would be skipped"),
        ("id,sku,rating\nP1,a,5\nP1,a,4\nP1,a,3", "--column id="),
        ("id,sku,rating,email\n1,a,5,x@example.com\n1,a,5,y@example.com", "--column id="),
    ],
)
def test_what_could_be_misread_is_refused_with_its_fix(text, fix):
    assert fix in refusal(text)


def test_columns_can_be_chosen_by_name_or_position():
    assert counts("Export\nClothing ID,Punkte\na,5", columns={"item": "clothing id", "value": "Punkte"}) == FIVE
    assert counts("Ding,Punkte\na,5", columns="item=1\nrating=2") == FIVE
    assert counts("5,a\n", columns=["item=2", "rating=1"]) == FIVE
    assert counts("a,up\nb,down\n", columns=["item=1", "rating=2"]) == {"a": [0, 1], "b": [1, 0]}
    assert counts("item,rating,status\na,5,odd", columns=["published="]) == FIVE
    assert "correct --column item" in refusal("item,rating\na,5", columns=["item=Nope"])
    assert "the fields are" in refusal("item,rating\na,5", columns=["colour=2"])


def test_a_file_about_one_item_needs_no_column_for_it():
    assert counts("Review Stars\n5\n", item="a") == FIVE
    assert counts("5,4,3,2,1\n1,0,0,0,0\n", item="a") == FIVE
    assert "names 2" in refusal("item,rating\na,5\nb,4", item="a")


def test_the_statuses_that_count_can_be_listed():
    assert counts("item,rating,status\na,5,2\na,1,1\na,1,", published="2, 7") == FIVE


def test_names_and_guests_are_not_raters():
    text = "item,rating,author,user,user_id,email\n"
    text += "a,5,Sam,Sam,0,\na,5,Sam,Sam,0, X@Example.com\na,5,Sam,Sam,7,y@example.com"
    assert [entry.rater for entry in entries(text)] == [None, "x@example.com", "7"]


def test_a_column_that_only_says_verified_leaves_the_rest_unverified():
    assert [e.verified for e in entries("item,rating,verified\na,5,Verified Purchase\na,5,")] == [True, False]
    assert [e.verified for e in entries("item,rating,verified\na,5,no\na,5,")] == [False, True]


def test_a_review_tools_source_is_not_ours():
    assert read("product_handle,rating,source\na,5,web").contents.sources == ["default"]
    assert read("item,rating,source\na,5,amazon\na,4,").contents.sources == ["amazon", "default"]


def test_a_reviews_title_is_not_the_products():
    assert read("item,rating,title\na,5,Love it").contents.descriptions == {}
    assert read("item,rating,product_title\na,5,Kettle").contents.descriptions == {"a": {"title": "Kettle"}}


def test_an_items_commonest_category_comes_first():
    descriptions = read("item,rating,category\na,5,Sale\na,5,Tops\na,5,\na,5,Tops").contents.descriptions
    assert descriptions == {"a": {"categories": ["Tops", "Sale"]}}


@pytest.mark.parametrize(
    ("name", "cell", "expected"),
    [
        ("categories", "Kitchen, Sale", ["Kitchen", "Sale"]),
        ("categories", "Home, Garden|Sale", ["Home, Garden", "Sale"]),
        ("category", "Home, Garden", ["Home, Garden"]),
        ("category", "Kitchen; Sale", ["Kitchen", "Sale"]),
        ("Categories", "Home > Kitchen, Home > Sale", ["Kitchen", "Home", "Sale"]),
    ],
)
def test_a_cell_may_hold_several_categories(name, cell, expected):
    assert entries(f'sku,{name}\na,"{cell}"') == [ItemEntry("a", {"categories": expected})]


def test_a_product_list_sets_what_it_gives():
    text = "id,title,parent,status\na,Kettle,,active\nb,,a,draft\nb,,a,\n"
    assert entries(text) == [
        ItemEntry("a", {"title": "Kettle", "active": True, "parent": None}),
        ItemEntry("b", {"active": False, "parent": "a"}),
    ]
    assert entries('[{"id": 1, "categories": ["A, B"]}]') == [ItemEntry("1", {"categories": ["A, B"]})]
    assert entries("Handle,Published,Status\na,TRUE,draft") == [ItemEntry("a", {"active": False})]
    assert "both a parent and a variant" in refusal("item,parent\na,b\nb,c")


STARS = "sku,5 star,4 star,3 star,2 star,1 star"
OURS = "item,ratings_1,ratings_2,ratings_3,ratings_4,ratings_5"


@pytest.mark.parametrize(
    "text",
    [
        f"{STARS}\na,60,20,10,5,5",
        f"{OURS}\na,5,5,10,20,61\nb,0,0,33,33,33\nc,0,0,0,0,0",
        f"{OURS},Total\na,5,5,10,20,60,100\nb,0,0,0,0,100,100",
        f"{OURS}\na,5%,5%,10%,20%,60 %",
        f"{OURS}\na,0.05,0.05,0.1,0.2,0.6\nb,0,0,0,0,1",
        f"{OURS}\na,12.500,12.500,25.000,25.000,25.000",
        "sku,title,5 star %,4 star %,3 star %,2 star %,1 star %\na,Kettle,60,20,10,5,5",
        "sku,pct_1,pct_2,pct_3,pct_4,pct_5\na,60,20,10,5,5",
        "item,positive,negative\na,90,10\nb,55,45\nc,100,0",
        "item,stars,count\na,5,70\na,1,30\nb,2,100\nc,4,33\nc,5,67",
    ],
)
def test_percentages_and_shares_are_not_read_as_counts(text):
    assert "percentages" in refusal(text, skip_bad=True)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (f"{OURS}\na,5,5,10,20,60", {}),
        (f"{STARS}\na,60,20,10,5,5\nb,3,1,0,0,0", {}),
        (f"{STARS},review count\na,60,20,10,5,5,100\nb,100,0,0,0,0,100", {}),
        (f"{STARS}\na,60,20,10,5,5\nb,100,0,0,0,0", {"as_counts": True}),
    ],
)
def test_counts_may_add_up_to_a_hundred(text, options):
    assert counts(text, **options)["a"] == [5, 5, 10, 20, 60]


def test_single_ratings_and_thousands_are_not_taken_for_shares():
    assert counts(f"{OURS}\na,0,0,0,0,1\nb,0,1,0,0,0")["a"] == FIVE["a"]
    assert counts('item,up,down\na,"1,204",17\nb,"2,500",3') == {"a": [17, 1204], "b": [3, 2500]}
    long_tail = "item,up,down\n" + "".join(f"{n},1,0\n" for n in range(20))
    assert counts(long_tail + 'best,"1,234",56')["best"] == [56, 1234]


@pytest.mark.parametrize(
    "text",
    [
        "item,rating,published\na,5,x\na,1,",
        "item,rating,status\na,5,approved\na,1,NULL",
        "item,rating,status\na,5,\na,1,spam",
        "item,rating,published\na,5,",
        "item,rating,status\na,5,approved\na,1,spam\na,,",
        "item,rating,status,published\na,5,,yes\na,1,approved,no\na,1,spam,no\na,1,,no",
    ],
)
def test_a_blank_status_means_what_its_column_never_says(text):
    assert counts(text) == FIVE


def test_a_blank_status_that_could_mean_either_needs_a_decision():
    text = "item,rating,status\na,5,approved\na,1,spam\na,3,"
    assert "line 4: column 'status': cannot tell whether a blank" in refusal(text)
    assert counts(text, published="approved") == FIVE
    assert counts(text, published="approved,blank") == {"a": [0, 0, 1, 0, 1]}
    assert "line 3" in refusal("item,rating,status,published\na,5,approved,yes\na,3,,yes")
