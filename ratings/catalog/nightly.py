"""The nightly run, and what it records."""

from ratings.catalog.base import Base
from ratings.domain import fields
from ratings.domain.progress import Progress, quietly
from ratings.domain.results import Page
from ratings.domain.runs import Alert, Movers, Run
from ratings.domain.summary import Summary
from ratings.operations import alerts, runs, standings, summary


class Nightly(Base):
    def rerank(self, *, progress: Progress = quietly) -> Run:
        """Refit the priors, rescore if that matters, look for alerts and record the standings, while writes go on.

        Raises `AlreadyRunning` if another run is at work on this catalog.
        """
        from ratings.jobs.reranking import rerank

        return rerank(self._place, progress)

    def runs(self, *, limit: int = 20, cursor: str | None = None) -> Page[Run]:
        """The runs of the last 35 days, newest first."""
        return runs.list_runs(self._place, fields.page_size(limit), cursor)

    def movers(
        self, *, category: str | None = None, since: int | None = None, until: int | None = None, limit: int = 20
    ) -> Movers:
        """Who rose, fell, entered and left between two runs, given by number: by default the last two."""
        category = None if category is None else fields.text(category, "category")
        since = None if since is None else fields.whole_number(since, "since", 1, runs.LAST_NUMBER)
        until = None if until is None else fields.whole_number(until, "until", 1, runs.LAST_NUMBER)
        return standings.movers(self._place, category, since, until, fields.page_size(limit))

    def alerts(
        self, *, item: str | int | None = None, dismissed: bool = False, limit: int = 50, cursor: str | None = None
    ) -> Page[Alert]:
        """What the last nightly run found, strongest evidence first. `dismissed` includes those too.

        An `item` has one alert at most, and a family's is its parent's.
        """
        item = None if item is None else fields.text(item, "item")
        return alerts.list_alerts(self._place, item, bool(dismissed), fields.page_size(limit), cursor)

    def alert(self, id: str) -> Alert:
        return alerts.get_alert(self._place, fields.text(id, "id"))

    def dismiss_alert(self, id: str) -> Alert:
        """Accept the item's ratings up to the end of the alert's window. Only later ones can raise another."""
        return alerts.dismiss(self._place, fields.text(id, "id"))

    def summary(self, *, categories: int = 100) -> Summary:
        """Totals, volume over time, the largest `categories`, the prior in words and the last run."""
        return summary.summarize(self._place, fields.whole_number(categories, "categories", 0, 1_000_000))
