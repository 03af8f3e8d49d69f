"""Sort by best rated, done right: Bayesian rankings of votes and stars, kept in SQL."""

from ratings.catalog import Catalog
from ratings.domain.results import Item
from ratings.errors import (
    AlreadyRunning,
    Conflict,
    Invalid,
    NotFound,
    RatingsError,
    Refused,
    SchemaMismatch,
    TooLarge,
    Unavailable,
)
from ratings.store import Ratings

__all__ = [
    "AlreadyRunning",
    "Catalog",
    "Conflict",
    "Invalid",
    "Item",
    "NotFound",
    "Ratings",
    "RatingsError",
    "Refused",
    "SchemaMismatch",
    "TooLarge",
    "Unavailable",
]
