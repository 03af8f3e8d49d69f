"""Sign-ins to the dashboard. A session is a random token that stands for a key, and only its digest is stored."""

import secrets

from sqlalchemy import bindparam, delete

from ratings.db.backends.base import Mode
from ratings.db.database import Database
from ratings.db.schema import keys, sessions
from ratings.db.transaction import Transaction
from ratings.domain import times
from ratings.domain.results import Key
from ratings.operations.keys import KEYS, digest, find_key, key_of

LIFETIME = 12 * 3600 * times.SECOND

_ITS_KEY = KEYS.join_from(sessions, keys, keys.c.digest == sessions.c.key_digest).where(
    sessions.c.digest == bindparam("digest"), sessions.c.expires_at > bindparam("now")
)
_CLOSE = delete(sessions).where(sessions.c.digest == bindparam("digest"))
_CLOSE_EXPIRED = delete(sessions).where(sessions.c.expires_at <= bindparam("now"))


def open_session(database: Database, secret: str) -> str | None:
    if find_key(database, secret) is None:
        return None
    token, now = secrets.token_urlsafe(32), times.now()

    def record(tx: Transaction) -> None:
        tx.run(_CLOSE_EXPIRED, now=now)
        tx.insert(sessions, ("digest", "key_digest", "expires_at"), [(digest(token), digest(secret), now + LIFETIME)])

    database.run(Mode.WRITE, record)
    return token


def find_session(database: Database, token: str) -> Key | None:
    """The key is looked up each time, so revoking it ends its sessions."""
    row = database.run(Mode.READ, lambda tx: tx.one(_ITS_KEY, digest=digest(token), now=times.now()))
    return key_of(row) if row else None


def close_session(database: Database, token: str) -> None:
    database.run(Mode.WRITE, lambda tx: tx.run(_CLOSE, digest=digest(token)))
