"""What every run does, be it the nightly one or a change of settings: start, rescore, record and publish."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from ratings.db.job_locks import Claim, job_lock
from ratings.db.transaction import Transaction
from ratings.domain.progress import Progress
from ratings.domain.runs import Run, RunKind, RunState
from ratings.errors import AlreadyRunning, RatingsError
from ratings.operations.alerts import Finding, store_alerts
from ratings.operations.figures import Figures, count_figures, store_figures
from ratings.operations.pacing import paced
from ratings.operations.place import CatalogState, Place, current, reads_snapshot, writes
from ratings.operations.rescoring import sweep
from ratings.operations.runs import end_run, start_run
from ratings.operations.standings import store_standings, take_standings

# Long enough for a server to notice that a killed run is gone, and for a look at the runs to let go of the lock.
PATIENCE_SECONDS = 0.25


class Running:
    """A run under way. `run` is its record so far."""

    def __init__(self, place: Place, kind: RunKind, now: int, progress: Progress) -> None:
        self._place, self._now, self._progress = place, now, progress
        self._started = time.perf_counter()
        self.run = start_run(place, kind, now)

    @contextmanager
    def stage(self, name: str, label: str) -> Iterator[None]:
        self._progress(label, 0, None)
        started = time.perf_counter()
        yield
        seconds = self.run.timings.get(name, 0) + time.perf_counter() - started
        self.run = replace(self.run, timings=self.run.timings | {name: round(seconds, 3)})

    def rescore(self, *, adopted: bool) -> None:
        with self.stage("rescore", "Rescoring"):
            rescored = sweep(self._place, self._progress, popularity=self.run.kind == "nightly")
        self.run = replace(self.run, adopted=adopted, rescored=self.run.rescored + rescored)

    def count(self) -> Figures:
        return reads_snapshot(count_figures)(self._place, self._now)

    def publish(self, figures: Figures, findings: Sequence[Finding] = ()) -> Run:
        place = self._place
        with self.stage("publish", "Recording the standings"):
            for lists in paced(place.database, take_standings(place, figures.categories)):
                store_standings(place, self.run.number, lists)
            for some in paced(place.database, findings):
                store_alerts(place, self.run.number, some)
        run = replace(self._ended("finished"), items=figures.items, ratings=figures.ratings, alerts=len(findings))
        if not _finish(place, run, figures):
            raise AlreadyRunning(f"a later run of the catalog '{place.name}' took over from this one")
        return run

    def fail(self, error: Exception) -> None:
        """Others' messages are left out of the record, which any reader may see."""
        cause = str(error) if isinstance(error, RatingsError) else type(error).__name__
        with suppress(RatingsError):  # the database itself may be what failed
            writes(end_run)(self._place, replace(self._ended("failed"), error=cause))

    def _ended(self, state: RunState) -> Run:
        seconds = round(time.perf_counter() - self._started, 3)
        finished_at = self.run.started_at + timedelta(seconds=seconds)
        model = current(self._place).model.number
        return replace(self.run, state=state, finished_at=finished_at, seconds=seconds, model=model)


@contextmanager
def running(place: Place, kind: RunKind, now: int, progress: Progress) -> Iterator[Running]:
    """Raises `AlreadyRunning` if another run is at work."""
    with job_lock(place.database, current(place).pk, patience=PATIENCE_SECONDS) as claim:
        if claim is Claim.TAKEN:
            raise AlreadyRunning(f"another run of the catalog '{place.name}' is already under way; leaving it to that")
        job = Running(place, kind, now, progress)
        try:
            yield job
        except Exception as error:
            job.fail(error)
            raise


@writes
def _finish(tx: Transaction, catalog: CatalogState, run: Run, figures: Figures) -> bool:
    if ended := end_run(tx, catalog, run):
        store_figures(tx, catalog, figures)
    return ended
