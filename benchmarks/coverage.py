"""Whether 95% bounds hold 95% of the time on real ratings.

goodbooks.csv has the columns ratings_1 ... ratings_5, as books.csv of goodbooks-10k (by zygmuntz, CC BY-SA 4.0)
does. Each book has thousands of ratings, so its mean is as good as known. A few are sampled from each, the
prior is fitted to those, and the bounds are compared with the full means.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.measuring import Result
from ratings.bayes.posterior import bounds
from ratings.bayes.prior import fit_priors

STARS = np.arange(1, 6)
CREDIBILITY, SLACK = 0.95, 0.02


@dataclass(frozen=True)
class Coverage(Result):
    """`ours` is the share of items for which a bound held, and `theirs` the share it promises."""

    @property
    def met(self):
        return abs(self.ours - self.theirs) <= SLACK

    def __str__(self):
        goal = f"{self.theirs - SLACK:.0%} to {self.theirs + SLACK:.0%}: {'met' if self.met else 'missed'}"
        return f"| {self.job} | {self.ours:.1%} | {self.against} | {self.theirs:.0%} | | {goal} |"


def read_histograms(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return np.array([[int(row[f"ratings_{star}"]) for star in STARS] for row in csv.DictReader(file)])


def coverage(histograms, rng):
    """The shares of items whose lower and upper bounds hold, with a median of 2 ratings an item."""
    shares = histograms / histograms.sum(axis=1, keepdims=True)
    sample = rng.multinomial(np.ceil(rng.lognormal(0.4, 1.6, len(shares))).astype(np.int64), shares)
    lower, upper = bounds(fit_priors(sample, STARS).catalog + sample, STARS, CREDIBILITY).T
    truth = shares @ STARS
    return (lower <= truth).mean(), (truth <= upper).mean()


def run(path, seeds=10) -> Iterator[Result]:
    histograms = read_histograms(path)
    held = np.mean([coverage(histograms, np.random.default_rng(seed)) for seed in range(seeds)], axis=0)
    for side, share in zip(("Lower", "Upper"), held, strict=True):
        yield Coverage(f"{side} bound holds, {len(histograms):,} books", "its credibility", share, CREDIBILITY)
