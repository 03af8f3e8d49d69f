"""Opening a database, and losing it."""

import socket
import traceback

import pytest
from sqlalchemy import Engine, Pool, create_engine, event, make_url, text

from ratings import Invalid, Ratings, RatingsError, Unavailable
from ratings.db.backends.base import Mode
from ratings.db.migration import ping
from tests.operations.racing import in_processes, in_threads

PASSWORD = "hunter2"


@pytest.fixture
def closed_port():
    """A port of ours on which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def server(kind):
    if kind == "sqlite":
        pytest.skip("SQLite has no server")


def printed(error):
    """What a log would show of an error, without the test's own source lines."""
    return "".join(line for line in traceback.format_exception(error) if not line.startswith("  File"))


def test_nothing_connects_before_first_use(url):
    connections = []

    def note(*_):
        connections.append(1)

    event.listen(Pool, "connect", note)
    try:
        with Ratings(url) as store:
            store.catalog("default", check=False)
            assert not connections
            store.catalogs()
            assert connections
    finally:
        event.remove(Pool, "connect", note)


@pytest.mark.parametrize("scheme", ["postgresql", "postgres", "postgresql+psycopg", "mysql", "mariadb+pymysql"])
@pytest.mark.parametrize("password", [PASSWORD, f"{PASSWORD}%25%40"])
def test_an_unreachable_database_is_named_without_its_password(scheme, password, closed_port):
    pytest.importorskip("psycopg" if scheme.startswith("postgres") else "pymysql")
    store = Ratings(f"{scheme}://shop:{password}@127.0.0.1:{closed_port}/shop")
    for use in (store.catalogs, store.migrate):
        with pytest.raises(Unavailable, match=f"127.0.0.1:{closed_port}/shop") as raised:
            use()
        assert PASSWORD not in printed(raised.value)


@pytest.mark.parametrize(
    "url",
    [
        "",
        f"shop:{PASSWORD}",
        f"postgresql://shop:{PASSWORD}/shop",
        f"postgresql://shop:my@{PASSWORD}@127.0.0.1/shop",
        f"postgresql+nodriver://shop:{PASSWORD}@127.0.0.1/shop",
        f"oracle://shop:{PASSWORD}@127.0.0.1/shop",
    ],
)
def test_a_url_that_cannot_be_used_is_refused_without_repeating_it(url):
    with pytest.raises(Invalid, match=r"URL|supported") as raised:
        Ratings(url)
    assert PASSWORD not in printed(raised.value)


def test_a_percent_sign_in_the_url_does_not_stop_the_migration(tmp_path):
    with Ratings(f"sqlite:///{tmp_path}/100% cotton.db") as store:
        assert store.create_catalog().rate("a", 5, rater="ann").ratings == 1


@pytest.mark.parametrize(("name", "cause"), [("missing/ratings.db", "unable to open"), ("notes.txt", "not a database")])
def test_a_file_that_cannot_be_a_database_is_named_and_left_alone(tmp_path, name, cause):
    (tmp_path / "notes.txt").write_text("Buy more kettles.\n" * 100)
    with pytest.raises(Unavailable, match=f"{name}.*{cause}"):
        Ratings(f"sqlite:///{tmp_path / name}").catalogs()
    assert (tmp_path / "notes.txt").read_text() == "Buy more kettles.\n" * 100


def test_a_database_that_was_unavailable_at_first_is_used_once_it_is_there(tmp_path):
    with Ratings(f"sqlite:///{tmp_path}/later/ratings.db") as store:
        with pytest.raises(Unavailable):
            store.catalogs()
        (tmp_path / "later").mkdir()
        assert store.catalogs() == []


@pytest.mark.parametrize("url", ["sqlite://", "sqlite:///:memory:"])
def test_a_database_in_memory_is_one_database_for_all_threads_and_another_for_each_store(url):
    with Ratings(url) as store, Ratings(url) as other:
        shop = store.create_catalog()
        in_threads(*(lambda rater=rater: shop.rate("a", 5, rater=rater) for rater in range(8)))
        assert (shop.item("a").ratings, shop.verify().ok, other.catalogs()) == (8, True, [])


