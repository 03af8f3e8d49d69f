"""Where an operation runs, and the decorators that give it its transaction.

An operation is written as `operation(tx, catalog, ...)` and called as `operation(place, ...)`. It may be run
more than once, so it must have no effect outside the transaction.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, wraps
from importlib import import_module
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar

from sqlalchemy import bindparam, select

from ratings.db.backends.base import Mode
from ratings.db.database import Database
from ratings.db.schema import catalogs
from ratings.db.transaction import Transaction
from ratings.domain.fields import shown
from ratings.domain.model import Model
from ratings.errors import NotFound
from ratings.operations.models import load_model

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_CATALOG = select(*catalogs.c["pk", "model_pk", "rescoring"]).where(catalogs.c.name == bindparam("name"))
_SOME_NAMES = select(catalogs.c.name).where(catalogs.c.name.is_not(None)).order_by(catalogs.c.name).limit(10)


class CatalogState(NamedTuple):
    """A catalog as one transaction sees it."""

    pk: int
    name: str
    model: Model
    rescoring: bool
    salt: bytes


@dataclass(frozen=True)
class Place:
    """A catalog, by name, in a database."""

    database: Database
    name: str

    def load(self, tx: Transaction) -> CatalogState:
        row = tx.one(_CATALOG, name=self.name)
        if row is None:
            others = ", ".join(tx.values(_SOME_NAMES))
            raise NotFound(
                f"there is no catalog {shown(self.name)}; {f'choose from {others}, or ' if others else ''}"
                "create it with `ratings catalog create` or `ratings import`"
            )
        return CatalogState(row[0], self.name, load_model(tx, row[1]), bool(row[2]), self.database.salt)

    @contextmanager
    def snapshot(self) -> Iterator[tuple[Transaction, CatalogState]]:
        """One consistent view, for readers that stream."""
        with self.database.snapshot() as tx:
            yield tx, self.load(tx)


@cache
def _load_scipy() -> None:
    """It must not be loaded while locks are held."""
    import_module("ratings.domain.scoring")


class _InTransaction:
    def __init__(self, mode: Mode) -> None:
        self._mode = mode

    def __call__(
        self, operation: Callable[Concatenate[Transaction, CatalogState, Arguments], Result]
    ) -> Callable[Concatenate[Place, Arguments], Result]:
        @wraps(operation)
        def run(place: Place, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            if self._mode.writes:
                _load_scipy()
            return place.database.run(self._mode, lambda tx: operation(tx, place.load(tx), *args, **kwargs))

        return run


reads = _InTransaction(Mode.READ)
reads_snapshot = _InTransaction(Mode.SNAPSHOT)
writes = _InTransaction(Mode.WRITE)
writes_alone = _InTransaction(Mode.EXCLUSIVE)


@reads
def current(tx: Transaction, catalog: CatalogState) -> CatalogState:
    return catalog
