"""`ratings serve` as a real process, on loopback."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path

import pytest
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from ratings import Ratings
from ratings.cli import main
from tests.web.clients import SHOP

MANAGE = Path(__file__).parents[2] / "manage.py"
RATER = "someone@example.com"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Server:
    def __init__(self, folder, workers):
        self.port, self.log_file, self.file = free_port(), folder / "log", folder / "ratings.db"
        self.store = Ratings(f"sqlite:///{self.file}")
        self.shop, self.key = self.store.create_catalog(), self.store.create_key("admin")
        command = [sys.executable, MANAGE, "serve", "--port", str(self.port), "--workers", str(workers)]
        environment = os.environ | {"RATINGS_DATABASE_URL": f"sqlite:///{self.file}", "TMPDIR": str(folder)}
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, process_group=0)

    def call(self, method, path, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, {"Authorization": f"Bearer {self.key}", **headers})
            response = connection.getresponse()
            return response.status, response.read()

    def rate(self, id):
        return self.call("POST", f"{SHOP}/ratings", json.dumps({"item": "a", "value": 5, "id": id, "rater": RATER}))[0]

    def is_up(self):
        with suppress(ConnectionError):
            return self.call("GET", "/healthz")[0] == 200

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.call("GET", "/metrics")[1].decode())
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if sample.labels.items() >= labels.items())


@contextmanager
def serving(folder, workers):
    server = Server(folder, workers)
    with server.store, server.process:
        try:
            until(lambda: server.process.poll() is not None or server.is_up())
            assert server.process.poll() is None, server.log_file.read_text()
            yield server
        finally:
            server.process.terminate()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), workers=2) as server:
        yield server


def test_metrics_add_up_across_workers(server):
    before = server.metric("ratings_received_total", outcome="added")
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(server.rate, range(60))) == {200}
    for _ in range(6):  # each is a new connection, to either worker
        assert server.metric("ratings_received_total", outcome="added") == before + 60


def test_the_log_is_json_with_request_ids_and_no_secrets(server):
    server.rate("logged")
    server.call("GET", f"{SHOP}/ratings?rater={RATER}", **{"X-Request-ID": "from-the-proxy"})
    server.call("GET", f"/v1/{RATER}?key={server.key}")
    server.call("GET", f"/v1/catalogs/{server.key}")
    log = server.log_file.read_text()
    (line,) = [line for line in map(json.loads, log.splitlines()) if line["request_id"] == "from-the-proxy"]
    assert line.items() >= {"route": "/v1/catalogs/<name>/ratings", "catalog": "default", "status": 200}.items()
    assert server.key not in log
    assert RATER not in log


def test_a_chunked_body_is_read(server):
    assert server.call("POST", f"{SHOP}/ranking", iter([b'{"items":', b' ["a"]}']))[0] == 200


def test_a_port_that_another_instance_holds_is_refused(server, sqlite_url):
    result = CliRunner().invoke(main, ["serve", "--port", str(server.port)], env={"RATINGS_DATABASE_URL": sqlite_url})
    assert (result.exit_code, f"port {server.port} on 127.0.0.1 is in use" in result.stderr) == (1, True)


def test_an_unusable_database_is_reported_before_serving(tmp_path):
    (tmp_path / "notes.db").write_text("This is no database. " * 100)
    environment = {"RATINGS_DATABASE_URL": f"sqlite:///{tmp_path}/notes.db"}
    result = CliRunner().invoke(main, ["serve", "--port", str(free_port())], env=environment)
    assert (result.exit_code, "not a database" in result.stderr) == (1, True)


def test_a_stopping_server_finishes_the_requests_under_way(tmp_path):
    with serving(tmp_path, workers=1) as server, ThreadPoolExecutor(1) as pool:
        with closing(sqlite3.connect(server.file)) as other_writer:
            other_writer.execute("BEGIN IMMEDIATE")
            answer = pool.submit(server.rate, "last")
            until(lambda: server.metric("ratings_retries_total"))
            server.process.terminate()
            until(lambda: not server.is_up())
        assert (answer.result(), server.process.wait(), server.shop.item("a").ratings) == (200, 0, 1)


def test_ctrl_c_stops_an_idle_server_at_once(tmp_path):
    with serving(tmp_path, workers=2) as server:
        time.sleep(3)  # for the second worker to start too
        os.killpg(server.process.pid, signal.SIGINT)  # as a terminal does
        assert server.process.wait(10) == 0


def test_workers_do_not_outlive_a_killed_parent(tmp_path):
    with serving(tmp_path, workers=1) as server:
        server.process.send_signal(signal.SIGKILL)
        until(lambda: not server.is_up())
