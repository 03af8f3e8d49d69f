"""A catalog as a whole: what the nightly job found, and how well the ranking predicts."""

from typing import Annotated

from pydantic import Field

from ratings.catalog import Catalog
from ratings.domain.evaluation import EvaluationReport
from ratings.domain.inputs import Id
from ratings.domain.results import Page
from ratings.domain.runs import Alert, Movers, Run
from ratings.domain.summary import Summary
from ratings.errors import NotFound
from ratings.web.parameters import Category, Cursor, PageSize
from ratings.web.routes import CATALOG, route

RunNumber = Annotated[int | None, Field(description="A run's number.", ge=1)]
Categories = Annotated[int, Field(description="How many of the largest categories to list.", ge=0)]
About = Annotated[Id | None, Field(description="Only the alert about this item; for a variant, ask about its parent.")]
Dismissed = Annotated[bool, Field(description="Include dismissed alerts.")]
Seed = Annotated[int, Field(description="The same ratings and seed give the same figures.", ge=0)]


@route("GET", f"{CATALOG}/summary", "read", lane="report")
def get_summary(catalog: Catalog, *, categories: Categories = 100) -> Summary:
    """Summarise a catalog"""
    return catalog.summary(categories=categories)


@route("GET", f"{CATALOG}/movers", "read", lane="report")
def get_movers(
    catalog: Catalog,
    *,
    category: Category = None,
    since: RunNumber = None,
    until: RunNumber = None,
    limit: PageSize = 20,
) -> Movers:
    """See who rose and fell

    Between two runs: by default the last two.
    """
    return catalog.movers(category=category, since=since, until=until, limit=limit)


@route("GET", f"{CATALOG}/alerts", "read", lane="report")
def list_alerts(
    catalog: Catalog, *, item: About = None, dismissed: Dismissed = False, limit: PageSize = 50, cursor: Cursor = None
) -> Page[Alert]:
    """List alerts

    What the last nightly run found, strongest evidence first.
    """
    return catalog.alerts(item=item, dismissed=dismissed, limit=limit, cursor=cursor)


@route("DELETE", f"{CATALOG}/alerts/<id>", "admin")
def dismiss_alert(catalog: Catalog, id: str) -> Alert:
    """Dismiss an alert

    Accepts the item's ratings up to the end of the alert's window. Only later ones can raise another.
    """
    return catalog.dismiss_alert(id)


@route("GET", f"{CATALOG}/runs", "read", lane="report")
def list_runs(catalog: Catalog, *, limit: PageSize = 20, cursor: Cursor = None) -> Page[Run]:
    """List runs

    Nightly runs and changes of settings, newest first.
    """
    return catalog.runs(limit=limit, cursor=cursor)


@route("POST", f"{CATALOG}/evaluation", "admin", lane="slow")
def evaluate(catalog: Catalog, *, seed: Seed = 0) -> EvaluationReport:
    """Evaluate the methods

    Tests them, and the usual formulas, on held-out ratings. No score or setting changes.
    """
    return catalog.evaluate(seed=seed)


@route("GET", f"{CATALOG}/evaluation", "read", lane="report")
def get_evaluation(catalog: Catalog) -> EvaluationReport:
    """Get the last evaluation"""
    if (report := catalog.last_evaluation()) is None:
        raise NotFound("this catalog has not been evaluated; POST to this path, or run `ratings evaluate`")
    return report
