"""A guest in a host's application: on its Engine, inside its transactions, and in its queries."""

import pytest
from sqlalchemy import StaticPool, create_engine, text
from sqlalchemy.orm import Session, scoped_session, sessionmaker

from ratings import Conflict, Invalid, Ratings
from ratings.db.schema import items
from tests.operations.driving import rate_all, standing, view
from tests.operations.racing import in_threads

OPENERS = {
    "connection": lambda engine: engine.connect(),
    "session": Session,
}
SETTINGS = {
    "sqlite": ["PRAGMA synchronous", "PRAGMA busy_timeout", "PRAGMA secure_delete", "PRAGMA cache_size"],
    "postgresql": ["SHOW transaction_isolation", "SHOW lock_timeout", "SHOW transaction_read_only"],
    "mariadb": [
        "SHOW VARIABLES WHERE Variable_name IN ('autocommit', 'innodb_lock_wait_timeout')"
        " OR Variable_name REGEXP '^(tx|transaction)_(isolation|read_only)$'"
    ],
}


@pytest.fixture(params=["on the host's engine", "on its own URL"])
def guest(request, shop, engine):
    return Ratings(engine).catalog() if request.param == "on the host's engine" else shop


@pytest.fixture(params=OPENERS)
def host(request, engine):
    with OPENERS[request.param](engine) as host:
        yield host


def own_work(host):
    """Stands for a row that the host writes in a table of its own."""
    host.execute(text("INSERT INTO ratings_keys VALUES ('digest', 'review', 'read', 0)"))


def test_the_hosts_commit_stores_the_rating_with_its_own_work(guest, host, store):
    own_work(host)
    assert guest.using(host).rate("a", 5, rater="ann").ratings == 1
    assert guest.using(host).item("a").ratings == 1
    assert (guest.item("a").ratings, len(store.keys())) == (0, 0)
    host.commit()
    assert (guest.item("a").ratings, len(store.keys())) == (1, 1)


@pytest.mark.parametrize("ours_first", [True, False])
def test_the_hosts_rollback_takes_the_rating_with_it(guest, host, store, ours_first):
    steps = [lambda: guest.using(host).rate("a", 5, rater="ann"), lambda: own_work(host)]
    for step in steps if ours_first else reversed(steps):
        step()
    host.rollback()
    assert (len(guest.top()), len(store.keys())) == (0, 0)


def test_a_failed_batch_leaves_nothing_even_if_the_host_commits(guest, host, store, engine):
    own_work(host)
    guest.using(host).rate("kept", 5, rater="ann")
    with pytest.raises(Invalid, match="one level deep"):  # found only after the items were created
        guest.using(host).set_items([{"id": "a", "parent": "b"}, {"id": "b", "parent": "c"}])
    host.commit()
    assert (list(view(engine)), len(store.keys())) == (["kept"], 1)


def test_the_hosts_own_savepoint_takes_back_only_the_ratings_within_it(guest, host):
    guest.using(host).rate("a", 5, rater="ann")
    nested = host.begin_nested()
    guest.using(host).rate("a", 1, rater="bob")
    nested.rollback()
    host.commit()
    assert standing(guest.item("a")) == {"5": 1}


def test_moderation_and_settings_join_the_hosts_transaction_too(guest, host):
    rate_all(guest, "a", [1, 5])
    before = guest.item("a")
    inside = guest.using(host)
    inside.retract(values=[1])
    inside.configure(credibility=0.5)
    assert (standing(inside.item("a")), inside.verify().ok) == ({"5": 1}, True)
    host.rollback()
    assert (guest.item("a"), len(guest.retractions())) == (before, 0)


def test_a_scoped_session_is_a_host(guest, engine):
    session = scoped_session(sessionmaker(engine))
    guest.using(session).rate("a", 5, rater="ann")
    session.commit()
    session.remove()
    assert guest.item("a").ratings == 1


def test_under_an_autocommitting_host_each_write_stands_alone(guest, engine):
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as host:
        guest.using(host).rate("kept", 5, rater="ann")
        with pytest.raises(Invalid):
            guest.using(host).set_items([{"id": "a", "parent": "a"}])
        assert list(view(engine)) == ["kept"]


@pytest.fixture
def snapshot_host(engine, kind):
    """A host's connection whose reads stay at the moment that this fixture was made."""
    with engine.connect() as host:
        if kind == "sqlite":
            host.exec_driver_sql("BEGIN")
        else:
            host.execution_options(isolation_level="REPEATABLE READ")
        yield host


