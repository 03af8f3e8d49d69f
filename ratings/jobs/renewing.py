"""Whether a fresh fit is worth a rescore, and of how much of the catalog."""

from dataclasses import replace

import numpy as np

from ratings.bayes.likelihood import next_rating
from ratings.bayes.shapes import floored
from ratings.domain.model import Model
from ratings.jobs.fitting import fitted
from ratings.operations.histograms import Census, take_census
from ratings.operations.place import Place, current
from ratings.operations.rescoring import count_models

NOTICEABLE = 0.001
"""The share of the scale's range by which a score must move."""

STRENGTH_BY_CHANCE = 0.02
"""The standard error of a strength fitted to 100,000 items. A quarter of it would rescore them all."""

SMALL_CATALOG = 5_000
MOST_MODELS = 8
COMPARED_ROWS = 2_000


def renewed(place: Place, census: Census, now: int) -> Model | None:
    """The model that should follow the current one, or None if that is still good."""
    old = current(place).model
    decays = old.settings.half_life_days is not None
    if old.settings.prior != "learned":
        return replace(Model.unfitted(old.number + 1, old.scale, old.settings), as_of=now) if decays else None
    new = replace(fitted(old.number + 1, old.scale, old.settings, census), as_of=now)
    if decays:
        return new
    evidence = census if old.weighting.plain else take_census(place, weighted=True)
    is_large = census.repeats.sum() > SMALL_CATALOG
    steadied = _at_old_strength(old, new) if is_large else new
    moved = moved_categories(old, steadied, evidence)
    if not moved:
        return None
    return (is_large and count_models(place) < MOST_MODELS and _patched(old, steadied, moved, evidence)) or new


def _at_old_strength(old: Model, new: Model) -> Model:
    """The fit with the old model's strength, unless that is further off than chance would put it."""
    factor = sum(old.prior) / sum(new.prior)
    if abs(factor - 1) > STRENGTH_BY_CHANCE:
        return new
    prior, *others = floored(factor * np.array([new.prior, *new.category_priors.values()])).tolist()
    return replace(new, prior=prior, category_priors=dict(zip(new.category_priors, others, strict=True)))


def _patched(old: Model, new: Model, moved: set[str | None], evidence: Census) -> Model | None:
    """The old priors with only those of the moved categories renewed, if that spares most of a long rescore.

    Among thousands of small categories a few move every night, by chance alone.
    """
    affected = evidence.repeats[[name in moved for name in evidence.categories]].sum()
    if affected > evidence.repeats.sum() / 2 or None in moved:
        return None
    priors = {name: new.category_priors.get(name, new.prior) for name in moved if name is not None}
    patched = replace(new, prior=old.prior, tilt=old.tilt, category_priors={**old.category_priors, **priors})
    return None if old.tilt != new.tilt and moved_categories(patched, new, evidence) else patched


def moved_categories(old: Model, new: Model, evidence: Census) -> set[str | None]:
    """The first categories in which some score differs noticeably between the models."""
    counts, categories, ratings = evidence.counts, evidence.categories, evidence.ratings
    if old.settings.unrated == "prior":
        names = [None, *{**old.category_priors, **new.category_priors}]
        counts, ratings = np.pad(counts, ((0, len(names)), (0, 0))), np.pad(ratings, (0, len(names)))
        categories = categories + names
    before, after = (model.scoring.posteriors(counts, categories, ratings) for model in (old, new))
    rows = _most_moved(abs(next_rating(after) - next_rating(before)).sum(axis=1), categories, old.levels)
    ranges = [old.scale.range, old.scale.range, np.ptp(old.settings.utilities_on(old.scale))]
    moves = abs(new.scoring.scorer(after[rows]) - old.scoring.scorer(before[rows])) / ranges
    return {categories[row] for row in rows[moves.max(axis=1) >= NOTICEABLE].tolist()}


def _most_moved(distances: np.ndarray, categories: list[str | None], levels: int) -> np.ndarray:
    """The rows worth scoring: all of a small catalog's, and else each category's whose posteriors moved furthest."""
    if len(distances) <= COMPARED_ROWS:
        return np.arange(len(distances))
    numbers = {name: number for number, name in enumerate(set(categories))}
    groups = np.fromiter(map(numbers.__getitem__, categories), np.int64)
    order = np.lexsort((-distances, groups))
    places = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    return order[places < max(COMPARED_ROWS // len(numbers), 2 * levels)]
