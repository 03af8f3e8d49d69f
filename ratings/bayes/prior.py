"""The prior that a catalog's own ratings suggest: a strength times a shape."""

from dataclasses import dataclass
from math import log

import numpy as np

from ratings.bayes.arrays import Floats, Integers, Values, distinct_rows
from ratings.bayes.inversion import total
from ratings.bayes.popularity import Tilt, fit_tilt
from ratings.bayes.quantiles import positions_of
from ratings.bayes.shapes import fit_dirichlet, fit_group_shapes, floored

_WEAKEST, _USUAL, _STRONGEST = 2.0, 5.0, 100.0
_USUAL_ITEMS = 50.0


@dataclass(frozen=True)
class Priors:
    """Pseudo-counts for the `catalog` (levels,) and its `groups` (groups, levels)."""

    catalog: Floats
    groups: Floats
    tilt: Tilt | None


def fit_priors(
    counts: Floats,
    values: Values,
    *,
    groups: Integers | None = None,
    popularity: bool = False,
    repeats: Floats | Integers | None = None,
) -> Priors:
    """Learn priors from plain counts of shape (items, levels). The order of rows does not matter.

    `groups` numbers each row's category from 0, with −1 for none. `popularity` asks for a `tilt`,
    which is None all the same when the data shows no trend. `repeats` is the number of items that each
    row stands for. Without ratings the prior is one a level.
    """
    levels = len(values)
    count = 0 if groups is None else int(np.max(groups, initial=-1)) + 1
    table = np.zeros((len(counts), levels + 1))
    table[:, :-1] = np.reshape(counts, (-1, levels))
    table[:, -1] = -1 if groups is None else groups
    table, items = _rated_rows(table, repeats)
    if not len(table):
        return Priors(np.ones(levels), np.ones((count, levels)), None)
    counts, group = table[:, :-1], table[:, -1].astype(np.int64)

    positions = positions_of(values)
    dirichlet = fit_dirichlet(counts, items)
    shape = dirichlet / dirichlet.sum()
    strength = _fit_strength(counts, items, positions, float(shape @ positions))
    grouped = group >= 0
    shapes = fit_group_shapes(counts[grouped], items[grouped], group[grouped], count, dirichlet, positions)
    priors = floored(strength * np.vstack([shapes, shape]))  # the catalog's is last, where −1 points
    tilt = fit_tilt(priors[group], counts, items, positions) if popularity else None
    return Priors(priors[-1], priors[:-1], tilt)


def _rated_rows(table: Floats, repeats: Floats | Integers | None) -> tuple[Floats, Floats]:
    """The distinct rows that hold ratings, in an order of their own, and the items each stands for."""
    table, index = distinct_rows(table)
    items = np.bincount(index, repeats, len(table)).astype(np.float64)
    rated = table[:, :-1].any(axis=1) & (items > 0)
    return table[rated], items[rated]


def _fit_strength(counts: Floats, items: Floats, positions: Floats, prior_mean: float) -> float:
    """The strength S whose posterior mean best predicts a left-out rating, shrunk toward the usual one.

    For an item with n ratings of mean m and variance s², the mean squared error is
    ((S + n)² s² + S² (m − prior mean)²) / (S + n − 1)². Maximum likelihood would ignore that levels are
    ordered, and gives strengths too large for honest intervals.
    """
    from scipy.optimize import minimize_scalar  # slow to import, and a fixed prior needs no fit

    sizes = counts.sum(axis=1)
    several = sizes >= 2
    shares, sizes, items = counts[several] / sizes[several, None], sizes[several], items[several]
    means = total(shares * positions, -1)
    sizes, index = np.unique(sizes, return_inverse=True)
    spreads = np.bincount(index, items * (total(shares * positions**2, -1) - means**2))
    offsets = np.bincount(index, items * (means - prior_mean) ** 2)

    def error(log_strength: float) -> float:
        strength = np.exp(log_strength)
        weights = strength + sizes
        return float(((weights**2 * spreads + strength**2 * offsets) / (weights - 1) ** 2).sum())

    best = minimize_scalar(error, bounds=(log(_WEAKEST), log(_STRONGEST)), method="bounded", args=()).x
    return float(np.exp(np.average([best, log(_USUAL)], weights=[items.sum(), _USUAL_ITEMS])))
