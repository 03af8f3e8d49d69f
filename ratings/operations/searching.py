"""Finding items by a part of their id or title."""

from functools import cache
from typing import Any

from sqlalchemy import Select, bindparam, select

from ratings.db.schema import items, names
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.domain.insight import Matches
from ratings.errors import TooLarge
from ratings.operations.names import folded
from ratings.operations.place import CatalogState, reads_snapshot
from ratings.operations.presenting import WITH_FAMILY, item_columns, plain_item

MOST_WORDS = 50
CONSIDERED = 1_000
"""The search stops at this many matches, taken in the order in which items were created."""

_LITERAL = str.maketrans({"!": "!!", "%": "!%", "_": "!_"})
_EXACT = select(items.c.pk).where(items.c.catalog_pk == bindparam("catalog"), items.c.id == bindparam("item"))
_ROWS = select(*item_columns()).select_from(WITH_FAMILY).where(among(items.c.pk))


@reads_snapshot
def search(tx: Transaction, catalog: CatalogState, text: str, limit: int) -> Matches:
    words = sorted(set(folded(text).split()), key=len, reverse=True)  # a long word rules out most
    if len(words) > MOST_WORDS:
        raise TooLarge(f"search for at most {MOST_WORDS} words", "text")
    patterns = {f"word{number}": f"%{word.translate(_LITERAL)}%" for number, word in enumerate(words)}
    pks = set(tx.values(_EXACT, catalog=catalog.pk, item=text))
    if words:
        pks.update(tx.values(_containing(len(words)), catalog=catalog.pk, **patterns))
    found = [plain_item(row, catalog.model) for row in tx.all(_ROWS, among=sorted(pks))]
    found.sort(key=lambda item: (item.id not in (text, text.strip()), -item.ratings, item.id))
    return Matches(found[:limit], len(found) > limit)


@cache
def _containing(words: int) -> Select[Any]:
    contains = (names.c.folded.like(bindparam(f"word{number}"), escape="!") for number in range(words))
    return (
        select(names.c.item_pk)
        .where(*contains, names.c.catalog_pk == bindparam("catalog"))
        .order_by(names.c.item_pk)
        .limit(CONSIDERED + 1)
    )