def test_an_own_sqlite_file_is_written_durably(sqlite_store):
    def pragmas(tx):
        return [tx.values(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous", "secure_delete")]

    assert sqlite_store._database.run(Mode.READ, pragmas) == [["wal"], [2], [1]]


def connection_id(tx, kind):
    return tx.values(text("SELECT pg_backend_pid()" if kind == "postgresql" else "SELECT CONNECTION_ID()"))[0]


def cut(engine, kind, connection):
    with engine.connect() as admin:
        admin.exec_driver_sql(
            f"SELECT pg_terminate_backend({connection}, 5000)" if kind == "postgresql" else f"KILL {connection}"
        )


@pytest.mark.usefixtures("server")
@pytest.mark.parametrize("on_hosts_engine", [False, True])
def test_reads_and_writes_go_on_after_their_connection_was_killed(shop, url, engine, kind, on_hosts_engine):
    database = create_engine(url) if on_hosts_engine else url
    with Ratings(database) as store:
        catalog = store.catalog()
        for use in (lambda: catalog.rate("a", 5, rater="ann"), lambda: catalog.item("a"), lambda: catalog.top()[0]):
            cut(engine, kind, store._database.run(Mode.READ, lambda tx: connection_id(tx, kind)))
            assert use().ratings == 1
    if isinstance(database, Engine):
        database.dispose()


@pytest.mark.usefixtures("server")
def test_a_transaction_cut_off_midway_runs_again_from_the_start(store, engine, kind):
    attempts = []

    def work(tx):
        attempts.append(connection_id(tx, kind))
        tx.run(text("INSERT INTO ratings_keys VALUES ('digest', 'once', 'read', 0)"))
        if len(attempts) == 1:
            cut(engine, kind, attempts[0])
        ping(tx)

    store._database.run(Mode.WRITE, work)
    assert (len(set(attempts)), len(store.keys())) == (2, 1)


@pytest.mark.usefixtures("server")
def test_a_commit_that_is_cut_off_is_never_acknowledged(store, engine, kind):
    def work(tx):
        tx.run(text("INSERT INTO ratings_keys VALUES ('digest', 'lost', 'read', 0)"))
        cut(engine, kind, connection_id(tx, kind))

    with pytest.raises(Unavailable):
        store._database.run(Mode.WRITE, work)
    assert store.keys() == []


@pytest.mark.usefixtures("server")
def test_a_forked_child_opens_its_own_connection_and_leaves_the_parents_alone(store, kind):
    def ask():
        return store._database.run(Mode.READ, lambda tx: connection_id(tx, kind))

    ours = ask()
    children = in_processes(ask, lambda: (ask(), store.close())[0])
    assert len({ours, *children}) == 3
    assert ask() == ours


@pytest.mark.usefixtures("server")
def test_a_missing_database_is_named(url):
    missing = make_url(url).set(database="ratings_test_missing").render_as_string(hide_password=False)
    with pytest.raises(RatingsError, match="ratings_test_missing"):
        Ratings(missing).catalogs()


def test_a_job_keeps_sqlites_log_short_though_no_commit_would_start_it_over(tmp_path, monkeypatch):
    monkeypatch.setattr("ratings.db.backends.sqlite.LOG_BYTES", 200_000)
    log = tmp_path / "shop.db-wal"
    with Ratings(f"sqlite:///{tmp_path / 'shop.db'}") as store:
        shop = store.create_catalog()
        shop.rate_many({"item": n, "value": 5, "id": 1} for n in range(2_000))
        assert log.stat().st_size > 1_000_000
        store._database.breathe()
        shop.rate("one more", 5, id=1)
        assert log.stat().st_size <= 200_000
