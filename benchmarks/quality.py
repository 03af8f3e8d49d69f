"""How well `mean` predicts real held-out ratings.

The folder holds these files, with the columns that `ratings import` knows:

- movietweetings.csv: MovieTweetings 100K, by Simon Dooms (MIT).
- clothing.csv: Women's E-Commerce Clothing Reviews, published by Nick Brooks (CC0). It has no dates.
- travel-votes.csv.gz: votes by the users of travel.stackexchange.com, converted by Marek Gagolewski (CC BY-SA 3.0).
"""

import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from benchmarks.measuring import Result
from ratings import Ratings

SHOPS = [
    ("MovieTweetings", "movietweetings.csv", "0-10", 1),
    ("Clothing", "clothing.csv", "stars", 20),
    ("Travel votes", "travel-votes.csv.gz", "votes", 1),
]
GOALS = {"average": "lower", "bayesian_quartile": "no worse", "bayesian_mean": "no worse"}


@dataclass(frozen=True)
class Errors(Result):
    """Squared errors, averaged over the seeds, with each seed's paired comparison."""

    goal: str = ""
    leads: tuple = ()

    @property
    def met(self):
        if self.goal == "lower":
            return all(lead.by.value > 0 for lead in self.leads)
        return all(lead.outcome != "worse" for lead in self.leads)

    def __str__(self):
        by, outcomes = self.leads[0].by, Counter(lead.outcome for lead in self.leads)
        if len(self.leads) == 1:
            paired = f"lower by {by.value:.2g} ({by.low:.2g} to {by.high:.2g})"
        else:
            paired = ", ".join(f"{outcome} on {seeds}" for outcome, seeds in sorted(outcomes.items()))
        verdict = f"{self.goal}: {'met' if self.met else 'missed'}"
        return f"| {self.job} | {self.ours:.4g} | {self.against} | {self.theirs:.4g} | {paired} | {verdict} |"


def evaluations(path, scale, seeds):
    with tempfile.TemporaryDirectory() as folder, Ratings(f"sqlite:///{folder}/ratings.db") as store:
        shop = store.create_catalog(scale=scale)
        shop.import_file(path)
        return [shop.evaluate(seed=seed) for seed in range(seeds)]


def compared(job, reports, baseline):
    ours, theirs = ([m for r in reports for m in r.methods if m.method == name] for name in ("mean", baseline))
    errors = [fmean(method.squared_error.value for method in side) for side in (ours, theirs)]
    leads = [lead for r in reports for lead in r.leads if (lead.baseline, lead.measure) == (baseline, "squared_error")]
    return Errors(job, theirs[0].label, *errors, goal=GOALS[baseline], leads=tuple(leads))


def run(folder) -> Iterator[Result]:
    for name, file, scale, seeds in SHOPS:
        reports = evaluations(Path(folder, file), scale, seeds)
        job = f"Squared error, {name}" + (f", {seeds} seeds" if seeds > 1 else "")
        yield from (compared(job, reports, baseline) for baseline in GOALS)
