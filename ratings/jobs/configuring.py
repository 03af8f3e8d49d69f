"""Changing a catalog's settings."""

from contextlib import suppress
from dataclasses import replace

from ratings.domain import times
from ratings.domain.inputs import SettingsInput
from ratings.domain.model import Model
from ratings.domain.progress import Progress, quietly
from ratings.domain.runs import Preview
from ratings.errors import AlreadyRunning
from ratings.jobs.fitting import fitted
from ratings.jobs.running import running
from ratings.operations.histograms import take_census
from ratings.operations.place import Place, current
from ratings.operations.previewing import preview_model
from ratings.operations.rescoring import adopt, sweep
from ratings.operations.shortlists import shortlist


def configure(place: Place, changes: SettingsInput, progress: Progress = quietly, now: int | None = None) -> None:
    """A change is recorded as a run of its own, unless another run is under way: it does not wait for that."""
    now = times.now() if now is None else now
    while (model := proposed(place, changes)) and not adopt(place, replace(model, as_of=now)):
        pass
    if model:
        with suppress(AlreadyRunning), running(place, "settings", now, progress) as job:
            job.rescore(adopted=True)
            shortlist(place, take_census(place, weighted=True))
            job.publish(job.count())
            return
    sweep(place, progress)


def preview(place: Place, changes: SettingsInput, limit: int) -> Preview:
    return preview_model(place, proposed(place, changes), limit)


def proposed(place: Place, changes: SettingsInput) -> Model | None:
    """The model under the changed settings, or None if nothing changes.

    Learned priors are kept, unless the change is to how they are learned.
    """
    old = current(place).model
    scale = changes.scale or old.scale
    settings = changes.applied_to(old.settings, scale)
    if (scale, settings) == (old.scale, old.settings):
        return None
    new = Model.unfitted(old.number + 1, scale, settings)
    if scale != old.scale or settings.prior != "learned":
        return new
    if (settings.prior, settings.popularity) != (old.settings.prior, old.settings.popularity):
        return fitted(new.number, scale, settings, take_census(place))
    return replace(new, prior=old.prior, category_priors=old.category_priors, tilt=old.tilt, fitted_on=old.fitted_on)
