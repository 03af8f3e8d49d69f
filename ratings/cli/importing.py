"""The command that imports a file."""

import gc
import sys
from typing import Any

import click

from ratings.cli.options import catalog_option, json_option, open_catalog
from ratings.cli.output import plain, print_fields, print_json, progress_bar
from ratings.domain.plurals import counted
from ratings.files.report import ImportReport

_KINDS = {
    "ratings": "ratings",
    "counts": "counts",
    "averages": "averages, from which histograms are estimated",
    "items": "a list of products",
}


@click.command("import", epilog='Example: ratings import reviews.csv --column item="Clothing ID" --dry-run')
@click.argument("file")
@catalog_option
@click.option(
    "--scale", metavar="SCALE", help="Of a new catalog: a name, or values such as 1,2,3.  [default: inferred]"
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="FIELD=COLUMN",
    help="A field's column, by name or by position from 1. With nothing after =, the field is not read.",
)
@click.option("--item", metavar="ID", help="The item, for a file about one.")
@click.option("--source", metavar="NAME", help="Where the ratings were made.  [default: default]")
@click.option("--replace", is_flag=True, help="Drop what the file lacks from its source (with --item, that item's).")
@click.option("--as-of", metavar="TIME", help="When the file was exported. --replace keeps later live writes.")
@click.option("--repeats", type=click.Choice(["keep", "latest"]), help="For one rater's several rows on an item.")
@click.option("--dates", type=click.Choice(["day-first", "month-first", "year-first"]), help="How to read 01/02/03.")
@click.option("--zero", type=click.Choice(["unrated", "rating"]), help="What a rating of 0 means.")
@click.option("--published", metavar="WORDS", help="The statuses that count, separated by commas. One may be blank.")
@click.option("--aspects", metavar="WORDS", help="Those that count, where a review has a row for each aspect.")
@click.option("--as-counts", is_flag=True, help="Totals that add up to 100 are counts, not percentages.")
@click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1251.  [default: detected]")
@click.option("--separator", metavar="TEXT", help="Between cells, such as ';' or tab.  [default: detected]")
@click.option("--category-separator", metavar="TEXT", help="Between the categories in one cell.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--skip-bad", is_flag=True, help="Import the good rows, and list the bad ones.")
@click.option("--dry-run", is_flag=True, help="Show the columns, scale and totals, and write nothing.")
@json_option
def import_(file: str, catalog_name: str, as_json: bool, **given: Any) -> None:
    """Import ratings, counts or products from a file.

    FILE is CSV, TSV, JSON, JSON Lines or XLSX, plain or gzipped; - is standard input. It is checked whole before
    anything is written, and importing it again is safe.
    """
    gc.set_threshold(1_000_000)  # above what a batch holds, since each collection walks through all its lists
    with progress_bar() as progress:
        source = sys.stdin.buffer if file == "-" else file
        report = open_catalog(catalog_name).import_file(source, progress=progress, **given)
    if as_json:
        print_json(report)
    else:
        _print_report(report)


def _print_report(report: ImportReport) -> None:
    state = "" if not report.created else " (to be created)" if report.dry_run else " (created)"
    scale = report.scale if isinstance(report.scale, str) else ", ".join(f"{value:g}" for value in report.scale)
    totals = counted(report.items, "item")
    fields: dict[str, object] = {
        "file": f"{report.format}; {_KINDS[report.kind]}",
        "columns": [f"{field} = {' + '.join(names)}" for field, names in report.columns.items()],
        "catalog": report.catalog + state,
        "scale": scale,
    }
    if report.kind == "items":
        fields["totals"] = totals
    else:
        fields["source"] = report.sources
        fields["totals"] = f"{counted(report.ratings, 'rating')} of {totals}"
        fields["counts"] = "  ".join(f"{label}: {number:,}" for label, number in report.counts.items())
    print_fields(fields)
    click.echo(f"\n{_summary(report)}")
    for reason, number in report.skipped.items():
        click.echo(f"  {number:,} skipped: {reason}")
    for reject in report.rejects:
        click.echo(f"    line {reject.line}: {plain(reject.cause)}")
    if report.dropped:
        what = counted(report.dropped, "rating" if report.kind == "ratings" else "item")
        verb = "Would drop" if report.dry_run else "Dropped"
        click.echo(f"{verb} {'' if report.kind == 'ratings' else 'the counts of '}{what} that the file lacks.")
    if report.fitted:
        click.echo("Fitted the prior.")
    if report.dry_run:
        click.echo("This was a dry run; nothing was written.")


def _summary(report: ImportReport) -> str:
    skipped = sum(report.skipped.values())
    written = (
        f"{report.rows - skipped:,} to import"
        if report.dry_run
        else f"{report.added:,} added, {report.changed:,} changed, {report.unchanged:,} unchanged"
    )
    return f"{counted(report.rows, 'row')}: {written}, {skipped:,} skipped"
