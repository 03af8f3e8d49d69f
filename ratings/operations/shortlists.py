"""What puts an item on a watch list, and the run's pick of the items that a large catalog's lists are drawn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import bindparam, delete, select

from ratings.bayes.arrays import Floats, Integers
from ratings.bayes.posterior import bounds, chance_below, divisiveness
from ratings.bayes.quantiles import moments, positions_of
from ratings.db.schema import items, shortlists
from ratings.db.transaction import Transaction
from ratings.domain.insight import WATCH_KINDS, WatchKind
from ratings.domain.model import Model
from ratings.operations.explaining import threshold_on
from ratings.operations.histograms import Census
from ratings.operations.place import CatalogState, Place, current, reads, writes

SMALL_CATALOG = 1_000
"""Up to this many items, a list looks at them all."""

PICKED = 150
_CREDIBILITY = 0.95  # not the catalog's, since at 0.5 every interval is a point
_ROUGHLY_PICKED = 4 * PICKED

_BEYOND_SMALL = select(items.c.id).where(items.c.catalog_pk == bindparam("catalog")).limit(1).offset(SMALL_CATALOG)
_CLEAR = delete(shortlists).where(shortlists.c.catalog_pk == bindparam("catalog"))


@dataclass(frozen=True)
class Urgency:
    """What some items are ordered by on each list, highest first."""

    priors: Floats
    evidence: Floats
    model: Model

    def on(self, kind: WatchKind) -> Floats:
        if kind == "divisive":
            return self.disagreement
        scale, (lower, upper) = self.model.scale, self._bounds.T
        if kind == "uncertain":
            return np.asarray(upper - lower)
        # The chances of many items are all but 0 or 1, and among those the lower upper bound is the worse.
        chances = chance_below(self.priors + self.evidence, scale.values, threshold_on(scale, None)).round(4)
        return np.asarray(chances - 1e-5 * (upper - scale.values[0]) / scale.range)

    def roughly(self) -> list[Floats]:
        """Stand-ins from the moments alone, which cost far less than bounds."""
        mean, variance = moments(self.priors + self.evidence, positions_of(self.model.scale.values))
        deviation = np.sqrt(variance)
        return [(0.5 - mean) / deviation, -mean - 1.65 * deviation, deviation, self.disagreement]

    @cached_property
    def disagreement(self) -> Floats:
        """The spread of an item's own ratings, discounted by the prior's share of the weight.

        The posterior's spread would call a few one-star ratings divisive, for disagreeing with a five-star prior.
        """
        weight = self.evidence.sum(axis=1)
        spread = divisiveness(self.evidence + 1e-12, self.model.scale.values)  # all ratings may weigh nothing
        return np.asarray(spread * weight / (weight + self.priors.sum(axis=1))).round(9)

    @cached_property
    def _bounds(self) -> Floats:
        return bounds(self.priors + self.evidence, self.model.scale.values, _CREDIBILITY)


def is_small(tx: Transaction, catalog: CatalogState) -> bool:
    return tx.one(_BEYOND_SMALL, catalog=catalog.pk) is None


def shortlist(place: Place, census: Census) -> None:
    """Pick each list's most urgent items from a weighted census."""
    _store(place, [] if reads(is_small)(place) else _picked(census, current(place).model))


def _picked(census: Census, model: Model) -> list[int]:
    priors = model.scoring.priors(census.categories, census.ratings)
    sifted = _highest(
        [rough[census.rows] for rough in Urgency(priors, census.counts, model).roughly()], _ROUGHLY_PICKED
    )
    urgency = Urgency(priors[census.rows[sifted]], census.counts[census.rows[sifted]], model)
    pks: list[int] = census.pks[sifted[_highest(list(map(urgency.on, WATCH_KINDS)), PICKED)]].tolist()
    return pks


def _highest(urgencies: Sequence[Floats], size: int) -> Integers:
    """The positions that are among the `size` highest of any urgency, in order. Ties go to the earlier."""
    chosen = np.full(len(urgencies[0]), len(urgencies[0]) <= size)
    for urgency in () if chosen.all() else urgencies:
        last = np.partition(urgency, -size)[-size]
        above = urgency > last
        chosen |= above
        chosen[np.flatnonzero(urgency == last)[: size - above.sum()]] = True
    return np.flatnonzero(chosen)


@writes
def _store(tx: Transaction, catalog: CatalogState, pks: Sequence[int]) -> None:
    tx.run(_CLEAR, catalog=catalog.pk)
    tx.insert(shortlists, ("item_pk", "catalog_pk"), [(pk, catalog.pk) for pk in sorted(pks)], skip_existing=True)
