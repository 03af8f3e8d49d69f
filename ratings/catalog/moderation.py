"""A moderator's tools: finding ratings, retracting them and restoring them."""

from collections.abc import Iterable

from ratings.catalog.base import Base
from ratings.domain import fields, limits
from ratings.domain.entries import RatingFilter
from ratings.domain.results import Page, Rating, Retraction
from ratings.domain.times import When
from ratings.operations import listing, retraction


class Moderation(Base):
    def ratings(
        self,
        *,
        item: str | int | None = None,
        id: str | int | None = None,
        rater: str | int | None = None,
        source: str | None = None,
        values: Iterable[float | str] | None = None,
        since: When | None = None,
        until: When | None = None,
        limit: int = 100,
        cursor: str | None = None,
    ) -> Page[Rating]:
        """The ratings that match, newest first, including those that are unpublished or retracted."""
        wanted = _filter(item=item, id=id, rater=rater, source=source, values=values, since=since, until=until)
        return listing.list_ratings(self._place, wanted, fields.page_size(limit), cursor)

    def retract(
        self,
        *,
        item: str | int | None = None,
        id: str | int | None = None,
        rater: str | int | None = None,
        source: str | None = None,
        values: Iterable[float | str] | None = None,
        since: When | None = None,
        until: When | None = None,
        note: str | None = None,
        by: str | None = None,
        dry_run: bool = False,
        idempotency_key: str | None = None,
    ) -> Retraction:
        """Stop counting the ratings that match now, whatever is sent for them later, until `restore`.

        `since` is inclusive and `until` exclusive. A repeated `idempotency_key` returns the first retraction.
        """
        wanted = _filter(item=item, id=id, rater=rater, source=source, values=values, since=since, until=until)
        note = fields.text(note, "note", limits.TEXT_LENGTH) if note else None
        by = fields.text(by, "by", limits.NAME_LENGTH) if by else None
        if dry_run:
            return retraction.preview_retraction(self._place, wanted, note, by)
        key = None if idempotency_key is None else fields.text(idempotency_key, "idempotency_key")
        return retraction.retract(self._place, wanted, note, by, key)

    def restore(self, id: str) -> Retraction:
        """Undo a retraction. Ratings that another one holds stay out."""
        return retraction.restore(self._place, fields.text(id, "id"))

    def retraction(self, id: str) -> Retraction:
        return retraction.get_retraction(self._place, fields.text(id, "id"))

    def retractions(self, *, limit: int = 20, cursor: str | None = None) -> Page[Retraction]:
        """All retractions, newest first, restored ones too."""
        return retraction.list_retractions(self._place, fields.whole_number(limit, "limit", 1, 100), cursor)

    def retracted_ratings(self, id: str, *, limit: int = 100, cursor: str | None = None) -> Page[Rating]:
        """All the ratings of one retraction, newest first."""
        return retraction.list_retracted(self._place, fields.text(id, "id"), fields.page_size(limit), cursor)


def _filter(**given: object) -> RatingFilter:
    from ratings.domain.inputs import FilterInput, parse

    return parse(FilterInput, given).filter()
