"""Why an item scores as it does, and how two items compare."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sqlalchemy import Double, Select, bindparam, func, select

from ratings.bayes.arrays import Floats
from ratings.bayes.comparison import chance_better
from ratings.bayes.likelihood import next_rating
from ratings.bayes.posterior import bounds, chance_below, density
from ratings.db.schema import rankings
from ratings.db.transaction import Transaction
from ratings.domain import reasons
from ratings.domain.insight import Comparison, Curve, Effect, Explanation, Interval, Standing
from ratings.domain.model import Model
from ratings.domain.scale import Scale
from ratings.domain.settings import METHODS, Method
from ratings.errors import Invalid
from ratings.operations.events import read_events
from ratings.operations.lists import WHOLE_CATALOG
from ratings.operations.lookup import families_of, item_rows
from ratings.operations.place import CatalogState, reads_snapshot
from ratings.operations.presenting import detailed_item
from ratings.operations.recounting import members_of
from ratings.operations.states import ItemState


def threshold_on(scale: Scale, threshold: float | None) -> float:
    """The line between bad and good: the middle of the scale unless given."""
    lowest, highest = scale.values[0], scale.values[-1]
    if threshold is None:
        return (lowest + highest) / 2
    if isinstance(threshold, bool) or not isinstance(threshold, int | float) or not lowest <= threshold <= highest:
        raise Invalid(f"threshold must be a number from {lowest:g} to {highest:g}", "threshold")
    return float(threshold)


def beliefs_of(families: Sequence[ItemState | None], model: Model) -> tuple[Floats, Floats]:
    """The priors and the evidence, each under the item's own model: mid-rescore that may not be the catalog's.

    None stands for an unknown item.
    """
    priors, evidence = np.empty((len(families), model.levels)), np.zeros((len(families), model.levels))
    priors[:] = model.scoring.priors([None], [0])
    known = {row: family for row, family in enumerate(families) if family}
    for own in {family.model.pk: family.model for family in known.values()}.values():
        under = {row: family for row, family in known.items() if family.model.pk == own.pk}
        categories, popularity = zip(*((f.description.category, f.popularity) for f in under.values()), strict=True)
        priors[list(under)] = own.scoring.priors(categories, popularity)
        evidence[list(under)] = [family.evidence for family in under.values()]
    return priors, evidence


@reads_snapshot
def intervals(tx: Transaction, catalog: CatalogState, ids: Sequence[str]) -> dict[str, Interval]:
    families, model = families_of(tx, catalog, ids), catalog.model
    alpha = np.add(*beliefs_of([families.get(item) for item in ids], model))
    ends = bounds(alpha, model.scale.values, model.settings.credibility).tolist() if ids else []
    means = (next_rating(alpha) @ model.scale.values).tolist()
    return {item: Interval(low, mean, high) for item, mean, (low, high) in zip(ids, means, ends, strict=True)}


@reads_snapshot
def explain(tx: Transaction, catalog: CatalogState, item: str, threshold: float | None) -> Explanation:
    return _explain(tx, catalog, item, threshold_on(catalog.model.scale, threshold), ranked=True)


@reads_snapshot
def compare(tx: Transaction, catalog: CatalogState, a: str, b: str) -> Comparison:
    scale = catalog.model.scale
    first, second = (_explain(tx, catalog, item, threshold_on(scale, None), ranked=False) for item in (a, b))
    one, other = (np.add([*found.prior.values()], [*found.evidence.values()]) for found in (first, second))
    probability = chance_better(one, other, scale.values)
    return Comparison(first, second, probability, reasons.compared(first, second, probability, scale))


def _explain(tx: Transaction, catalog: CatalogState, item: str, threshold: float, *, ranked: bool) -> Explanation:
    family = families_of(tx, catalog, [item]).get(item)
    model = family.model if family else catalog.model
    values, settings = model.scale.values, model.settings
    (prior,), (evidence,) = beliefs_of([family], model)
    alpha = prior + evidence
    lower, upper = bounds(alpha[None], values, settings.credibility)[0].tolist()

    def by_label(numbers: Floats) -> dict[str, float]:
        return dict(zip(model.scale.labels, numbers.tolist(), strict=True))

    found = Explanation(
        item=detailed_item(item_rows(tx, catalog, [item])[0], model),
        known=family is not None,
        method=settings.method,
        credibility=settings.credibility,
        mean=float(next_rating(alpha) @ values),
        lower_bound=lower,
        upper_bound=upper,
        prior=by_label(prior),
        prior_mean=float(next_rating(prior) @ values),
        prior_share=float(prior.sum() / alpha.sum()),
        evidence=by_label(evidence),
        next_rating=by_label(next_rating(alpha)),
        threshold=threshold,
        chance_below=float(np.clip(chance_below(alpha[None], values, threshold)[0], 0, 1)),
        density=Curve(*(axis.tolist() for axis in density(alpha, values))),
        prior_density=Curve(*(axis.tolist() for axis in density(prior, values))),
        standings=_standings(tx, family, settings.method) if family and ranked else [],
        effects=list(_effects(tx, family)) if family and family.derived.mean is not None else [],
        reasons=[],
    )
    return replace(found, reasons=reasons.explained(found, model))


@cache
def _ahead(method: Method) -> Select[Any]:
    """Two runs of the list's index. With OR in one condition, a database would read all of the list."""
    in_list = select(func.count()).where(
        rankings.c.catalog_pk == bindparam("catalog"),
        rankings.c.category == bindparam("category"),
        rankings.c.floor == 0,
    )
    column, score = rankings.c[method], bindparam("score", type_=Double)
    tied = in_list.where(column == score, rankings.c.item < bindparam("item"))
    return select(in_list.where(column > score).scalar_subquery() + tied.scalar_subquery())


def _standings(tx: Transaction, family: ItemState, method: Method) -> list[Standing]:
    if not family.description.active:
        return []
    own = {"catalog": family.catalog_pk, "score": family.derived.sort_key, "item": family.id}
    return [
        Standing(name or None, 1 + tx.values(_ahead(method), category=name, **own)[0])
        for name in (WHOLE_CATALOG, *family.categories)
    ]


def _effects(tx: Transaction, family: ItemState) -> Iterator[Effect]:
    """Each influence in force, found by scoring the item again without it."""
    model, settings, members = family.model, family.model.settings, list(members_of(tx, [family]))
    category, evidence = family.description.category, family.evidence

    def effect(cause: Any, model: Model, evidence: Sequence[float], category: str | None = category) -> Effect:
        scores = model.scoring.scores([evidence], [category], [family.popularity])
        without = float(scores[0, METHODS.index(settings.method)])
        return Effect(cause, without, family.derived.sort_key - without)

    def recounted(model: Model, pks: Sequence[int]) -> Sequence[float]:
        if model.weighting.plain and pks is members:
            return family.tally.counts(model.levels)
        weights = [0.0] * model.levels
        for event in read_events(tx, pks, model):
            weights[event.level] += event.weight * model.weighting.decay(event.time)
        return [max(weight, 0.0) for weight in weights]

    if category in model.category_priors:
        yield effect("category", model, evidence, None)
    if settings.popularity:
        yield effect("popularity", replace(model, tilt=None), evidence)
    if settings.half_life_days:
        ageless = replace(model, settings=replace(settings, half_life_days=None))
        yield effect("half_life_days", model, recounted(ageless, members))
    if settings.unverified_weight != 1:
        trusting = replace(model, settings=replace(settings, unverified_weight=1.0))
        yield effect("unverified_weight", model, recounted(trusting, members))
    if len(members) > 1:
        yield effect("variants", model, recounted(model, [family.pk]))
