"""Errors as RFC 9457 problem documents."""

import logging
from dataclasses import dataclass
from http import HTTPStatus

from flask import Response

from ratings.domain.results import as_json
from ratings.errors import AlreadyRunning, Conflict, Invalid, NotFound, RatingsError, Refused, TooLarge, Unavailable

MEDIA_TYPE = "application/problem+json"
RETRY_SOON = {"Retry-After": "1"}

log = logging.getLogger("ratings")


@dataclass(frozen=True)
class Problem:
    """`detail` names the cause and the fix. `field` says where the fault is: `[3].value` in a batch."""

    type: str
    title: str
    status: int
    detail: str
    field: str | None


class Rejected(RatingsError):
    """A fault in the request as HTTP, which the library never sees."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers


def problem(status: int, detail: str, field: str | None = None, headers: dict[str, str] | None = None) -> Response:
    document = Problem("about:blank", HTTPStatus(status).phrase, status, detail, field)
    return Response(as_json(document), status, headers, content_type=MEDIA_TYPE)


def explain(error: RatingsError) -> Response:
    match error:
        case Rejected():
            return problem(error.status, str(error), headers=error.headers)
        case Invalid():
            return problem(413 if isinstance(error, TooLarge) else 422, str(error), error.field)
        case NotFound():
            return problem(404, str(error))
        case Refused() | AlreadyRunning():
            return problem(409, str(error))
        case Conflict():
            log.warning("gave up on a request, as other transactions kept getting in its way")
            return problem(503, "the database is busy; send the request again", headers=RETRY_SOON)
        case Unavailable():
            # The cause says where the database is, and the caller's key may not have been checked yet.
            log.error("%s", error)
            detail = "the database is unavailable, and the server's log says why; send the request again later"
            return problem(503, detail, headers=RETRY_SOON)
    raise error
