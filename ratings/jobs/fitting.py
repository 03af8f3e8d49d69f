"""Making a catalog's next model."""

from dataclasses import asdict, replace

import numpy as np

from ratings.bayes.prior import fit_priors
from ratings.domain.model import Model
from ratings.domain.progress import Progress, quietly
from ratings.domain.scale import Scale
from ratings.domain.settings import Settings
from ratings.operations.histograms import Histograms, take_census
from ratings.operations.place import Place, current
from ratings.operations.rescoring import adopt, sweep


def fitted(number: int, scale: Scale, settings: Settings, histograms: Histograms) -> Model:
    """A model with priors learned from plain counts, unless the settings give the prior."""
    ratings = int((histograms.counts.sum(axis=1) * histograms.repeats).sum())
    model = replace(Model.unfitted(number, scale, settings), fitted_on=ratings)
    if settings.prior != "learned":
        return model
    names = sorted(filter(None, set(histograms.categories)))
    groups = {name: group for group, name in enumerate([None, *names], -1)}
    priors = fit_priors(
        histograms.counts,
        scale.values,
        groups=np.fromiter(map(groups.__getitem__, histograms.categories), np.int64),
        popularity=settings.popularity,
        repeats=histograms.repeats,
    )
    return replace(
        model,
        prior=priors.catalog.tolist(),
        category_priors=dict(zip(names, priors.groups.tolist(), strict=True)),
        tilt=asdict(priors.tilt) if priors.tilt else None,
    )


def refit(place: Place, progress: Progress = quietly) -> None:
    """Learn the priors anew and rescore."""
    progress("Fitting the prior", 0, None)
    while True:
        old = current(place).model
        if old.settings.prior != "learned":
            break
        if adopt(place, fitted(old.number + 1, old.scale, old.settings, take_census(place))):
            break
    sweep(place, progress)
