import os
import random
import signal
from itertools import count

import pytest
from sqlalchemy import create_engine, select

from ratings import Ratings
from ratings.db import job_locks, schema
from ratings.db.backends.base import Backend
from ratings.errors import AlreadyRunning
from ratings.jobs import running
from ratings.operations import deleting, pacing
from tests.jobs.nights import day, give, night, rows, scores, stock
from tests.operations.racing import beside, forking


def test_a_run_learns_the_priors_and_a_second_finds_nothing_to_do(shop):
    stock(shop, 60)
    stages = []
    first, second = shop.rerank(progress=lambda stage, *_: stages.append(stage)), shop.rerank()

    assert (first.state, first.adopted, first.model, first.rescored, first.items) == ("finished", True, 2, 60, 60)
    assert (second.number, second.adopted, second.model, second.rescored) == (2, False, 2, 0)
    assert shop.info().pseudo_counts[4] > shop.info().pseudo_counts[1]
    assert {"Fitting the priors", "Rescoring"} <= set(stages)
    assert shop.runs().items == [second, first]
    assert shop.runs(cursor=shop.runs(limit=1).next_cursor).items == [first]
    assert shop.verify().ok


def test_an_empty_catalog_has_a_run_too(shop):
    assert (shop.rerank().state, shop.rerank().items, shop.info().model) == ("finished", 0, 1)


def killed_after(statements, work):
    """Do the work in a process that dies before it sends one statement too many. False if it got through."""

    def doomed():
        render, sent = Backend.render, count()
        Backend.render = lambda *a: render(*a) if next(sent) < statements else os.kill(os.getpid(), signal.SIGKILL)
        work()

    child = forking.Process(target=doomed)
    child.start()
    child.join()
    assert child.exitcode in (0, -signal.SIGKILL)
    return child.exitcode != 0


@pytest.mark.parametrize("settings", [{"popularity": True}, {"half_life_days": 90}], ids=["popularity", "decay"])
def test_a_run_killed_anywhere_and_run_again_ends_as_an_undisturbed_one(store, settings, monkeypatch):
    monkeypatch.setattr(pacing, "FIRST_SIZE", 10)

    def bombed(name):
        shop = stock(store.create_catalog(name, **settings), 50)
        shop.set_counts("sku-0", {5: 100}, source="old", at=day(-100))
        give(shop, "sku-0", [1] * 20, day(-0.5))
        return shop

    undisturbed, rng, midway = bombed("undisturbed"), random.Random(1), 0
    night(undisturbed, 0)
    for start in range(0, 72, 12):
        shop = bombed(f"killed-{start}")
        assert killed_after(start + rng.randrange(12), lambda shop=shop: night(shop, 0)) or start > 40
        midway += shop.info().rescoring

        assert night(shop, 0).alerts == 1
        assert scores(shop) == scores(undisturbed)
        assert not shop.top().rescoring
        assert shop.verify().ok
    assert midway


def test_a_killed_run_is_visible_at_once_and_publishes_nothing(shop):
    stock(shop, 30).rerank()

    def die(stage, *_):
        if stage == "Recording the standings":
            os.kill(os.getpid(), signal.SIGKILL)

    assert killed_after(10**6, lambda: shop.rerank(progress=die))
    assert [run.state for run in shop.runs()] == ["interrupted", "finished"]
    assert shop.summary().last_run.state == "interrupted"
    assert shop.movers().until.number == 1
    shop.rerank()
    assert [run.state for run in shop.runs()] == ["finished", "interrupted", "finished"]
    assert shop.movers().since.number == 1


def during_a_run(shop, work):
    """What `work` gives when it is called in the middle of a run."""
    results = []
    shop.rerank(progress=lambda stage, *_: stage == "Tidying up" and results.append(work()))
    return results[0]


def test_of_two_runs_at_once_one_works_and_the_other_says_so(store, shop, url):
    other = store.create_catalog("other")

    def intrude():
        with Ratings(url) as second, pytest.raises(AlreadyRunning, match="already under way"):
            second.catalog().rerank()
        return [run.state for run in shop.runs()], other.rerank().state

    assert during_a_run(shop, intrude) == (["running"], "finished")
    assert [run.state for run in shop.runs()] == ["finished"]


def test_runs_exclude_each_other_in_memory_too():
    with Ratings("sqlite://") as store:
        shop = stock(store.create_catalog(), 30)
        with pytest.raises(AlreadyRunning, match="already under way"):
            during_a_run(shop, shop.rerank)
        assert shop.rerank().number == 2


def test_a_run_needs_no_more_of_a_hosts_pool_than_one_connection(shop, url):
    engine = create_engine(url, pool_size=1, max_overflow=0, pool_timeout=2)
    hosted = Ratings(engine).catalog()
    assert [hosted.rerank().number, hosted.rerank().number] == [1, 2]
    engine.dispose()


def test_without_a_common_lock_the_later_run_takes_over(shop, monkeypatch):
    """As on two nodes of a cluster."""
    keys = count(1_000)
    monkeypatch.setattr(running, "job_lock", lambda database, _, **__: job_locks.job_lock(database, next(keys)))
    with pytest.raises(AlreadyRunning, match="took over"):
        during_a_run(stock(shop, 30), shop.rerank)
    assert [run.state for run in shop.runs()] == ["finished", "interrupted"]
    assert shop.verify().ok


def test_a_failed_run_says_so_and_blocks_nobody(shop):
    with pytest.raises(ZeroDivisionError):
        during_a_run(shop, lambda: 1 / 0)
    assert [(run.state, run.error) for run in shop.runs()] == [("failed", "ZeroDivisionError")]
    assert shop.rerank().state == "finished"


def test_no_write_is_lost_beside_the_job(store):
    shop = stock(store.create_catalog(half_life_days=30, popularity=True), 150)
    before = shop.summary().ratings

    def rate(writer):
        for n in range(100):
            shop.rate(f"sku-{n * 7 % 170}", 1 + n % 5, rater=f"{writer}-{n}")

    beside([shop.rerank], lambda: rate(1), lambda: rate(2))
    assert shop.summary().ratings == before + 200
    assert shop.verify().ok


def test_old_runs_go_with_their_standings_alerts_and_models(store):
    shop = stock(store.create_catalog(half_life_days=3_000), 10)
    give(shop, "new", [5] * 100, day(-50))
    give(shop, "new", [1] * 20, day(-0.5))
    assert [night(shop, number).alerts for number in (0, 31, 32, 33, 36)] == [1, 0, 0, 0, 0]

    assert [run.number for run in shop.runs()] == [5, 4, 3, 2]
    assert {run for (run,) in rows(shop, select(schema.standings.c.run))} == {2, 3, 4, 5}
    assert not rows(shop, select(schema.alerts))
    assert sorted(rows(shop, select(schema.models.c.number))) == [(5,), (6,)]


def test_runs_far_apart_can_still_be_compared(shop):
    for number in (0, 100, 200, 300):
        night(shop, number)
    assert (shop.movers().since.number, shop.movers().until.number) == (3, 4)


def test_a_run_finishes_an_interrupted_deletion(store, shop):
    deleting._hide(stock(store.create_catalog("doomed"), 5)._place)
    shop.rerank()
    assert not rows(shop, select(schema.items))
