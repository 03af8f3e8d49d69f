"""Tallies made from history. A family is an item with its variants."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from operator import itemgetter

import orjson
from sqlalchemy import bindparam, func, select

from ratings.db.schema import counts, items, ratings
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.evidence import Counts, Tally, added, shortfall
from ratings.domain.model import Model
from ratings.operations.ledger import Ledger
from ratings.operations.states import ItemState
from ratings.operations.versions import COUNTED

Members = dict[int, ItemState]
"""The family of each item in some families, by the item's `pk`."""

_VARIANTS = select(items.c.pk, items.c.parent_pk).where(among(items.c.parent_pk))
_GROUPS = ratings.c["item_pk", "source", "level"]
_LEVELS = select(*_GROUPS, func.count()).where(among(ratings.c.item_pk), COUNTED).group_by(*_GROUPS)
_MOMENTS = ratings.c["item_pk", "level", "at", "verified"]
_DATED = select(*_MOMENTS).where(among(ratings.c.item_pk), COUNTED)
_DATED_AFTER = _DATED.where(ratings.c.at > bindparam("after"))
_KINDS = ratings.c["item_pk", "level", "verified"]
_VERIFIED = select(*_KINDS, func.count()).where(among(ratings.c.item_pk), COUNTED).group_by(*_KINDS)
REPORTS = select(*counts.c["item_pk", "source", "at", "counts", "average"]).where(among(counts.c.item_pk))
_LATEST_REPORTS = REPORTS.where(counts.c.latest)


def variants_of(tx: Transaction, pks: Sequence[int]) -> dict[int, int]:
    """The parent of each variant of these items."""
    return dict(tx.all(_VARIANTS, among=pks))


def members_of(tx: Transaction, families: Sequence[ItemState]) -> Members:
    own = {family.pk: family for family in families}
    return own | {pk: own[parent_pk] for pk, parent_pk in variants_of(tx, list(own)).items()}


def held_members(ledger: Ledger, families: Collection[int]) -> Members:
    """The members of some held families, with the links that the ledger has yet to save."""
    stored = members_of(ledger.tx, [ledger.states[pk] for pk in families])
    held = {pk: ledger.family(state) for pk, state in ledger.states.items()}
    return {pk: family for pk, family in (stored | held).items() if family.pk in families}


def recount(tx: Transaction, members: Members) -> None:
    """Replace the families' tallies, each under its own model."""
    for family in members.values():
        family.tally, family.changed = Tally(), True
    for pk, source, level, number in tx.all(_LEVELS, among=list(members)):
        members[pk].tally.count(source, level, number, members[pk].model.levels)
    _weigh_ratings(tx, members)
    recount_reported(tx, members)


def _weigh_ratings(tx: Transaction, members: Members) -> None:
    weighted = {pk: family for pk, family in members.items() if not family.model.weighting.plain}
    decaying = [pk for pk, family in weighted.items() if family.model.weighting.half_life]
    for family in weighted.values():
        family.tally.rating_weights = [0.0] * family.model.levels
    for pk, level, at, verified in tx.all(_DATED, among=decaying):
        family = members[pk]
        family.tally.rating_weights[level] += family.model.weighting.of_rating(at, verified)
    for pk, level, verified, number in tx.all(_VERIFIED, among=list(weighted.keys() - decaying)):
        family = members[pk]
        family.tally.rating_weights[level] += number * family.model.weighting.of_rating(0, verified)


def recount_reported(tx: Transaction, members: Members) -> None:
    """Replace the part of the families' tallies that comes from counts. Only decay needs past reports."""
    for family in members.values():
        family.tally.reported, family.tally.estimates, family.tally.reported_weights = {}, {}, []
        family.changed = True
    decaying = any(family.model.weighting.half_life for family in members.values())
    rows = sorted(tx.all(REPORTS if decaying else _LATEST_REPORTS, among=list(members)), key=itemgetter(0, 1, 2))
    for (pk, source), group in groupby(rows, key=itemgetter(0, 1)):
        reports = list(group)
        _add_reports(members[pk], source, [(row[2], orjson.loads(row[3])) for row in reports], reports[-1][4])


def _add_reports(family: ItemState, source: str, history: list[tuple[int, Counts]], average: float | None) -> None:
    tally, model, latest = family.tally, family.model, history[-1][1]
    if not any(latest):
        return
    tally.reported[source] = added([tally.reported[source], latest]) if source in tally.reported else latest
    if average is not None:
        tally.estimates[source] = tally.estimates.get(source, 0.0) + shortfall(latest, model.scale.values, average)
    if not model.weighting.plain:
        weights = model.weighting.of_counts(history, model.levels)
        before = tally.reported_weights or [0.0] * model.levels
        tally.reported_weights = [one + other for one, other in zip(before, weights, strict=True)]


def move_to(tx: Transaction, states: Sequence[ItemState], model: Model) -> None:
    """Put the items under another model, reading no more of their history than its weighting requires."""
    weighting = model.weighting
    reweighed: list[ItemState] = []
    aging: dict[int, list[ItemState]] = defaultdict(list)
    for state in states:
        before, tally = state.model.weighting, state.tally
        if not (tally.ratings or tally.reported):
            state.tally = Tally()  # its zero weights may be for the levels of another scale
        elif before != weighting:
            aging[before.as_of].append(state) if weighting.follows(before) else reweighed.append(state)
        state.model, state.popularity, state.changed = model, state.stored.ratings, True
    if reweighed:
        recount(tx, members_of(tx, reweighed))
    for since, families in aging.items():
        _age(tx, families, since, model)
    if model.tilt:
        _count_shares(tx, {state.pk: state for state in states if state.description.parent is not None})


def _count_shares(tx: Transaction, variants: dict[int, ItemState]) -> None:
    """A variant's `popularity` is its own part of its family's, which it takes along when it is unlinked."""
    for pk, _, _, number in tx.all(_LEVELS, among=list(variants)):
        variants[pk].popularity += number
    for pk, _, _, reported, _ in tx.all(_LATEST_REPORTS, among=list(variants)):
        variants[pk].popularity += sum(orjson.loads(reported))


def _age(tx: Transaction, families: list[ItemState], since: int, model: Model) -> None:
    """Age the weights from `since` to the model's time.

    All shrink by one factor, except that ratings dated after `since` have so far weighed in full.
    """
    weighting = model.weighting
    factor = weighting.decay(since)
    for family in families:
        family.tally.rating_weights = [weight * factor for weight in family.tally.rating_weights]
        family.tally.reported_weights = [weight * factor for weight in family.tally.reported_weights]
    members = members_of(tx, [family for family in families if family.rated_at > since])
    for pk, level, at, verified in tx.all(_DATED_AFTER, among=list(members), after=since):
        aged_from_full = factor * weighting.of_rating(weighting.as_of, verified)
        members[pk].tally.weigh(level, weighting.of_rating(at, verified) - aged_from_full, model.levels)
    recount_reported(tx, {pk: family for pk, family in members.items() if family.tally.reported})
