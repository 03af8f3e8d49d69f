"""The typical distribution over levels, of a catalog and of its categories.

Both are Dirichlet-multinomial fits, in which an item's say grows ever more slowly with its number of
ratings, so that no best-seller decides the outcome.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from ratings.bayes.arrays import Floats, Integers
from ratings.bayes.inversion import total
from ratings.bayes.likelihood import log_rising

_FLOOR = 0.25
_CATEGORY_ITEMS = 10.0
_CATEGORY_RATINGS = 50.0
_DROPPED_BITS = 45
_KEPT_BITS = 64 - _DROPPED_BITS


class _Tally(NamedTuple):
    """How many `items` have each positive `amount` of evidence in each `cell`."""

    cell: Integers
    amount: Floats
    items: Floats


def floored(priors: Floats) -> Floats:
    """Pseudo-counts in which no level is so rare that one rating there would come as a shock."""
    raised: Floats = np.maximum(priors, _FLOOR / priors.shape[-1])
    return raised


def fit_dirichlet(evidence: Floats, repeats: Floats) -> Floats:
    """The Dirichlet that best explains the rows, held near an even shape while they are few."""
    from scipy.optimize import minimize  # slow to import, and a write needs this module only for `floored`

    levels = evidence.shape[1]
    counts = _tally(np.arange(levels), evidence, repeats)
    sizes = _tally(np.zeros(1, dtype=np.int64), evidence.sum(axis=1, keepdims=True), repeats)
    items, ratings = repeats.sum(), (sizes.items * sizes.amount).sum()
    # Worth ten ratings against a handful, and fading, lest it skew the bounds of a small, lopsided shop.
    even = (2 + 200 / (20 + ratings)) / levels

    def loss(logs: Floats) -> tuple[float, Floats]:
        alpha = np.exp(logs)
        weight = alpha.sum(keepdims=True)
        # Single ratings say nothing about the weight, so a vague log-normal prior keeps it defined.
        surprise = np.log(weight[0] / 5) / 2
        fit = _log_weight(counts, alpha) - _log_weight(sizes, weight)
        fit += even * np.log(alpha / weight).sum() - surprise**2 / 2
        pull = _votes(sizes, weight) + even * levels + surprise / 2
        return -fit / items, (pull * alpha / weight - _votes(counts, alpha) - even) / items

    # The default method starts BLAS threads, which on a busy host take fifty times as long as the fit.
    options = {"ftol": 1e-13, "gtol": 1e-8, "maxfun": 1_000}
    found = minimize(loss, np.zeros(levels), method="TNC", jac=True, bounds=[(-20, 8)] * levels, options=options)  # type: ignore[call-overload]
    alpha: Floats = np.exp(found.x)
    return alpha


def fit_group_shapes(
    evidence: Floats, repeats: Floats, groups: Integers, count: int, catalog: Floats, positions: Floats
) -> Floats:
    """A shape for each of `count` groups, shrunk toward that of the Dirichlet `catalog`.

    Where groups differ much, one moves about half way to its own shape with ten well-rated items, and never on a
    few ratings. The less they differ, the more it takes; if no more than by chance, all get the catalog's shape.
    """
    levels, weight = len(catalog), catalog.sum()
    shapes = np.tile(catalog / weight, (count, 1))
    spread = _spread_of_groups(evidence, repeats, groups, catalog, positions)
    if spread <= 0:
        return shapes
    counts = _tally(groups[:, None] * levels + np.arange(levels), evidence, repeats)
    anchor = catalog / weight * max(_CATEGORY_RATINGS, _CATEGORY_ITEMS * weight, 1 / spread)
    for _ in range(100):
        votes = _votes(counts, shapes.ravel() * weight).reshape(count, levels) + anchor
        previous, shapes = shapes, votes / votes.sum(axis=1, keepdims=True)
        if np.allclose(shapes, previous, rtol=0, atol=2e-5):
            break
    return shapes


def _spread_of_groups(evidence: Floats, repeats: Floats, groups: Integers, catalog: Floats, positions: Floats) -> float:
    """The variance of the groups' true means, as a share of one rating's: a one-way analysis of variance.

    An item *pulls* its group's mean by its votes. The pulls of two items in one group agree, on average, by that
    variance times what each tells about the mean. Chance can make the estimate negative.
    """
    shape = catalog / catalog.sum()
    offsets = positions - (shape * positions).sum()
    votes = catalog * (digamma(catalog + evidence) - digamma(catalog))
    pulls, says = total(votes * offsets, -1), total(votes, -1)

    def over_pairs(values: Floats) -> float:
        return float((np.bincount(groups, repeats * values) ** 2).sum() - (repeats * values**2).sum())

    agreement = over_pairs(pulls)
    if agreement <= 1e-9:
        return 0.0
    information = says * (repeats * pulls**2).sum() / (repeats * says).sum()
    return agreement * float((shape * offsets**2).sum()) / max(over_pairs(information), 1e-12)


def _tally(cells: Integers, counts: Floats, repeats: Floats) -> _Tally:
    """Counts are rounded to 8 significant bits, which bounds a tally's length on any catalog."""
    present = counts > 0
    rounded = (counts[present].view(np.int64) + (1 << (_DROPPED_BITS - 1))) >> _DROPPED_BITS
    keys = np.broadcast_to(cells, counts.shape)[present] << _KEPT_BITS | rounded
    keys, index = np.unique(keys, return_inverse=True)
    items = np.bincount(index, np.broadcast_to(repeats[:, None], counts.shape)[present])
    return _Tally(keys >> _KEPT_BITS, (keys << _DROPPED_BITS).view(np.float64), items.astype(np.float64))


def _log_weight(tally: _Tally, alpha: Floats) -> float:
    return float((tally.items * log_rising(alpha[tally.cell], tally.amount)).sum())


def _votes(tally: _Tally, alpha: Floats) -> Floats:
    """The derivative of `_log_weight` in each ln α: a first rating counts 1, later ones less and less."""
    gains = digamma(alpha[tally.cell] + tally.amount) - digamma(alpha)[tally.cell]
    votes: Floats = alpha * np.bincount(tally.cell, tally.items * gains, len(alpha))
    return votes
