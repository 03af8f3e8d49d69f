"""What happens around every request: an id, a place in its lane, a line in the log and a count in the metrics."""

import logging
import os
import re
from collections.abc import Generator, Iterable
from functools import lru_cache
from time import perf_counter
from typing import Any, NamedTuple
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from werkzeug.exceptions import HTTPException
from werkzeug.wsgi import get_path_info

from ratings.config import Config
from ratings.web.mounting import Resource
from ratings.web.problems import RETRY_SOON, problem
from ratings.web.routes import OUTCOMES, LaneName
from ratings.web.service.lanes import open_lanes
from ratings.web.service.logs import request_id, write_request
from ratings.web.service.metrics import Metrics

log = logging.getLogger("ratings")

_is_plain_id = re.compile(r"[A-Za-z0-9_.:=-]{1,128}").fullmatch


class _Target(NamedTuple):
    """Only the route's pattern is kept, since a path or a query string may hold a rater or a key."""

    method: str = "other"
    route: str = "unknown"
    catalog: str | None = None
    lane: LaneName | None = None


class _Visit:
    status = 500
    streams = False

    def __init__(self, environ: WSGIEnvironment, start_response: StartResponse) -> None:
        self.environ = environ
        self.started = perf_counter()
        sent = environ.get("HTTP_X_REQUEST_ID", "")
        self.id: str = sent if _is_plain_id(sent) else os.urandom(8).hex()
        self._start_response = start_response

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None, /) -> Any:
        self.status = int(status[:3])
        self.streams = self.status == 200 and not any(name == "Content-Length" for name, _ in headers)
        headers.append(("X-Request-ID", self.id))
        return self._start_response(status, headers, exc_info)


class Front:
    """WSGI middleware for an app of our own.

    A request waits for its lane before Flask sees it. Half started, waiting threads would keep taking the
    interpreter from the one at work.
    """

    def __init__(self, app: Flask, metrics: Metrics, config: Config, *, logs_requests: bool) -> None:
        self._app, self._inner, self._metrics = app, app.wsgi_app, metrics
        self._lanes = open_lanes(config)
        self._logs_requests = logs_requests
        self._target = lru_cache(maxsize=256)(self._find_target)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        visit = _Visit(environ, start_response)
        chunks = self._answer(visit, self._target(environ["REQUEST_METHOD"], get_path_info(environ)))
        next(chunks)
        return chunks if visit.streams else list(chunks)  # granian sends a list in one piece, which is faster

    def _answer(self, visit: _Visit, target: _Target) -> Generator[bytes]:
        """Pauses once the headers are known. From then on, closing it is enough to free its place."""
        request_id.set(visit.id)
        body: Any = ()
        app: WSGIApplication = self._inner
        lane = target.lane and self._lanes[target.lane]
        if lane and not lane.enter():
            log.warning("refused a request, as the %s lane is full", target.lane)
            app, lane = problem(503, "the server is overloaded; send the request again later", headers=RETRY_SOON), None
        try:
            body = app(visit.environ, visit.start_response)
            yield b""
            yield from body
        finally:
            try:
                self._record(visit, target)
                request_id.set(None)
                if hasattr(body, "close"):
                    body.close()
            finally:
                if lane:
                    lane.leave()

    def _find_target(self, method: str, path: str) -> _Target:
        try:
            rule, arguments = self._app.url_map.bind("").match(path, method, return_rule=True)
        except HTTPException:
            return _Target()
        method = method.upper()
        return _Target(method, rule.rule, arguments.get("name"), self._lane_of(rule.endpoint, method))

    def _lane_of(self, endpoint: str, method: str) -> LaneName | None:
        view = self._app.view_functions[endpoint]
        if isinstance(view, Resource):
            return view.routes[method].lane if method in view.routes else None
        return "dashboard" if endpoint.count(".") > 1 and not endpoint.endswith(".static") else None

    def _record(self, visit: _Visit, target: _Target) -> None:
        seconds = perf_counter() - visit.started
        self._metrics.count_request(target.method, target.route, visit.status, seconds)
        if OUTCOMES in visit.environ:
            self._metrics.count_ratings(visit.environ[OUTCOMES])
        if self._logs_requests:
            fields = {
                "method": target.method,
                "route": target.route,
                "catalog": target.catalog if visit.status < 400 else None,
                "status": visit.status,
                "ms": round(seconds * 1000, 2),
            }
            write_request(fields)
