"""Finding ratings, taking them out of the scores, and erasing a rater."""

from typing import Annotated

from pydantic import Field

from ratings.catalog import Catalog
from ratings.domain.inputs import ErasureInput, Id, Name, Rater, RetractionInput
from ratings.domain.results import Erasure, Page, Rating, Retraction
from ratings.store import Ratings
from ratings.web.parameters import Cursor, DryRun, PageSize, ShortPageSize, When
from ratings.web.routes import CATALOG, Sent, route

Values = Annotated[list[str] | None, Field(description="A value on the scale. Repeat it for several.")]


@route("GET", f"{CATALOG}/ratings", "read", lane="report")
def list_ratings(
    catalog: Catalog,
    *,
    item: Id | None = None,
    id: Id | None = None,
    rater: Rater | None = None,
    source: Name | None = None,
    values: Values = None,
    since: When = None,
    until: When = None,
    limit: PageSize = 100,
    cursor: Cursor = None,
) -> Page[Rating]:
    """List ratings

    Those that match every filter, newest first, unpublished and retracted ones too.
    """
    return catalog.ratings(
        item=item,
        id=id,
        rater=rater,
        source=source,
        values=values,
        since=since,
        until=until,
        limit=limit,
        cursor=cursor,
    )


@route("POST", f"{CATALOG}/retractions", "admin", lane="slow")
def retract(
    catalog: Catalog,
    body: Annotated[Sent, RetractionInput],
    caller: str | None,
    idempotency_key: str | None,
    *,
    dry_run: DryRun = False,
) -> Retraction:
    """Retract ratings

    Those that match stop counting, whatever is sent for them later, until the retraction is restored.
    """
    dry_run = body.pop("dry_run", False) or dry_run
    return catalog.retract(**body, dry_run=dry_run, by=caller, idempotency_key=idempotency_key)


@route("GET", f"{CATALOG}/retractions", "admin", lane="report")
def list_retractions(catalog: Catalog, *, limit: ShortPageSize = 20, cursor: Cursor = None) -> Page[Retraction]:
    """List retractions

    Newest first, restored ones too.
    """
    return catalog.retractions(limit=limit, cursor=cursor)


@route("GET", f"{CATALOG}/retractions/<id>", "admin", lane="report")
def get_retraction(catalog: Catalog, id: str) -> Retraction:
    """Get a retraction"""
    return catalog.retraction(id)


@route("GET", f"{CATALOG}/retractions/<id>/ratings", "admin", lane="report")
def list_retracted(catalog: Catalog, id: str, *, limit: PageSize = 100, cursor: Cursor = None) -> Page[Rating]:
    """List a retraction's ratings"""
    return catalog.retracted_ratings(id, limit=limit, cursor=cursor)


@route("DELETE", f"{CATALOG}/retractions/<id>", "admin", lane="slow")
def restore(catalog: Catalog, id: str) -> Retraction:
    """Restore a retraction's ratings

    Its ratings count again, except those that another retraction holds.
    """
    return catalog.restore(id)


@route("POST", "/v1/erasures", "admin", lane="slow")
def erase(store: Ratings, body: Annotated[Sent, ErasureInput]) -> Erasure:
    """Erase a rater

    Removes their ratings from every catalog, for good.
    """
    return store.erase(body["rater"])
