"""Ways to drive a catalog that the public methods do not offer, and to compare what it shows."""

from sqlalchemy import text

from ratings.domain import times
from ratings.domain.entries import CountsEntry, ItemEntry, RatingEntry
from ratings.operations import imports
from ratings.operations.place import current
from ratings.operations.writing import prepare


def _with_instants(row):
    dated = {name: times.instant(row[name], name) for name in ("at", "updated_at") if row.get(name) is not None}
    return row | dated


def _described(items):
    return [ItemEntry(item["id"], {name: item[name] for name in item.keys() - {"id"}}) for item in items]


def import_ratings(catalog, rows, items=()):
    """Write ratings as a file's rows, and give their outcomes."""
    batch = prepare(current(catalog._place), [RatingEntry(**_with_instants(r)) for r in rows])
    return imports.write_ratings(catalog._place, batch, _described(items))


def import_counts(catalog, rows, items=()):
    return imports.write_counts(catalog._place, [CountsEntry(**_with_instants(r)) for r in rows], _described(items))


def model_of(catalog):
    return current(catalog._place).model


def rate_all(catalog, item, values, **fields):
    """One rating for each value, with the ids item-0, item-1 and so on."""
    return catalog.rate_many([{"item": item, "value": v, "id": f"{item}-{n}", **fields} for n, v in enumerate(values)])


def scores(item):
    return item.mean, item.lower_bound, item.utility


def standing(item):
    """The counts that are not zero."""
    return {label: count for label, count in item.counts.items() if count}


def pages(listing, **options):
    """Every member of a listing, read page by page."""
    members, cursor = [], None
    while True:
        page = listing(cursor=cursor, **options)
        members += page.items
        if (cursor := page.next_cursor) is None:
            return members


def ids(items):
    return [item.id for item in items]


def view(engine, catalog="default"):
    """The rows of `ratings_scores` by item."""
    with engine.connect() as connection:
        rows = connection.execute(text("SELECT * FROM ratings_scores WHERE catalog = :name"), {"name": catalog})
        return {row.item: row for row in rows}
