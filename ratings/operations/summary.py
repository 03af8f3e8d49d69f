"""A catalog at a glance."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.model import Model
from ratings.domain.summary import Category, Prior, Summary, Volume
from ratings.operations.alerts import count_open
from ratings.operations.figures import Days, Figures, count_figures, stored_figures
from ratings.operations.place import CatalogState, Place, reads_snapshot
from ratings.operations.runs import as_it_stands, latest_run

OVERDUE_AFTER = timedelta(hours=36)
SHOWN_DAYS = 90


def summarize(place: Place, categories: int) -> Summary:
    summary = _summary(place, categories)
    return replace(summary, last_run=summary.last_run and as_it_stands(place, summary.last_run))


@reads_snapshot
def _summary(tx: Transaction, catalog: CatalogState, categories: int) -> Summary:
    now, model = times.now(), catalog.model
    figures = stored_figures(tx, catalog)
    if figures is None or not figures.costly:
        figures = count_figures(tx, catalog, now)
    finished = latest_run(tx, catalog, finished=True, nightly=True)
    current_since = finished.started_at if finished else times.to_datetime(model.as_of)
    return Summary(
        catalog=catalog.name,
        as_of=times.to_datetime(figures.as_of),
        items=figures.items,
        rated_items=figures.rated_items,
        inactive_items=figures.inactive_items,
        variants=figures.variants,
        ratings=figures.ratings,
        average=figures.average,
        daily=_daily(figures),
        monthly=_monthly(figures.days),
        category_count=len(figures.categories),
        categories=_largest_categories(figures, model, categories),
        prior=Prior(_mean(model.prior, model), sum(model.prior), _in_words(model)),
        open_alerts=count_open(tx, catalog),
        last_run=latest_run(tx, catalog, finished=False, nightly=True),
        overdue=times.to_datetime(now) - current_since > OVERDUE_AFTER,
    )


def _daily(figures: Figures) -> list[Volume]:
    today, by_midnight = figures.as_of - figures.as_of % times.DAY, dict(figures.days)
    midnights = (today - ago * times.DAY for ago in reversed(range(SHOWN_DAYS)))
    return [Volume(times.to_datetime(midnight).date(), by_midnight.get(midnight, 0)) for midnight in midnights]


def _monthly(days: Days) -> list[Volume]:
    months = Counter[int]()
    for midnight, number in days:
        day = times.to_datetime(midnight)
        months[day.year * 12 + day.month - 1] += number
    span = range(min(months), max(months) + 1) if months else ()
    return [Volume(date(month // 12, month % 12 + 1, 1), months[month]) for month in span]


def _largest_categories(figures: Figures, model: Model, limit: int) -> list[Category]:
    sizes = figures.categories
    return [
        Category(name, *sizes[name], _mean(model.category_priors.get(name, model.prior), model))
        for name in heapq.nsmallest(limit, sizes, key=lambda name: (-sizes[name][0], name))
    ]


def _mean(prior: Sequence[float], model: Model) -> float:
    return sum(count * value for count, value in zip(prior, model.scale.values, strict=True)) / sum(prior)


def _in_words(model: Model) -> str:
    mean, weight = _mean(model.prior, model), f"{sum(model.prior):,.1f}".removesuffix(".0")
    start = f"{weight} votes, {mean:.0%} of them up"
    if model.scale.name != "votes":
        start = f"{weight} ratings averaging {mean:.2f}"
    sentences = [f"An item starts as if it had {start}, and its own ratings soon outweigh those."]
    if model.settings.prior != "learned":
        sentences.append("This starting point is fixed in the settings.")
    elif model.fitted_on:
        sentences.append(f"This starting point was learned from {model.fitted_on:,} ratings.")
    else:
        sentences.append("Nothing has been learned yet: the first run with ratings will fit it to this catalog.")
    if model.category_priors:
        sentences.append("A category departs from it as far as its own ratings justify.")
    if model.tilt:
        sentences.append(f"Items with many ratings start {'higher' if model.tilt['slope'] > 0 else 'lower'}.")
    return " ".join(sentences)
