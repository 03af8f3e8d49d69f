"""How probable ratings are under a Dirichlet: marginal likelihood, prediction and signs of change."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, gammaln

from ratings.bayes.arrays import Floats, Integers

ALERT_LOG_FACTOR = float(np.log(10_000))
_ALERT_STRENGTH = 2.0


def next_rating(alpha: Floats) -> Floats:
    """The chance that the next rating is each level."""
    chances: Floats = alpha / alpha.sum(axis=-1, keepdims=True)
    return chances


def log_marginal(counts: Floats, alpha: Floats) -> Floats:
    """ln P(one given sequence of ratings with these counts), when p ~ Dirichlet(α). Rows broadcast.

    With a prior for `alpha` this is the marginal likelihood; with a posterior, the prediction.
    """
    logs: Floats = log_rising(alpha, counts).sum(axis=-1) - log_rising(alpha.sum(axis=-1), counts.sum(axis=-1))
    return logs


def log_change_factor(earlier: Floats, recent: Floats, prior: Floats) -> Floats:
    """ln of the Bayes factor for "`recent` has a distribution of its own" against "the same as `earlier`".

    Above `ALERT_LOG_FACTOR` it deserves an alert. Only the shape of `prior` is used: at its learned
    strength, a prior can find a run of one-star ratings too unlikely under either hypothesis.
    """
    vague = _ALERT_STRENGTH * next_rating(prior)
    return log_marginal(recent, vague) - log_marginal(recent, vague + earlier)


def may_alert(earlier: Integers, recent: Integers) -> NDArray[np.bool_]:
    """Whether so many ratings could deserve an alert: with k of n recent, the factor is below C(n + 1, k) / (k + 1)."""
    most = -betaln(recent + 1, earlier + 2) - np.log((earlier + recent + 2.0) * (recent + 1))
    return np.asarray(most > ALERT_LOG_FACTOR)


def log_rising(alpha: Floats, counts: Floats) -> Floats:
    """ln Γ(α + count) / Γ(α), without the cancellation of two `gammaln` at a large α."""
    present = counts > 0
    counts = np.where(present, counts, 1.0)
    return np.where(present, gammaln(counts) - betaln(alpha, counts), 0.0)
