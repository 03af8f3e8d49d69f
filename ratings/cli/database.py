"""Commands that look after the database."""

import click

from ratings.cli.options import catalog_option, json_option, open_catalog, open_store
from ratings.cli.output import print_json, print_table, progress_bar
from ratings.domain.plurals import counted


@click.command(epilog="Example: ratings migrate")
def migrate() -> None:
    """Bring the database's tables up to this version."""
    open_store().migrate()
    click.echo("The database is up to date.")


@click.command(epilog="Example: ratings verify --repair")
@catalog_option
@click.option("--repair", is_flag=True, help="Rewrite what differs. Safe while ratings arrive.")
@json_option
def verify(catalog_name: str, repair: bool, as_json: bool) -> None:
    """Check all counts and scores against history."""
    with progress_bar() as progress:
        found = open_catalog(catalog_name).verify(repair=repair, progress=progress)
    if as_json:
        print_json(found)
    else:
        print_table(("item", "differs in"), [(m.item, m.fields) for m in found.mismatches])
        click.echo(f"Checked {counted(found.items, 'item')}: {found.wrong:,} wrong, {found.repaired:,} repaired.")
    if found.wrong > found.repaired:
        raise click.ClickException("some items differ from their history; run `ratings verify --repair`")
