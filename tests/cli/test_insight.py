import pytest
from click.testing import CliRunner

from ratings.cli import main
from ratings.domain.results import as_json


@pytest.fixture
def shop(sqlite_store):
    shop = sqlite_store.create_catalog()
    shop.set_items([{"id": "a", "title": "Kettle\x1b[2J", "categories": ["Kitchen"]}])
    shop.set_counts("a", {4: 40, 5: 60}, at="2024-03-15")
    shop.rate("b", 1, id=1)
    return shop


@pytest.mark.parametrize(
    ("command", "method", "words"),
    [
        ("history a --by month", lambda shop: shop.history("a", "month"), "2024-03-01      100    4.600"),
        ("explain a --threshold 4", lambda shop: shop.explain("a", threshold=4), "1 overall, 1 in Kitchen"),
        ("compare a b", lambda shop: shop.compare("a", "b"), "is better than “b”"),
        ("watchlist bad --limit 1", lambda shop: shop.watchlist("bad", limit=1), "chance below 3"),
    ],
)
def test_a_command_prints_its_answer_for_people_or_as_json(sqlite_url, shop, command, method, words):
    runner = CliRunner(env={"RATINGS_DATABASE_URL": sqlite_url})
    for_people = runner.invoke(main, command, color=False).stdout
    assert words in for_people
    assert ("Kettle" in for_people) == ("Kettle\\x1b" in for_people)
    assert runner.invoke(main, f"{command} --json").stdout_bytes.strip() == as_json(method(shop))
