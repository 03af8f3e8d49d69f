"""The typical distribution over levels, of a catalog and of its categories.

Both are Dirichlet-multinomial fits, in which an item's say grows ever more slowly with its number of
ratings, so that no best-seller decides the outcome.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, digamma

from ratings.bayes.arrays import Floats, Integers
from ratings.bayes.inversion import total
from ratings.bayes.likelihood import log_rising

_FLOOR = 0.25
_CATEGORY_ITEMS = 10.0
_CATEGORY_RATINGS = 50.0
_FALSE_ALARM = 0.05  # the chance that any of a catalog's categories stands out by luck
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

    Where groups differ much, or one stands out by itself, it moves about half way to its own shape with ten well-rated
    items, and never on a few ratings. The less they differ, the more it takes; by chance alone they hardly move.
    """
    levels, weight = len(catalog), catalog.sum()
    shape = catalog / weight
    votes = catalog * (digamma(catalog + evidence) - digamma(catalog))
    most = 1 / max(_CATEGORY_RATINGS, _CATEGORY_ITEMS * weight)
    spread = min(_spread_of_groups(votes, repeats, groups, shape, positions), most)
    spreads = spread + (most - spread) * _distinctness(votes, repeats, groups, count, shape, positions)
    anchor = shape / np.maximum(spreads, 1e-12)[:, None]
    counts = _tally(groups[:, None] * levels + np.arange(levels), evidence, repeats)
    shapes = np.tile(shape, (count, 1))
    for _ in range(100):
        pooled = _votes(counts, shapes.ravel() * weight).reshape(count, levels) + anchor
        previous, shapes = shapes, pooled / pooled.sum(axis=1, keepdims=True)
        if np.allclose(shapes, previous, rtol=0, atol=2e-5):
            break
    return shapes


def _spread_of_groups(votes: Floats, repeats: Floats, groups: Integers, shape: Floats, positions: Floats) -> float:
    """The variance of the groups' true means, as a share of one rating's: a one-way analysis of variance.

    An item *pulls* its group's mean by its votes. The pulls of two items in one group agree, on average, by that
    variance times what each tells about the mean.
    """
    offsets = positions - (shape * positions).sum()
    pulls, says = total(votes * offsets, -1), total(votes, -1)

    def over_pairs(values: Floats) -> float:
        return float((np.bincount(groups, repeats * values) ** 2).sum() - (repeats * values**2).sum())

    agreement = over_pairs(pulls)
    if agreement <= 1e-9:
        return 0.0
    information = says * (repeats * pulls**2).sum() / (repeats * says).sum()
    return agreement * float((shape * offsets**2).sum()) / max(over_pairs(information), 1e-12)


def _distinctness(
    votes: Floats, repeats: Floats, groups: Integers, count: int, shape: Floats, positions: Floats
) -> Floats:
    """For each group, 1 if its own items show that it differs, in its mean or on any level, and 0 if they do not.

    Among many groups that are alike, or beside a huge one, the variance of all would hide it. The value rises
    gradually, so that one more rating never flips a prior.
    """
    pulls = votes - total(votes, -1, keepdims=True) * shape
    squares = [
        np.bincount(groups, repeats * pull, count) ** 2 / (np.bincount(groups, repeats * pull**2, count) + 1e-12)
        for pull in (*pulls.T, total(pulls * positions, -1))
    ]
    by_chance = chdtri(1, _FALSE_ALARM / (max(count, 1) * len(squares)))
    distinctness: Floats = np.clip(2 * (np.max(squares, axis=0) / by_chance - 1), 0, 1)
    return distinctness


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
