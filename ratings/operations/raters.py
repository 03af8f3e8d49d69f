"""Raters, who are stored only as salted hashes.

Hashes are random, so in one index over all of them an import would write a page for every rating. The index
therefore starts with the item's *block*, and finding all of a rater's ratings looks once into each block.
"""

from binascii import b2a_base64
from collections.abc import Collection, Iterable
from functools import lru_cache, partial
from hashlib import blake2b

from sqlalchemy import bindparam, delete, func, select

from ratings.db.schema import erasures, items, ratings
from ratings.db.statements import among, through
from ratings.db.transaction import Transaction

ITEMS_PER_BLOCK = 1024
FEW_ERASURES = 500

through_raters = partial(through, "ratings_ratings_by_rater", ratings)
RATER_ON_ITEM = among(ratings.c.rater, ratings.c.block, ratings.c.item_pk)
"""Matches the members made by `on_item`. Use it `through_raters`."""

_LAST_ITEM = select(func.max(items.c.pk))
_RATED = through_raters(select(ratings.c.item_pk).where(among(ratings.c.block), ratings.c.rater == bindparam("rater")))
_ERASED = select(erasures.c.rater, erasures.c.at).where(among(erasures.c.rater))
_SOME_ERASED = select(erasures.c.rater, erasures.c.at).limit(FEW_ERASURES)
_FORGET = delete(erasures).where(among(erasures.c.rater))


@lru_cache
def _keyed(salt: bytes) -> blake2b:
    return blake2b(key=salt, person=b"rater", digest_size=15)


def hashes_of(raters: Iterable[str | None], salt: bytes) -> list[str | None]:
    """Each rater's hash: 120 bits, as 20 characters."""
    fresh, hashes = _keyed(salt).copy, []
    for rater in raters:
        if rater is not None:
            hasher = fresh()
            hasher.update(rater.encode())
            rater = b2a_base64(hasher.digest(), newline=False).decode()
        hashes.append(rater)
    return hashes


def hash_rater(rater: str, salt: bytes) -> str:
    return hashes_of([rater], salt)[0] or ""


def erased_at(tx: Transaction, hashes: Collection[str]) -> dict[str, int]:
    """When those of the raters were erased who have been. A short table is read whole, and not asked for each."""
    if len(hashes) > FEW_ERASURES and len(erased := dict(tx.all(_SOME_ERASED))) < FEW_ERASURES:
        return {rater: erased[rater] for rater in erased.keys() & hashes} if erased else {}
    return dict(tx.all(_ERASED, among=list(set(hashes))))


def on_item(rater: str, item_pk: int) -> tuple[str, int, int]:
    return rater, item_pk // ITEMS_PER_BLOCK, item_pk


def items_rated_by(tx: Transaction, rater: str) -> list[int]:
    """In every catalog, by the rater's hash."""
    blocks = range((tx.values(_LAST_ITEM)[0] or 0) // ITEMS_PER_BLOCK + 1)
    return sorted(set(tx.values(_RATED, among=list(blocks), rater=rater)))


def hold_erasures(tx: Transaction, hashes: Collection[str]) -> dict[str, int]:
    """`erased_at` for a writer: it cannot commit after another erasure of these raters without having seen it.

    The fence sees to that, but a node of a cluster may hear of it late. So there each rater's row is written, and
    put back as it was, which makes the two conflict.
    """
    erased = erased_at(tx, hashes)
    if hashes and tx.backend.is_cluster(tx.cursor):
        raters = sorted(set(hashes))
        tx.insert(erasures, ("rater", "at"), [(rater, 0) for rater in raters], skip_existing=True)
        tx.run(_FORGET, among=raters)
        tx.insert(erasures, ("rater", "at"), sorted(erased.items()))
    return erased
