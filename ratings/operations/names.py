"""The read model of search: each item's id and title, folded here so that no database's rules of case apply."""

import unicodedata
from collections.abc import Sequence

from sqlalchemy import delete

from ratings.db.schema import names
from ratings.db.statements import among
from ratings.db.transaction import Transaction
from ratings.operations.states import ItemState

_ACCENTS = dict.fromkeys(range(0x300, 0x370))
_REMOVE = delete(names).where(among(names.c.item_pk))


def folded(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKD", text).casefold().translate(_ACCENTS)


def name_row(item: ItemState) -> tuple[int, int, str]:
    return item.pk, item.catalog_pk, folded(f"{item.id} {item.description.title or ''}")


def write_rows(tx: Transaction, items: Sequence[ItemState], *, afresh: bool = False) -> None:
    """Write the names of the items that are new or retitled."""
    named = [i for i in items if afresh or i.is_new or i.description.title != i.stored_description.title]
    if not named:
        return
    tx.run(_REMOVE, among=[item.pk for item in named if not item.is_new])
    tx.insert(names, ("item_pk", "catalog_pk", "folded"), list(map(name_row, named)))
