"""Files with a row for each rating."""

import re

import numpy as np

from ratings.domain.entries import RatingEntry
from ratings.domain.scale import Scale
from ratings.files import cells
from ratings.files.account import Instants
from ratings.files.aspects import choose_aspects
from ratings.files.contents import Contents, by_item
from ratings.files.dates import UNDATED, read_instants
from ratings.files.identities import Reviews, fingerprints, known_by, number_anonymous, settle_ids, settle_raters
from ratings.files.kinds import rating_column
from ratings.files.layout import Layout
from ratings.files.products import StoredParents, read_descriptions, read_items, read_sources
from ratings.files.scales import infer_scale, levels_of, read_ratings, tallied
from ratings.files.statuses import read_published, read_verified
from ratings.files.texts import Texts

UNPUBLISHED = "not published"


def read_reviews(layout: Layout, scale: Scale | None, stored: StoredParents) -> Contents[RatingEntry]:
    account, options = layout.table.account, layout.options
    column = rating_column(layout)
    ratings = read_ratings(column, options.zero)
    rated = ~ratings.blank
    items = read_items(layout, rated & ~ratings.where(lambda rating: rating and not rating.value))
    published = read_published(layout, rated)
    account.skip(published & ~rated, "no rating")
    ratings.reject_faults(account, published)
    ids, raters = _read_ids(layout), _read_raters(layout)
    account.skip(~published & ~ids.present & ~raters.present, UNPUBLISHED)
    tally = tallied(ratings, account.open & published) or tallied(ratings, account.open)
    scale = scale or infer_scale(tally, column, options.zero)
    levels = levels_of(ratings, column, scale, account, published)
    at, updated_at = read_dates(layout, "date"), read_dates(layout, "updated_at")
    verified = read_verified(layout)
    sources, source_of = read_sources(layout)
    descriptions = read_descriptions(layout, items, stored)
    id_column = next(iter(layout.used.get("id", ())), None)
    aspect_column = choose_aspects(layout, ~ids.present & ~raters.present, items.of)
    layout.table.release()

    numbers = np.full(len(levels), -1, np.int32)
    reviews = Reviews(
        scale, items, sources, source_of, levels, ids, raters, at, updated_at, published, verified, numbers
    )
    settle_ids(reviews, account, options.repeats, id_column, aspect_column)
    settle_raters(reviews, account, options.repeats)
    ids.release_hashes()
    raters.release_hashes()
    anonymous = number_anonymous(reviews, account)

    counted = account.open & published
    histograms = np.zeros((len(items.ids), len(scale.values)), np.int64)
    np.add.at(histograms, (items.of[counted], levels[counted]), 1)
    rows = by_item(account.open, items.of)
    newest = max(int(dates.max(where=account.open, initial=UNDATED)) for dates in (at, updated_at))
    return Contents(
        scale,
        items.ids,
        items.of,
        rows,
        reviews.entries,
        histograms,
        descriptions,
        [sources[source] for source in np.unique(source_of[account.open]).tolist()] or sources,
        None if newest == UNDATED else newest,
        fingerprints(reviews, anonymous),
        published,
        known_by(reviews, account.open),
    )


def read_dates(layout: Layout, field: str) -> Instants:
    account = layout.table.account
    if column := layout.take(field):
        return read_instants(column, field, account, layout.options.dates)
    return np.broadcast_to(np.int64(UNDATED), len(account.open))


def _read_ids(layout: Layout) -> Texts:
    ids = Texts(len(layout.table.account.open))
    if column := layout.take("id"):
        ids.fill(column, cells.review_id, layout.table.account)
    return ids


def _read_raters(layout: Layout) -> Texts:
    """Each row's first rater among the columns, so that a guest without an account is known by e-mail."""
    raters = Texts(len(layout.table.account.open))
    for column in layout.filled("rater"):
        names = (re.search(r"(?:^|\0)[^\0\d@]+(?:\0|$)", chunk) for chunk in column.chunks)
        if column.key != "user" or "rater" in layout.options.columns or not any(names):
            guest = "" if column.key == "rater" else "0"
            raters.fill(layout.use("rater", column), cells.rater, layout.table.account, nobody=guest)
    return raters
