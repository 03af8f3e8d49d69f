"""PostgreSQL behind PgBouncer, which hands each transaction to any of its connections."""

import os
import shutil

import pytest
from sqlalchemy import make_url, text

from ratings import AlreadyRunning, Ratings
from ratings.db.backends.base import Mode
from tests.faults.processes import free_port
from tests.faults.servers import Server, installed, running, workplace
from tests.operations.racing import in_threads

PGBOUNCER = shutil.which("pgbouncer")

pytestmark = pytest.mark.skipif(not installed("postgresql"), reason="postgresql is not installed")


@pytest.fixture(scope="module")
def direct_url():
    with workplace() as folder, running("postgresql", folder) as server:
        yield server.url


@pytest.fixture
def pooled_url(direct_url):
    if not PGBOUNCER:
        pytest.skip("pgbouncer is not installed")
    url, port = make_url(direct_url), free_port()
    with workplace() as folder:
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={url.port} user=postgres\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\n"
        )
        user = None if os.getuid() else "postgres"
        pooler = Server([PGBOUNCER, folder / "pgbouncer.ini"], folder / "pgbouncer.log", user=user)
        pooler.url = url.set(port=port).render_as_string()
        try:
            pooler.start()
            yield pooler.url
        finally:
            pooler.kill()


def test_a_direct_connection_prepares_its_statements(direct_url):
    with Ratings(direct_url) as store:
        for _ in range(10):
            store.keys()
        assert store._database.run(Mode.READ, lambda tx: tx.values(text("SELECT name FROM pg_prepared_statements")))


def test_writes_reads_and_the_lock_of_a_run_work_through_a_pooler(pooled_url):
    with Ratings(pooled_url) as store:
        shop = store.create_catalog()

        def visit(rater):
            for item in range(30):
                shop.rate(item, 5, rater=rater)
                shop.top()

        def run_again(*_):
            with pytest.raises(AlreadyRunning):
                shop.rerank()

        in_threads(*(lambda rater=rater: visit(rater) for rater in range(6)))
        assert [item.ratings for item in shop.top(limit=100)] == [6] * 30
        assert shop.rerank(progress=run_again).state == "finished"
        assert shop.verify().ok
