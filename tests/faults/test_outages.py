"""When the database cannot be used the answer is 503, the log says why, and service returns by itself."""

import resource
import socket
import time
from contextlib import contextmanager

import pytest
from sqlalchemy import make_url, text

from ratings import Ratings, Unavailable
from ratings.config import Config
from ratings.db import watchdog
from ratings.db.backends.base import Mode
from ratings.db.migration import ping
from ratings.web import create_app
from tests.faults.clients import CATALOG
from tests.faults.servers import installed, query, running, workplace
from tests.operations.racing import in_processes, in_threads


class Shop:
    def __init__(self, store):
        self.catalog = store.create_catalog()
        self.client = create_app(store, Config()).test_client()
        self.headers = {"Authorization": f"Bearer {store.create_key('write')}"}

    def rate(self, batch):
        ratings = [{"item": f"{batch}-{n}", "id": n, "value": 5} for n in range(100)]
        return self.client.post(f"{CATALOG}/ratings", json=ratings, headers=self.headers)

    def status(self, path):
        return self.client.get(path, headers=self.headers).status_code

    def check_recovery(self, refused):
        assert self.rate(refused).status_code == 200
        assert self.status("/readyz") == 200
        assert sum(item.ratings for item in self.catalog.top(limit=1000)) == 100 * (refused + 1)
        assert self.catalog.verify().ok


@contextmanager
def no_file_may_grow_past(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk_refuses_writes_until_there_is_room(sqlite_store, caplog):
    shop = Shop(sqlite_store)
    assert shop.rate(0).status_code == 200
    with no_file_may_grow_past(500_000):
        refused, answer = next((n, a) for n in range(1, 9) if (a := shop.rate(n)).status_code != 200)
        assert shop.status(f"{CATALOG}/ranking") == 200
    assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
    assert "ratings.db: disk I/O error" in caplog.text
    assert shop.catalog.item(f"{refused}-0").ratings == 0
    shop.check_recovery(refused)


@pytest.fixture(params=["postgresql", "mariadb"])
def server(request):
    if not installed(request.param):
        pytest.skip(f"{request.param} is not installed")
    with workplace() as folder, running(request.param, folder) as server:
        yield server


def test_an_unreachable_database_refuses_requests_until_it_is_back(server, caplog):
    with Ratings(server.url) as store:
        shop = Shop(store)
        assert shop.rate(0).status_code == 200
        server.kill()
        answer = shop.rate(1)
        assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
        assert [shop.status(path) for path in ("/healthz", "/readyz", f"{CATALOG}/ranking")] == [200, 503, 503]
        assert "cannot use the database" in caplog.text
        assert "Connection refused" in caplog.text
        server.start()
        shop.check_recovery(1)


def test_a_frozen_database_refuses_requests_in_bounded_time_until_it_thaws(server, caplog):
    with Ratings(server.url) as store:
        shop = Shop(store)
        assert shop.rate(0).status_code == 200
        with server.frozen():
            started = time.monotonic()
            statuses = in_threads(  # one of them gets the pool's connection, and the others have to make theirs
                lambda: shop.rate(1).status_code,
                lambda: shop.status("/readyz"),
                lambda: shop.status(f"{CATALOG}/ranking"),
            )
            assert time.monotonic() - started < 25
        assert statuses == [503] * 3
        assert "the database has not answered for 10 s" in caplog.text
        assert "cannot use the database" in caplog.text
        shop.check_recovery(1)


@pytest.mark.parametrize("admits_more", [True, False])
def test_a_long_statement_on_a_server_that_answers_is_not_cut_off(server, monkeypatch, admits_more):
    monkeypatch.setattr(watchdog, "CHECK_SECONDS", 0.5)
    on_postgresql, retries = server.url.startswith("postgresql"), []
    if on_postgresql:
        query(server.url, "CREATE USER shop; GRANT ALL ON SCHEMA public TO shop")
    else:
        query(server.url, "CREATE USER shop")
        query(server.url, "GRANT ALL ON test.* TO shop")
    url = make_url(server.url).set(username="shop").render_as_string()
    with Ratings(url) as store:
        store.catalogs()
        store.on_retry(lambda: retries.append(1))
        if not admits_more:
            query(server.url, "ALTER USER shop NOLOGIN" if on_postgresql else "ALTER USER shop ACCOUNT LOCK")
        sleep = f"SELECT 1, {'pg_sleep' if on_postgresql else 'SLEEP'}({watchdog.CONNECT_SECONDS + 1})"
        assert store._database.run(Mode.READ, lambda tx: tx.values(text(sleep))) == [1]
    assert not retries


def test_a_name_server_that_is_down_cuts_off_no_statement(server, monkeypatch):
    def time_out(*_, **__):
        time.sleep(watchdog.CONNECT_SECONDS)
        raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")

    monkeypatch.setattr(watchdog, "CHECK_SECONDS", 0.2)
    monkeypatch.setattr(watchdog, "PROBES", 1)
    function = "pg_sleep" if server.url.startswith("postgresql") else "SLEEP"
    sleep = text(f"SELECT 1, {function}({watchdog.CONNECT_SECONDS + 3})")
    with Ratings(make_url(server.url).set(host="localhost").render_as_string()) as store, monkeypatch.context() as dns:
        store.catalogs()
        dns.setattr(socket, "getaddrinfo", time_out)
        assert store._database.run(Mode.READ, lambda tx: tx.values(sleep)) == [1]


def test_after_a_fork_parent_and_child_each_have_a_watchdog(server, monkeypatch):
    monkeypatch.setattr(watchdog, "CHECK_SECONDS", 0.5)
    monkeypatch.setattr(watchdog, "PROBES", 1)

    def read_from_a_frozen_server(meanwhile):
        with store._database.snapshot() as tx:
            meanwhile()
            with server.frozen():
                ping(tx)

    def is_refused(meanwhile=lambda: None):
        with pytest.raises(Unavailable):
            read_from_a_frozen_server(meanwhile)
        return True

    with Ratings(server.url) as store:
        store.catalogs()  # so the parent's is on duty at the fork
        assert in_processes(is_refused) == [True]
        assert is_refused(lambda: in_processes(lambda: None))
