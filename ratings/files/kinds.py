"""What kind of file a table is. A column named `rating` may be one review's, or an average of thousands."""

import re

import numpy as np
from numpy.typing import NDArray

from ratings.errors import Invalid
from ratings.files import cells
from ratings.files.layout import Layout
from ratings.files.report import Kind
from ratings.files.shares import refuse_named_shares
from ratings.files.table import Column

_COUNTS_ROWS = ("count", "n", "frequency")
_VAGUE_RATINGS = ("score", "value", "rate", "grade", "ratings")
_ALSO_IN_LISTS = ("id", "uuid", "idoid", "body", "content", "reviews", "comments", "comment")
_OF_PRODUCTS = re.compile("position|qty|quantity|stock|inventory|price|weight|grams|option|metafields")


def kind_of(layout: Layout) -> Kind:
    """The caller's choice of columns decides first. Then come the names, and last how the items repeat."""
    chosen = {field for field, column in layout.options.columns.items() if column}
    if chosen & {"up", "down"} or any(field.startswith("ratings_") for field in chosen):
        return "counts"
    if "average" in chosen:
        return "averages"
    if "count" in chosen and layout.named("rating"):
        return "counts" if _varies_by_row(layout) and _is_grouped(layout) else "averages"
    return _kind_with_ratings(layout) if layout.named("rating") else _kind_without_ratings(layout)


def _kind_with_ratings(layout: Layout) -> Kind:
    rating, levels = layout.named("rating")[0], len(layout.levels())
    if _scores_its_votes(layout):
        return "counts"
    if _lists_reviews(layout):
        return "counts" if levels >= 5 and not _varies_by_row(layout) else "ratings"
    if levels < 3 and not _has_votes(layout) and not _counts(layout):
        return "ratings"
    if _varies_by_row(layout):
        return "counts" if _is_grouped(layout) else "ratings"
    if levels >= 3 and "rating" not in layout.options.columns:
        return "counts"
    if _counts(layout) and not _has_votes(layout):
        has_both = layout.filled("average", "lists") and rating.filled and rating.key not in _VAGUE_RATINGS
        return "ratings" if has_both else "averages"
    if "rating" in layout.options.columns:
        return "ratings"
    if rating.key in _VAGUE_RATINGS or _counts(layout):
        return "counts"
    raise Invalid(
        f"the file has both ratings and totals of up and down votes; choose with --column rating={rating}, or with"
        f" --column up={layout.named('up', 'lists')[0]}",
        "columns",
    )


def _kind_without_ratings(layout: Layout) -> Kind:
    if _overall_ratings(layout) and (_lists_reviews(layout) or _varies_by_row(layout)):
        return "ratings"
    if len(layout.levels()) >= 3:
        return "counts"
    is_average = layout.filled("average", "lists") or (layout.named("average", "lists") and _counts(layout))
    if not is_average and not _has_votes(layout):
        refuse_named_shares(layout)
    names_products = layout.options.item or layout.named("item", "anywhere") or layout.named("title", "anywhere")
    is_about_reviews = _has_votes(layout) and not names_products
    if _lists_reviews(layout) and not is_about_reviews and layout.options.columns.get("rating") != "":
        raise no_ratings(layout)
    if _has_votes(layout):
        return "counts"
    return "averages" if is_average else "items"


def no_ratings(layout: Layout) -> Invalid:
    return layout.missing("the ratings", 'name it with --column rating="NAME"')


def rating_column(layout: Layout) -> Column:
    column = layout.take("rating") or next(iter(layout.named("rating") or _overall_ratings(layout)), None)
    if column is None:
        raise no_ratings(layout)
    layout.used["rating"] = [column]
    return column


def _overall_ratings(layout: Layout) -> list[Column]:
    """Beside a count this is the item's average. Alone, it is the review's own verdict."""
    found = [column for column in layout.named("average", "lists") if column.key.startswith(("overall", "product"))]
    return [] if layout.named("count", "lists") else found


def _lists_reviews(layout: Layout) -> bool:
    signs = (column for field in ("id", "rater", "verified", "text") for column in layout.named(field, "reviews"))
    return any(column.key not in _ALSO_IN_LISTS for column in signs)


