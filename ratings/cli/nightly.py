"""Commands for the nightly run and what it records."""

import math
from typing import Any

import click
from click.core import ParameterSource

from ratings.cli.options import catalog_option, json_option, open_catalog, open_store
from ratings.cli.output import plain, print_fields, print_json, print_table, progress_bar
from ratings.domain.plurals import counted
from ratings.domain.runs import Alert, Movers, Run, Sample
from ratings.domain.summary import Summary
from ratings.errors import AlreadyRunning, RatingsError

FAILED = 1
BUSY = 75  # EX_TEMPFAIL of sysexits.h
BARS = " ▁▂▃▄▅▆▇█"


@click.command(epilog="Example: ratings rerank --all")
@catalog_option
@click.option("--all", "everything", is_flag=True, help="Every catalog, going on after one that fails.")
@json_option
@click.pass_context
def rerank(context: click.Context, catalog_name: str, everything: bool, as_json: bool) -> None:
    """Refit the priors, rescore, and look for alerts.

    Exits with 0 when done, 1 on a failure, and 75 if another run was under way.
    """
    if everything and context.get_parameter_source("catalog_name") is not ParameterSource.DEFAULT:
        raise click.UsageError("give either --all or --catalog")
    store, done, codes = open_store(), list[Run](), set[int]()
    for name in [info.name for info in store.catalogs()] if everything else [catalog_name]:
        try:
            with progress_bar() as progress:
                done.append(store.catalog(name).rerank(progress=progress))
        except RatingsError as error:
            click.echo(f"Error: {f'{name}: ' if everything else ''}{error}", err=True)
            codes.add(BUSY if isinstance(error, AlreadyRunning) else FAILED)
        else:
            if not as_json:
                click.echo(_in_a_line(done[-1]))
    if as_json and (everything or done):
        print_json({"items": done} if everything else done[0])
    context.exit(min(codes, default=0))


@click.command(epilog="Example: ratings runs --limit 5")
@catalog_option
@click.option("--limit", default=20, show_default=True, help="Runs on the page.")
@click.option("--cursor", help="Go on from an earlier page's next_cursor.")
@json_option
def runs(catalog_name: str, limit: int, cursor: str | None, as_json: bool) -> None:
    """List runs, newest first."""
    page = open_catalog(catalog_name).runs(limit=limit, cursor=cursor)
    if as_json:
        print_json(page)
    elif not page.items:
        click.echo("No runs yet; start one with `ratings rerank`.")
    else:
        print_table(
            ("run", "kind", "state", "started", "seconds", "model", "rescored", "alerts", "error"),
            [
                (r.number, r.kind, r.state, r.started_at, r.seconds, r.model, r.rescored, r.alerts, r.error)
                for r in page
            ],
        )


@click.command(epilog="Example: ratings movers --category Kitchen")
@catalog_option
@click.option("--category", help="This category's standings.")
@click.option("--since", type=int, metavar="RUN", help="The earlier run.  [default: the one before --until]")
@click.option("--until", type=int, metavar="RUN", help="The later run.  [default: the last]")
@click.option("--limit", default=20, show_default=True, help="Items of each kind.")
@json_option
def movers(catalog_name: str, as_json: bool, **query: Any) -> None:
    """Show who rose, fell, entered and left between two runs."""
    found = open_catalog(catalog_name).movers(**query)
    print_json(found) if as_json else _print_movers(found)


@click.command(epilog="Example: ratings alerts --dismiss 12-407")
@catalog_option
@click.option("--dismiss", metavar="ALERT", help="Dismiss this alert instead of listing.")
@click.option("--item", help="Only the alert about this item.")
@click.option("--dismissed", is_flag=True, help="List dismissed alerts too.")
@click.option("--limit", default=50, show_default=True, help="Alerts on the page.")
@click.option("--cursor", help="Go on from an earlier page's next_cursor.")
@json_option
def alerts(catalog_name: str, dismiss: str | None, as_json: bool, **query: Any) -> None:
    """List items whose recent ratings differ from their past."""
    shop = open_catalog(catalog_name)
    if dismiss is not None:
        alert = shop.dismiss_alert(dismiss)
        print_json(alert) if as_json else click.echo(f"Dismissed the alert about {plain(alert.item)}.")
        return
    page = shop.alerts(**query)
    if as_json:
        print_json(page)
    elif not page.items:
        click.echo("No alerts. Each `ratings rerank` looks for new ones.")
    else:
        headers = ("alert", "item", "title", "direction", "since", "recent", "earlier", "Bayes factor", "state")
        print_table(headers, map(_alert_row, page))


@click.command(epilog="Example: ratings summary --catalog products")
@catalog_option
@click.option("--categories", type=int, help="How many of the largest to list.  [default: 10, in JSON 100]")
@json_option
def summary(catalog_name: str, categories: int | None, as_json: bool) -> None:
    """Show a catalog's totals, prior and last run."""
    usual = 100 if as_json else 10
    found = open_catalog(catalog_name).summary(categories=usual if categories is None else categories)
    print_json(found) if as_json else _print_summary(found)


def _in_a_line(run: Run) -> str:
    return (
        f"{run.catalog}: run {run.number} {'adopted' if run.adopted else 'kept'} model {run.model},"
        f" rescored {run.rescored:,} of {counted(run.items, 'item')}"
        f" and found {counted(run.alerts, 'alert')} in {run.seconds:.1f} s."
    )


def _print_movers(found: Movers) -> None:
    if found.since is None or found.until is None:
        click.echo("Movers need two finished runs; start one with `ratings rerank`.")
        return
    runs = " to ".join(f"run {run.number} ({plain(run.started_at)})" for run in (found.since, found.until))
    kinds = {"rose": found.rose, "fell": found.fell, "entered": found.entered, "left": found.left}
    rows = [(kind, m.id, m.title, m.previous_rank, m.rank, m.score) for kind, some in kinds.items() for m in some]
    click.echo(f"The top {found.depth} from {runs}{':' if rows else ' did not change.'}")
    print_table(("move", "item", "title", "was", "now", "score"), rows)


def _alert_row(alert: Alert) -> tuple[object, ...]:
    factor = f"10^{alert.log_bayes_factor / math.log(10):.0f}"
    samples = map(_sample, (alert.recent, alert.earlier))
    return (alert.id, alert.item, alert.title, alert.direction, alert.since, *samples, factor, alert.state)


def _sample(sample: Sample) -> str:
    return f"{sample.ratings:,} at {sample.average:.2f}"


def _print_summary(found: Summary) -> None:
    run, days = found.last_run, [day.ratings for day in found.daily[-30:]]
    last_run = f"{plain(run.started_at)}, {run.state}" if run else "none yet"
    bars = "".join(BARS[math.ceil(8 * number / max(*days, 1))] for number in days)
    print_fields(
        {
            "catalog": found.catalog,
            "as of": found.as_of,
            "items": f"{found.items:,} ({found.rated_items:,} rated, {found.inactive_items:,} inactive)",
            "variants": found.variants,
            "ratings": found.ratings,
            "average": found.average,
            "last 30 days": f"{sum(days):,}  {bars}".rstrip(),
            "categories": found.category_count,
            "open alerts": found.open_alerts,
            "last run": last_run + ("; overdue, so check that `ratings rerank` is scheduled" if found.overdue else ""),
        }
    )
    click.echo(f"\n{click.wrap_text(found.prior.words)}")
    if found.categories:
        click.echo()
        rows = [(c.name, c.items, c.ratings, c.prior_mean) for c in found.categories]
        print_table(("category", "items", "ratings", "prior mean"), rows)
