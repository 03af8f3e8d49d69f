"""The commands that back up a database and bring it back."""

import sys
from typing import TYPE_CHECKING

import click

from ratings.cli.options import json_option, open_store
from ratings.cli.output import plain, print_json, progress_bar
from ratings.domain.plurals import counted

if TYPE_CHECKING:
    from ratings.files.backups import Backup


@click.command(epilog="Example: ratings backup /var/backups/ratings/")
@click.argument("file", default=".")
@json_option
def backup(file: str, as_json: bool) -> None:
    """Copy the whole database to a file, while writes go on.

    If FILE is a folder, by default the current one, the backup is named after its time; - is standard output.
    Keep it as safe as the database: it holds the secret that raters are hashed with.
    """
    if file == "-" and (as_json or sys.stdout.isatty()):
        raise click.UsageError("a backup is binary; send it to a pipe without --json, or name a file")
    with progress_bar() as progress:
        made = open_store().backup(sys.stdout.buffer if file == "-" else file, progress=progress)
    if as_json:
        print_json(made)
    elif made.file:
        click.echo(f"Backed up {_contents(made)} to {plain(made.file)}.")


@click.command(epilog="Example: RATINGS_DATABASE_URL=postgresql://localhost/shop ratings load ratings.jsonl.gz")
@click.argument("file")
@json_option
def load(file: str, as_json: bool) -> None:
    """Load a backup into a new database of any kind.

    The database must not have the tables of ratings yet. FILE may be -, for standard input.
    """
    with progress_bar() as progress:
        loaded = open_store().load(sys.stdin.buffer if file == "-" else file, progress=progress)
    if as_json:
        print_json(loaded)
    else:
        click.echo(f"Loaded {_contents(loaded)}, as of {plain(loaded.taken_at)} UTC.")


def _contents(backup: "Backup") -> str:
    catalogs, items = counted(backup.catalogs, "catalog"), counted(backup.items, "item")
    return f"{catalogs}, {items} and {counted(backup.versions, 'version')} of ratings"
