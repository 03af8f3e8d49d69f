"""The one way from a model and some items' evidence to their posteriors and scores."""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike

from ratings.bayes.arrays import Floats
from ratings.bayes.popularity import Tilt, tilted
from ratings.bayes.scores import Scorer
from ratings.bayes.thompson import draw_means
from ratings.domain.model import Model


class Scoring:
    """Each item comes with its first category, and its number of ratings as of the last run."""

    def __init__(self, model: Model) -> None:
        settings, scale = model.settings, model.scale
        self._values = scale.values
        self._priors = np.array([model.prior, *model.category_priors.values()], dtype=np.float64)
        self._rows: dict[str | None, int] = {name: row for row, name in enumerate(model.category_priors, 1)}
        self._tilt = Tilt(**model.tilt) if model.tilt else None
        self.scorer = Scorer(
            scale.values,
            credibility=settings.credibility,
            risk_aversion=settings.risk_aversion_on(scale),
            utilities=settings.utilities_on(scale),
        )

    def priors(self, categories: Sequence[str | None], popularity: ArrayLike) -> Floats:
        priors = self._priors.take(list(map(self._rows.get, categories, repeat(0))), axis=0)
        if self._tilt is None:
            return priors
        return tilted(priors, np.asarray(popularity, dtype=np.float64), self._values, self._tilt)

    def posteriors(self, evidence: ArrayLike, categories: Sequence[str | None], popularity: ArrayLike) -> Floats:
        priors = self.priors(categories, popularity)
        return priors + np.asarray(evidence, dtype=np.float64).reshape(priors.shape)

    def scores(self, evidence: ArrayLike, categories: Sequence[str | None], popularity: ArrayLike) -> Floats:
        """A row of mean, lower bound and utility for each item."""
        return self.scorer(self.posteriors(evidence, categories, popularity))

    def draws(
        self,
        evidence: ArrayLike,
        categories: Sequence[str | None],
        popularity: ArrayLike,
        seeds: Sequence[int],
    ) -> Floats:
        """One draw of each item's true mean, fixed by its 64-bit seed."""
        posteriors = self.posteriors(evidence, categories, popularity)
        return draw_means(posteriors, self._values, np.array(seeds, dtype=np.uint64))
