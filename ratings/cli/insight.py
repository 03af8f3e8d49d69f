"""Commands that answer a merchandiser's questions."""

import click

from ratings.cli.options import catalog_option, json_option, open_catalog
from ratings.cli.output import plain, print_fields, print_json, print_table
from ratings.domain.insight import PERIODS, WATCH_KINDS


@click.command(epilog="Example: ratings history sku-1 --by month")
@click.argument("item")
@catalog_option
@click.option("--by", type=click.Choice(PERIODS), default="day", show_default=True, help="The length of a period.")
@json_option
def history(item: str, catalog_name: str, by: str, as_json: bool) -> None:
    """Show how an item's ratings and scores changed over time."""
    found = open_catalog(catalog_name).history(item, by)
    if as_json:
        print_json(found)
    elif not found.points:
        click.echo(f"{plain(item)} has had no ratings.")
    else:
        print_table(
            (by, "ratings", "average", "lower_bound", "mean", "upper_bound", "score"),
            [(p.date, p.ratings, p.average, p.lower_bound, p.mean, p.upper_bound, p.score) for p in found.points],
        )


@click.command(epilog="Example: ratings explain sku-1 --threshold 4")
@click.argument("item")
@catalog_option
@click.option("--threshold", type=float, help="Give the chance of a true mean below this.  [default: mid-scale]")
@json_option
def explain(item: str, catalog_name: str, threshold: float | None, as_json: bool) -> None:
    """Say why an item scores and ranks as it does."""
    found = open_catalog(catalog_name).explain(item, threshold=threshold)
    if as_json:
        print_json(found)
        return
    places = [f"{s.rank:,} {'overall' if s.category is None else f'in {s.category}'}" for s in found.standings]
    print_fields(
        {
            "item": found.item.id,
            "title": found.item.title,
            "rank": places,
            "score": found.item.score,
            "lower_bound": found.lower_bound,
            "mean": found.mean,
            "upper_bound": found.upper_bound,
            f"chance below {found.threshold:g}": found.chance_below,
        }
    )
    _print_reasons(found.reasons)


@click.command(epilog="Example: ratings compare sku-1 sku-2")
@click.argument("a")
@click.argument("b")
@catalog_option
@json_option
def compare(a: str, b: str, catalog_name: str, as_json: bool) -> None:
    """Give the chance that one item is truly better than another."""
    found = open_catalog(catalog_name).compare(a, b)
    if as_json:
        print_json(found)
        return
    print_table(
        ("item", "title", "ratings", "average", "lower_bound", "upper_bound", "score", "chance better"),
        [
            (s.item.id, s.item.title, s.item.ratings, s.item.average, s.lower_bound, s.upper_bound, s.item.score, p)
            for s, p in ((found.a, found.probability), (found.b, 1 - found.probability))
        ],
    )
    _print_reasons(found.reasons)


@click.command(epilog="Example: ratings watchlist divisive --limit 10")
@click.argument("kind", type=click.Choice(WATCH_KINDS))
@catalog_option
@click.option("--limit", default=20, show_default=True, help="Items to list.")
@json_option
def watchlist(kind: str, catalog_name: str, limit: int, as_json: bool) -> None:
    """List the items that are bad, divisive or in need of ratings."""
    found = open_catalog(catalog_name).watchlist(kind, limit=limit)
    if as_json:
        print_json(found)
    elif not found.items:
        click.echo("No item has ratings yet.")
    else:
        below = f"chance below {found.threshold:g}"
        print_table(
            ("item", "title", "ratings", "average", "lower_bound", "upper_bound", below, "divisiveness"),
            [
                (i.id, i.title, i.ratings, i.average, i.lower_bound, i.upper_bound, i.chance_below, i.divisiveness)
                for i in found.items
            ],
        )
    if not found.complete and not as_json:
        click.echo("The catalog is large, so this list is drawn from the last `ratings rerank`'s pick.", err=True)


def _print_reasons(reasons: list[str]) -> None:
    click.echo()
    for reason in reasons:
        click.echo(click.wrap_text(plain(reason), 100))
