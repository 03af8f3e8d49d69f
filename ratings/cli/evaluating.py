"""The command that tests the ranking on a shop's own ratings."""

import click

from ratings.cli.options import catalog_option, json_option, open_catalog
from ratings.cli.output import plain, print_json, print_table, progress_bar
from ratings.domain.evaluation import Estimate, EvaluationReport, Performance, Trial
from ratings.domain.plurals import counted


@click.command(epilog="Example: ratings evaluate --catalog products")
@catalog_option
@click.option("--seed", default=0, show_default=True, help="Fixes the random halves and the bootstrap.")
@json_option
def evaluate(catalog_name: str, seed: int, as_json: bool) -> None:
    """Test the scores on held-out ratings, and recommend settings."""
    with progress_bar() as progress:
        report = open_catalog(catalog_name).evaluate(seed=seed, progress=progress)
    if as_json:
        print_json(report)
        return
    if report.methods:
        _print_methods(report)
    click.echo(report.verdict)
    if len(report.advice.trials) > 1:
        _print_trials(report.advice.trials)
    if report.methods:
        click.echo(f"\n{report.advice.text}")


def _print_methods(report: EvaluationReport) -> None:
    later = f"those from {plain(report.cutoff)} UTC on"
    held_out = {"time": later, "random": "a random half", "mixed": f"{later}, and half of the undated"}[report.split]
    click.echo(
        f"Fitted on {counted(report.fitted_on, 'rating')} and held out {report.held_out:,} ({held_out})."
        f" Tested on the {counted(report.items, 'item')} with both. In brackets are 95% intervals.\n"
    )
    print_table(("method", "squared error", "rank correlation", "top tenth's rating"), map(_method_row, report.methods))
    click.echo()


def _method_row(method: Performance) -> tuple[object, ...]:
    error = _shown(method.squared_error, "#.4g")  # errors on votes are too small for a fixed number of places
    name = f"our {method.label}" if method.ours else method.label
    return name, error, _shown(method.rank_correlation), _shown(method.top_tenth)


def _print_trials(trials: list[Trial]) -> None:
    click.echo("\nSettings tried without the held-out ratings, the current ones first:\n")
    print_table(("half-life", "popularity", "squared error", "gain"), map(_trial_row, trials))


def _trial_row(trial: Trial) -> tuple[object, ...]:
    days = trial.settings.half_life_days
    half_life = f"{days:g} days" if days else "none"
    gain = _shown(trial.gain, "+.2g") if trial.gain.low or trial.gain.high else "none"
    return half_life, trial.settings.popularity, f"{trial.squared_error:#.4g}", gain


def _shown(estimate: Estimate | None, style: str = ".3f") -> str | None:
    if estimate is None:
        return None
    return f"{estimate.value:{style}} ({estimate.low:{style}} to {estimate.high:{style}})"
