"""A view's result as a response."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Generic

from flask import Request, Response

from ratings.domain.results import Member, as_json


@dataclass(frozen=True)
class Items(Generic[Member]):
    """A whole list, in one answer."""

    items: list[Member]


@dataclass(frozen=True)
class Download:
    """An answer that is sent as it is made."""

    chunks: Iterator[bytes]
    media_type: str
    filename: str


def respond(request: Request, result: object, status: int) -> Response:
    if result is None:
        return _empty(status, [])
    if isinstance(result, Download):
        saved_as = {"Content-Disposition": f'attachment; filename="{result.filename}"', "Cache-Control": "no-store"}
        return Response(result.chunks, status, saved_as, content_type=result.media_type)
    body = as_json(result)
    if request.method not in ("GET", "HEAD"):
        return Response(body, status, content_type="application/json")
    # The tag is made from the answer itself, so it cannot outlive a write.
    tag = f'"{sha256(body).hexdigest()[:24]}"'
    headers = [("ETag", tag), ("Cache-Control", "private, no-cache")]
    held = request.environ.get("HTTP_IF_NONE_MATCH", "")
    if tag in held or held == "*":
        return _empty(304, headers)
    return Response(body, status, headers, content_type="application/json")


def _empty(status: int, headers: list[tuple[str, str]]) -> Response:
    response = Response(None, status, headers)
    del response.headers["Content-Type"]
    return response
