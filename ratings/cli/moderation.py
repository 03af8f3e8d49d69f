"""Commands that find, retract, restore and erase ratings."""

from collections.abc import Callable, Iterable
from typing import Any

import click

from ratings.cli.options import catalog_option, json_option, open_catalog, open_store
from ratings.cli.output import print_json, print_table
from ratings.domain.plurals import counted
from ratings.domain.results import Rating, Retraction

LISTED = 10

_FILTER = [
    click.option("--item", help="Ratings of this item and its variants."),
    click.option("--id", help="The rating with this id."),
    click.option("--rater", help="This rater's ratings."),
    click.option("--source", help="Ratings from this source."),
    click.option("--value", "values", multiple=True, callback=lambda _, __, v: v or None, help="May be repeated."),
    click.option("--since", metavar="TIME", help="Dated at this time or later."),
    click.option("--until", metavar="TIME", help="Dated before this time."),
]


def _filter_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FILTER):
        command = option(command)
    return command


@click.command(epilog="Example: ratings ratings --item sku-1 --since 2024-05-01")
@catalog_option
@_filter_options
@click.option("--limit", default=50, show_default=True, help="Ratings on the page.")
@click.option("--cursor", help="Go on from an earlier page's next_cursor.")
@json_option
def ratings(catalog_name: str, as_json: bool, **query: Any) -> None:
    """List an item's or a rater's ratings, newest first."""
    page = open_catalog(catalog_name).ratings(**query)
    print_json(page) if as_json else _print_ratings(page) if page.items else click.echo("No ratings match.")


@click.command(epilog="Example: ratings retract --item sku-1 --value 1 --since 2024-05-01 --dry-run")
@catalog_option
@_filter_options
@click.option("--note", help="Why, for the log.")
@click.option("--dry-run", is_flag=True, help="Only show what would be retracted.")
@json_option
def retract(catalog_name: str, as_json: bool, **request: Any) -> None:
    """Stop counting the ratings that match, until they are restored."""
    made = open_catalog(catalog_name).retract(**request)
    if as_json:
        print_json(made)
        return
    _print_ratings(made.ratings[:LISTED])
    if made.id is None:
        click.echo(f"Would retract {_size(made)}.")
    else:
        click.echo(f"Retracted {_size(made)}. To undo: ratings restore {made.id} --catalog {catalog_name}")


@click.command(epilog="Example: ratings restore 3fa94c0b71de")
@click.argument("retraction")
@catalog_option
@json_option
def restore(retraction: str, catalog_name: str, as_json: bool) -> None:
    """Undo a retraction."""
    lifted = open_catalog(catalog_name).restore(retraction)
    print_json(lifted) if as_json else click.echo(f"Lifted the hold on {_size(lifted)}.")


@click.command(epilog="Example: ratings retractions --limit 5")
@catalog_option
@click.option("--limit", default=20, show_default=True, help="Retractions on the page.")
@click.option("--cursor", help="Go on from an earlier page's next_cursor.")
@json_option
def retractions(catalog_name: str, limit: int, cursor: str | None, as_json: bool) -> None:
    """List retractions, newest first."""
    page = open_catalog(catalog_name).retractions(limit=limit, cursor=cursor)
    if as_json:
        print_json(page)
    elif not page.items:
        click.echo("Nothing has been retracted.")
    else:
        rows = [(r.id, r.created_at, r.filter.item, r.count, r.by, r.restored_at, r.note) for r in page]
        print_table(("retraction", "made", "item", "ratings", "by", "restored", "note"), rows)


@click.command(epilog="Example: ratings erase customer-7")
@click.argument("rater")
@json_option
def erase(rater: str, as_json: bool) -> None:
    """Remove a rater's ratings from every catalog, for good."""
    erased = open_store().erase(rater)
    if as_json:
        print_json(erased)
    else:
        click.echo(f"Erased {counted(erased.ratings, 'rating')} of {counted(erased.items, 'item')}.")


def _size(retraction: Retraction) -> str:
    return f"{counted(retraction.count, 'rating')} of {counted(retraction.items, 'item')}"


def _print_ratings(listed: Iterable[Rating]) -> None:
    print_table(
        ("item", "id", "source", "value", "date", "verified", "state"),
        [
            (r.item, r.id, r.source, None if r.value is None else f"{r.value:g}", r.at, r.verified, r.state)
            for r in listed
        ],
    )