@pytest.mark.parametrize("item", ["old", "new"])
def test_a_host_whose_snapshot_misses_a_rating_is_told_to_retry(guest, snapshot_host, item):
    guest.rate("old", 3, rater="bob")
    inside = guest.using(snapshot_host)
    inside.top()
    guest.rate(item, 1, rater="ann")
    with pytest.raises(Conflict, match="roll back"):
        inside.rate(item, 5, rater="ann")
    snapshot_host.rollback()
    assert inside.rate(item, 5, rater="ann").outcome == "changed"
    snapshot_host.commit()
    assert guest.verify().ok


def test_a_host_whose_snapshot_misses_an_erasure_cannot_bring_the_rater_back(guest, snapshot_host, store):
    inside = guest.using(snapshot_host)
    inside.top()
    store.erase("ann")
    with pytest.raises(Conflict):
        inside.rate("a", 5, rater="ann", at="2024-01-01")
    snapshot_host.rollback()
    assert inside.rate("a", 5, rater="ann", at="2024-01-01").outcome == "stale"


def test_hosts_that_read_first_and_retry_conflicts_lose_no_rating(guest, engine):
    def send(sender):
        sent = 0
        while sent < 8:
            try:
                with Session(engine) as host, host.begin():
                    host.execute(items.select())
                    guest.using(host).rate_many(
                        [{"item": "a", "value": 5, "id": id} for id in (sent, sender + str(sent))]
                    )
                sent += 1
            except Conflict:
                pass

    in_threads(*(lambda sender=sender: send(sender) for sender in "xyz"))
    assert guest.item("a").ratings == 8 + 3 * 8
    assert guest.verify().ok


def test_a_hosts_engine_is_left_as_it_was(empty_url, kind):
    engine = create_engine(empty_url, pool_size=1, max_overflow=0, pool_timeout=5)

    def state():
        with engine.connect() as connection:
            autocommit = engine.dialect.detect_autocommit_setting(connection.connection.dbapi_connection)
            asked = SETTINGS[kind] + ["PRAGMA journal_mode"] * (kind == "sqlite")
            return (
                connection.connection.dbapi_connection,
                autocommit,
                [connection.execute(text(q)).all() for q in asked],
            )

    before = state()
    with Ratings(engine) as store:
        shop = store.create_catalog()
        shop.rate("a", 5, rater="ann")
        shop.top(worst=True)
        store.erase("ann")
    assert state() == before
    engine.dispose()


@pytest.mark.parametrize("options", [{}, {"poolclass": StaticPool}])
def test_a_hosts_database_may_be_in_memory(options):
    engine = create_engine("sqlite://", **options)
    shop = Ratings(engine).create_catalog()
    with engine.begin() as host:
        shop.using(host).rate("a", 5, rater="ann")
    assert shop.rate("a", 4, rater="bob").ratings == view(engine)["a"].ratings == 2
    engine.dispose()


def test_a_shops_query_reaches_the_view_through_indexes(empty_url, kind):
    engine = create_engine(empty_url)
    shop = Ratings(engine).create_catalog()
    shop.rate_many([{"item": f"sku-{n}", "value": n % 5 + 1, "rater": "ann"} for n in range(3_000)])
    query = (
        "SELECT p.sku FROM products p JOIN ratings_scores s ON s.catalog = 'default' AND s.item = p.sku"
        " WHERE p.brand = 'Acme' ORDER BY s.sort_key DESC"
    )
    with engine.begin() as host:
        host.exec_driver_sql("CREATE TABLE products (sku VARCHAR(64) PRIMARY KEY, brand VARCHAR(64))")
        host.exec_driver_sql("INSERT INTO products VALUES ('sku-1', 'Acme'), ('sku-4', 'Acme'), ('sku-2', 'Other')")
        for table in ("products", "ratings_items", "ratings_catalogs"):
            host.exec_driver_sql(f"ANALYZE {'TABLE ' * (kind == 'mariadb')}{table}")
        assert host.scalars(text(query)).all() == ["sku-4", "sku-1"]
        plan = host.exec_driver_sql(f"EXPLAIN {'QUERY PLAN ' * (kind == 'sqlite')}{query}").all()
    engine.dispose()
    match kind:
        case "sqlite":
            steps = "\n".join(row.detail for row in plan)
            assert "ratings_items_by_id (catalog_pk=? AND id=?)" in steps
            assert "SEARCH f USING INTEGER PRIMARY KEY" in steps
        case "postgresql":
            steps = "\n".join(row[0] for row in plan)
            assert any("Index Cond" in step and "p.sku" in step for step in steps.splitlines()), steps
            assert "Seq Scan on ratings_items" not in steps
        case "mariadb":
            assert {row.table: row.type for row in plan if row.table in "if"} == {"i": "eq_ref", "f": "eq_ref"}
