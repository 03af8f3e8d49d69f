"""The nightly run. Each step can be killed anywhere and done again."""

from ratings.domain import times
from ratings.domain.progress import Progress, quietly
from ratings.domain.runs import Run
from ratings.jobs.alerting import find_alerts
from ratings.jobs.renewing import renewed
from ratings.jobs.running import running
from ratings.operations.deleting import finish_deletions
from ratings.operations.histograms import take_census
from ratings.operations.pacing import alongside
from ratings.operations.place import Place, current
from ratings.operations.pruning import prune
from ratings.operations.rescoring import adopt
from ratings.operations.shortlists import shortlist


def rerank(place: Place, progress: Progress = quietly, now: int | None = None) -> Run:
    """`now` dates the run, the model that it adopts and the end of the windows of its alerts."""
    now = times.now() if now is None else now
    with running(place, "nightly", now, progress) as job:
        if current(place).rescoring:  # so that the fit is weighed against scores that are all one model's
            job.rescore(adopted=False)
        with job.stage("fit", "Fitting the priors"):
            census = take_census(place)
            while (model := renewed(place, census, now)) and not adopt(place, model):
                census = take_census(place)
        job.rescore(adopted=model is not None)
        with alongside(place.database, job.count) as count:
            with job.stage("alerts", "Looking for alerts"):
                findings = find_alerts(place, now, progress)
            with job.stage("lists", "Drawing up the watch lists"):
                shortlist(place, census if current(place).model.weighting.plain else take_census(place, weighted=True))
            with job.stage("count", "Counting"):
                figures = count()
        with job.stage("prune", "Tidying up"):
            prune(place, now)
            finish_deletions(place.database)
        return job.publish(figures, findings)
