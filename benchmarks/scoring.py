"""The cost of scoring, against sampling and against SciPy's Beta quantile."""

from collections.abc import Iterator

import numpy as np
from scipy import stats

from benchmarks.measuring import Result, race
from ratings.bayes.scores import Scorer

STARS = np.arange(1.0, 6.0)
PRIOR = np.array([0.25, 0.35, 0.6, 1.1, 2.7])
DRAWS = 10_000


def long_tailed_counts(items, rng):
    """Star histograms with a median of 3 ratings and a mean of about 10."""
    sizes = np.ceil(rng.lognormal(0.9, 1.6, items)).astype(np.int64)
    return rng.multinomial(sizes, rng.dirichlet(PRIOR, items))


def run(items=1_000_000) -> Iterator[Result]:
    rng = np.random.default_rng(0)
    scorer = Scorer(STARS, credibility=0.95, risk_aversion=2, utilities=STARS)
    alpha = PRIOR + long_tailed_counts(items, rng)

    # No two rows are alike here, so that nothing is gained by scoring equal rows once.
    distinct = rng.permutation(np.unique(alpha[:100_000], axis=0))[:5_000]
    sampled = distinct[:100]
    ours, theirs = race(
        lambda: scorer(distinct),
        lambda: [np.quantile(rng.dirichlet(row, DRAWS) @ STARS, 0.05) for row in sampled],
    )
    job, against = "Exact bound (with the other two scores), an item", f"{DRAWS:,} Dirichlet draws"
    yield Result(job, against, ours / len(distinct), theirs / len(sampled), faster=100)

    up, down = alpha[:, 3:].sum(axis=1), alpha[:, :3].sum(axis=1)
    ours, theirs = race(lambda: scorer(alpha), lambda: stats.beta.ppf(0.05, up, down), rounds=3, warm_up=0)
    yield Result(f"Three scores, {items:,} long-tailed items", "`scipy.stats.beta.ppf`", ours, theirs, within=3)

    rows = range(min(items, 1_000))
    ours, theirs = race(
        lambda: [scorer(alpha[row : row + 1]) for row in rows],
        lambda: [stats.beta.ppf(0.05, up[row], down[row]) for row in rows],
    )
    yield Result("Three scores, one item alone", "`scipy.stats.beta.ppf`", ours / len(rows), theirs / len(rows))