def _has_votes(layout: Layout) -> bool:
    return bool(layout.named("up", "lists") and layout.named("down", "lists"))


def _scores_its_votes(layout: Layout) -> bool:
    """Beside up and down totals, a `score` that is their difference or on no scale is derived from them."""
    score = layout.named("rating")[0]
    if "rating" in layout.options.columns or score.key not in ("score", "userscore") or not _has_votes(layout):
        return False
    columns = (score, layout.named("up", "lists")[0], layout.named("down", "lists")[0])
    samples = zip(*(column.sample for column in columns), strict=False)
    rows = [list(map(int, row)) for row in samples if all(re.fullmatch(r"-?\d{1,15}", cell) for cell in row)]
    derived = sum(value == up - down or not 0 < value <= 10 for value, up, down in rows)
    return 2 * derived > len(rows) and not _varies_by_row(layout)


def _counts(layout: Layout) -> list[Column]:
    """Columns with a number of ratings. Beside a review's date, a bare `votes` is how many found it helpful."""
    rated = (layout.filled("average", "lists") or layout.named("rating"))[:1]
    is_dated = bool(layout.filled("date", "reviews")) and "count" not in layout.options.columns
    columns = (column for column in layout.filled("count", "lists") if column not in rated)
    return [column for column in columns if not (is_dated and column.key == "votes") and _has_numbers(column)]


def _has_numbers(column: Column) -> bool:
    """`reviews` may as well be their text."""
    texts = [text for text in column.sample if text.strip()]
    return 2 * sum(bool(re.match(r"\W*\d", text)) for text in texts) >= len(texts)


def _item_keys(layout: Layout) -> NDArray[np.int64]:
    """A number for each row's item, to which the code of any other cell can be added."""
    columns = [] if layout.options.item else layout.filled("item", "lists") or layout.filled("title", "lists")
    return columns[0].distinct()[1].astype(np.int64) << 32 if columns else np.zeros(layout.table.size, np.int64)


def _varies_by_row(layout: Layout) -> bool:
    """Whether an item's rows differ in their rating, and not as an average does from day to day."""
    texts, codes = (layout.named("rating") or _overall_ratings(layout))[0].distinct()
    like_averages = np.array([bool(re.match(r"\s*\d[.,](?![05]0*\b)\d", text)) for text in texts])[codes]
    items = _item_keys(layout)
    return bool(like_averages.mean() < 0.2) and len(np.unique(items + codes)) > len(np.unique(items))


def _is_grouped(layout: Layout) -> bool:
    """Whether each row says how many ratings of one value an item has, as GROUP BY gives them."""
    counts = _counts(layout)
    if not counts or layout.filled("average", "lists"):
        return False
    items = _item_keys(layout)
    once_each = len(np.unique(items + layout.named("rating")[0].distinct()[1])) == len(items)
    is_explicit = "count" in layout.options.columns or counts[0].key in _COUNTS_ROWS
    varies = len(np.unique(items + counts[0].distinct()[1])) > len(np.unique(items))
    if once_each and not layout.filled("date", "reviews") and (is_explicit or varies):
        return True
    if is_explicit or (varies and once_each):
        raise Invalid(
            f"column {counts[0]} seems to count ratings, but the rows are not one for each item and value; read each"
            " row as one rating with --column count=, or as an average with --column average=NAME",
            "columns",
        )
    return False


def refuse_unread_ratings(layout: Layout, *, repeated: bool) -> None:
    """Reviews whose rating column has a name we do not know must not pass for a product list."""
    if layout.options.columns.get("rating") == "":
        return
    read = {column for columns in layout.used.values() for column in columns}
    for column in layout.table.columns:
        sample = {cells.word(cell) for cell in column.sample} - {""}
        like_stars = repeated and sample <= set("12345") and sample != {"1"}
        named_so = re.search("rating|stars?$|score|votes|^not[ea]$", column.key) and any(map(cells.is_number, sample))
        if sample and column not in read and (named_so or like_stars) and not _OF_PRODUCTS.search(column.key):
            raise Invalid(
                f"column {column} may hold ratings; if so add --column rating={column}, and if the file is only a"
                " list of products add --column rating=",
                "columns",
            )
