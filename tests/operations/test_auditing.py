"""`verify` finds each kind of damage to what is derived, and `repair` mends it from history."""

import pytest
from sqlalchemy import text

from tests.operations.calendar import MONDAY
from tests.operations.driving import rate_all, view

ITEM = "UPDATE ratings_items SET {} WHERE id = 'a'"
RANKING = "UPDATE ratings_rankings SET {} WHERE item = 'a' AND category = 'Tea'"
DAMAGE = {
    ITEM.format("ratings = 99"): "ratings",
    ITEM.format("counts = '[0,0,0,0,4]'"): "counts",
    ITEM.format("average = NULL"): "average",
    ITEM.format("estimated = TRUE"): "estimated",
    **{ITEM.format(f"{name} = {name} + 1e-6"): name for name in ("mean", "lower_bound", "utility", "sort_key")},
    ITEM.format("tally = NULL"): "tally",
    ITEM.format("tally = REPLACE(tally, 'market', 'bazaar')"): "tally",
    ITEM.format("tally = REPLACE(tally, '0.5', '0.7')"): "tally",
    ITEM.format("tally = REPLACE(tally, '{}', '{\"market\": 1.5}')"): "tally",
    ITEM.format("tally = 'cut sho'"): "tally",
    ITEM.format("tally = '[1, 2]'"): "tally",
    "UPDATE ratings_items SET ratings = 1 WHERE id = 'red'": "ratings",
    RANKING.format("utility = 5"): "ranking",
    RANKING.format("ratings = 0"): "ranking",
    RANKING.format("category = 'Coffee'"): "ranking",
    "DELETE FROM ratings_rankings WHERE item = 'a'": "ranking",
    ITEM.format("rated_at = 0"): "rated_at",
    ITEM.format("rated_at = rated_at - 1"): "rated_at",
    "UPDATE ratings_names SET folded = 'x' WHERE folded = 'red '": "name",
    "UPDATE ratings_names SET catalog_pk = 0 WHERE folded = 'red '": "name",
    "DELETE FROM ratings_names WHERE folded = 'a '": "name",
}


@pytest.fixture
def stocked(shop):
    shop.configure(unverified_weight=0.5)
    shop.set_items([{"id": "a", "categories": ["Tea"]}, {"id": "red", "parent": "a"}, {"id": "unrated"}])
    for item in ("a", "red", "b"):
        rate_all(shop, item, [5, 3], verified=False, at=MONDAY)
    shop.set_counts("a", {4: 1}, source="market")
    shop.retract(id="red-1")
    return shop


def test_each_kind_of_damage_is_found_and_repaired(stocked, engine):
    def shown():
        return stocked.items(["a", "red", "b"]), stocked.top(), stocked.top(category="Tea", min_ratings=1), view(engine)

    sound = shown()
    for damage, field in DAMAGE.items():
        with engine.begin() as connection:
            assert connection.execute(text(damage)).rowcount
        found = stocked.verify()
        assert (found.ok, found.items, found.repaired) == (False, 4, 0), damage
        assert [mismatch.item for mismatch in found.mismatches if field in mismatch.fields] in (["a"], ["red"]), damage
        assert stocked.verify(repair=True).repaired == found.wrong, damage
        assert (stocked.verify().ok, shown()) == (True, sound), damage


def test_history_is_the_truth(stocked, engine):
    with engine.begin() as connection:
        connection.execute(text("DELETE FROM ratings_ratings WHERE ref = 'ib-1'"))
    assert [mismatch.item for mismatch in stocked.verify(repair=True).mismatches] == ["b"]
    assert stocked.item("b").average == 5
