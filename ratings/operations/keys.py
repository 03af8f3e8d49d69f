"""Keys to the HTTP API and the dashboard. Only their digests are stored."""

import secrets
from hashlib import sha256

from sqlalchemy import bindparam, delete, select

from ratings.db.backends.base import Mode, Row
from ratings.db.database import Database
from ratings.db.schema import keys
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.fields import shown
from ratings.domain.results import Key, Scope
from ratings.errors import NotFound, Refused

PREFIX = "rk_"

KEYS = select(*keys.c["name", "scope", "created_at"])
_ALL = KEYS.order_by(keys.c.name)
_BY_DIGEST = KEYS.where(keys.c.digest == bindparam("digest"))
_REVOKE = delete(keys).where(keys.c.name == bindparam("name"))


def digest(secret: str) -> str:
    """A key is 256 random bits, so a fast hash without salt is enough."""
    return sha256(secret.encode(errors="replace")).hexdigest()


def create_key(database: Database, scope: Scope, name: str | None) -> str:
    secret = PREFIX + secrets.token_urlsafe(32)
    row = (digest(secret), name or f"{scope}-{secrets.token_hex(4)}", scope, times.now())

    def create(tx: Transaction) -> None:
        tx.insert(keys, ("digest", "name", "scope", "created_at"), [row], skip_existing=True)
        if tx.one(_BY_DIGEST, digest=row[0]) is None:
            raise Refused(f"a key named {shown(name)} exists already; choose another name, or revoke it first")

    database.run(Mode.WRITE, create)
    return secret


def find_key(database: Database, secret: str) -> Key | None:
    """Asked anew for each request, so that a revoked key stops working at once."""
    row = database.run(Mode.READ, lambda tx: tx.one(_BY_DIGEST, digest=digest(secret)))
    return key_of(row) if row else None


def list_keys(database: Database) -> list[Key]:
    return [key_of(row) for row in database.run(Mode.READ, lambda tx: tx.all(_ALL))]


def revoke_key(database: Database, name: str) -> None:
    if not database.run(Mode.WRITE, lambda tx: tx.run(_REVOKE, name=name)):
        # The name is not repeated: a caller may have passed the key itself.
        raise NotFound("no key has that name; `ratings key list` shows the names")


def key_of(row: Row) -> Key:
    return Key(row[0], row[1], times.to_datetime(row[2]))
