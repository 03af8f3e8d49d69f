"""What the jobs found: movers, runs and the evaluation."""

from flask import Response

from ratings.errors import AlreadyRunning, Refused
from ratings.web.admin.views.browsing import category_names
from ratings.web.admin.visit import Visit


def movers(visit: Visit) -> Response:
    found = visit.shop.movers(category=visit.arg("category"), since=visit.number("since"), limit=10)
    finished = [run for run in visit.shop.runs(limit=100) if run.state == "finished"]
    return visit.render("movers.html", movers=found, earlier_runs=finished[1:], categories=category_names(visit))


def runs(visit: Visit) -> Response:
    page = visit.shop.runs(cursor=visit.arg("cursor"))
    return visit.render("runs.html", runs=page, summary=visit.shop.summary(categories=0))


def rerank(visit: Visit) -> Response:
    try:
        visit.shop.rerank()
    except AlreadyRunning:
        raise Refused("a run is under way already, and its results will appear when it has finished") from None
    return visit.redirect(visit.url("runs", done="ran"))


def evaluation(visit: Visit) -> Response:
    return visit.render("evaluation.html", report=visit.shop.last_evaluation())


def evaluate(visit: Visit) -> Response:
    visit.shop.evaluate()
    return visit.redirect(visit.url("evaluation"))
