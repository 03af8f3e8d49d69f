"""Printing: tables for people, JSON for programs, and progress on a terminal."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

import click
from rich.cells import cell_len, set_cell_size

from ratings.domain.progress import Progress, quietly
from ratings.domain.results import as_json

WIDEST_PROSE = 44
PROSE = {"title", "note", "category", "categories"}
"""Columns that may be cut short. Ids never are, so that they can be copied."""


def print_json(result: object) -> None:
    click.echo(as_json(result))


def plain(value: object) -> str:
    """A value as text that is safe for a terminal: users' control characters are shown, not obeyed."""
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.3f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case list() | tuple():
            return ", ".join(map(plain, value)) or "-"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in str(value))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Numbers go to the right, and a column with nothing in it is left out."""
    columns = [
        _column(header, values)
        for header, values in zip(headers, zip(*rows, strict=True), strict=False)
        if any(value is not None and value != [] for value in values)
    ]
    for number, cells in enumerate(zip(*columns, strict=True)):
        click.secho("  ".join(cells).rstrip(), bold=number == 0)


def _column(header: str, values: Sequence[object]) -> list[str]:
    cells = [header, *map(plain, values)]
    if header in PROSE:
        cells = [c if cell_len(c) <= WIDEST_PROSE else set_cell_size(c, WIDEST_PROSE - 1) + "…" for c in cells]
    width = max(map(cell_len, cells))
    if any(type(value) in (int, float) for value in values):
        return [" " * (width - cell_len(cell)) + cell for cell in cells]
    return [set_cell_size(cell, width) for cell in cells]


def print_fields(fields: dict[str, object]) -> None:
    width = max(map(len, fields))
    for name, value in fields.items():
        click.echo(f"{click.style(name.ljust(width), bold=True)}  {plain(value)}")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on standard error if that is a terminal, and silence otherwise."""
    if not sys.stderr.isatty():
        yield quietly
        return
    from rich import console, progress

    with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
        stages: dict[str, progress.TaskID] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                for task in stages.values():
                    bar.update(task, visible=False)
                stages[stage] = bar.add_task(stage, total=total)
            bar.update(stages[stage], completed=done, total=total, visible=True)

        yield report
