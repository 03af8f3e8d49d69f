"""The `ratings` command. Each command's module is imported only when it is needed, to keep start-up short."""

import gc
from importlib import import_module
from typing import Any

import click

from ratings.errors import RatingsError

COMMANDS = {
    "Start": {
        "demo": "demo:demo",
        "serve": "serving:serve",
        "migrate": "database:migrate",
        "key": "keys:key",
        "catalog": "catalogs:catalog",
    },
    "Write": {
        "import": "importing:import_",
        "rate": "writing:rate",
        "retract": "moderation:retract",
        "restore": "moderation:restore",
        "erase": "moderation:erase",
    },
    "Read": {
        "top": "reading:top",
        "show": "reading:show",
        "rank": "reading:rank",
        "history": "insight:history",
        "explain": "insight:explain",
        "compare": "insight:compare",
        "watchlist": "insight:watchlist",
        "summary": "nightly:summary",
        "movers": "nightly:movers",
        "alerts": "nightly:alerts",
        "runs": "nightly:runs",
        "ratings": "moderation:ratings",
        "retractions": "moderation:retractions",
    },
    "Jobs": {
        "rerank": "nightly:rerank",
        "export": "exporting:export",
        "evaluate": "evaluating:evaluate",
        "verify": "database:verify",
        "backup": "backups:backup",
        "load": "backups:load",
    },
}
_TARGETS = {name: target for section in COMMANDS.values() for name, target in section.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_TARGETS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _TARGETS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name, _load(name).get_short_help_str(66)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RatingsError as error:
            raise click.ClickException(str(error)) from None


def _load(name: str) -> click.Command:
    module, _, attribute = _TARGETS[name].partition(":")
    command: click.Command = getattr(import_module(f"{__name__}.{module}"), attribute)
    return command


@click.group("ratings", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="ratings")
def main() -> None:
    """Rank a shop's items by what their ratings really say.

    The database is RATINGS_DATABASE_URL, by default sqlite:///ratings.db.
    """
    gc.set_threshold(200_000)  # jobs make millions of short-lived rows and few cycles
