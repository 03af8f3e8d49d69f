"""What ranks where, and why."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

from flask import Response

from ratings.domain import limits
from ratings.domain.results import Item, Ranking
from ratings.domain.runs import Alert
from ratings.errors import NotFound
from ratings.files.export_formats import csv_cells
from ratings.web.admin import charts
from ratings.web.admin.visit import Visit

PAGE = 25
OFFERED_CATEGORIES = 500
ALERTS_AT_ONCE = 200
_FIGURES = ("ratings", "average", "score", "mean", "lower_bound", "utility")


def overview(visit: Visit) -> Response:
    summary, top = visit.shop.summary(categories=8), visit.shop.top(limit=6)
    alerts = list(islice(_open_alerts(visit), min(summary.open_alerts, 3)))
    monthly = visit.arg("by") == "month" or not any(day.ratings for day in summary.daily)
    periods = summary.monthly[-120:] if monthly else summary.daily
    volume = charts.volume(periods, monthly=monthly) if periods else None
    return visit.render(
        "overview.html", summary=summary, alerts=alerts, volume=volume, monthly=monthly, **_listed(visit, top.items)
    )


def _open_alerts(visit: Visit) -> Iterator[Alert]:
    page = visit.shop.alerts(limit=ALERTS_AT_ONCE)
    while True:
        yield from (alert for alert in page if alert.state == "open")
        if page.next_cursor is None:
            return
        page = visit.shop.alerts(limit=ALERTS_AT_ONCE, cursor=page.next_cursor)


def rankings(visit: Visit) -> Response:
    if text := visit.arg("q"):
        matches = visit.shop.search(text, limit=2 * PAGE)
        return visit.render("search.html", text=text, more=matches.more, **_listed(visit, matches.items))
    ranking = _chosen_ranking(visit)(limit=PAGE, cursor=visit.arg("cursor"))
    categories = category_names(visit)
    return visit.render("rankings.html", ranking=ranking, categories=categories, **_listed(visit, ranking.items))


def category_names(visit: Visit) -> list[str]:
    """The largest categories and the chosen one, for a menu."""
    names = {category.name for category in visit.shop.summary(categories=OFFERED_CATEGORIES).categories}
    return sorted(names.union(filter(None, [visit.arg("category")])), key=str.casefold)


def _chosen_ranking(visit: Visit) -> Callable[..., Ranking]:
    return partial(
        visit.shop.top,
        method=visit.arg("method"),
        category=visit.arg("category"),
        min_ratings=visit.number("min_ratings") or 0,
        worst=visit.arg("order") == "worst",
    )


def _listed(visit: Visit, items: Sequence[Item]) -> dict[str, object]:
    """What a table of items needs: their intervals, and one axis for all of them."""
    intervals = visit.shop.intervals(item.id for item in items if item.score is not None)
    ends = [end for interval in intervals.values() for end in (interval.lower_bound, interval.upper_bound)]
    axis = charts.rating_axis([*ends, *(item.average for item in items)], visit.scale)
    return {"items": items, "intervals": intervals, "axis": axis}


def download(visit: Visit) -> Response:
    """The whole of the chosen ranking, with a byte order mark so that Excel reads it as UTF-8."""
    read = partial(_chosen_ranking(visit), limit=limits.PAGE_SIZE)

    def chunks(page: Ranking) -> Iterator[bytes]:
        yield BOM_UTF8 + ",".join(["rank", "id", "title", "categories", *_FIGURES]).encode() + b"\r\n"
        yield _csv_lines(page)
        while page.next_cursor:
            yield _csv_lines(page := read(cursor=page.next_cursor))

    disposition = {"Content-Disposition": f'attachment; filename="{visit.shop.name}-ranking.csv"'}
    return Response(chunks(read()), headers=disposition, mimetype="text/csv")


def _csv_lines(page: Ranking) -> bytes:
    lines = (
        [str(item.rank), *csv_cells([item.id, item.title, "|".join(item.categories)])]
        + ["" if (value := getattr(item, name)) is None else repr(value) for name in _FIGURES]
        for item in page
    )
    return "".join(",".join(cells) + "\r\n" for cells in lines).encode()


def watchlist(visit: Visit) -> Response:
    return visit.render("watchlist.html", found=visit.shop.watchlist(visit.arg("kind") or "bad", limit=PAGE))


def item(visit: Visit) -> Response:
    shop, wanted = visit.shop, visit.arg("id") or ""
    found = shop.explain(wanted)
    if not found.known:
        raise NotFound(f"no item has the id “{wanted}”; search for a part of its id or title instead")
    family, history = found.item.parent or wanted, shop.history(wanted, visit.arg("by") or "week")
    return visit.render(
        "item.html",
        found=found,
        family=family,
        alert=next((alert for alert in shop.alerts(item=family) if alert.state == "open"), None),
        by=history.by,
        timeline=charts.timeline(history, visit.scale),
        recent=shop.ratings(item=family, limit=10, cursor=visit.arg("cursor")),
    )


def compare(visit: Visit) -> Response:
    """Each side may be typed as an id or as words of a title. Where those fit several items, the visitor picks."""
    typed = {side: visit.arg(side) or "" for side in "ab"}
    choices = {side: _meant(visit, text) for side, text in typed.items()}
    found = None
    if all(len(items) == 1 for items in choices.values()):
        found = visit.shop.compare(choices["a"][0].id, choices["b"][0].id)
    return visit.render("compare.html", typed=typed, choices=choices, found=found)


def _meant(visit: Visit, text: str) -> list[Item]:
    if 0 < len(text) <= limits.ID_LENGTH and (named := visit.shop.item(text)).ratings:
        return [named]  # which spares a search
    items = visit.shop.search(text, limit=8).items if text else []
    return items[:1] if items and items[0].id in (text, text.strip()) else items
