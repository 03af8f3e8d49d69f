"""Which rows are the same rating, so that none counts twice and none is lost."""

from dataclasses import dataclass
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from ratings.domain import times
from ratings.domain.entries import RatingColumns
from ratings.domain.scale import Scale
from ratings.errors import Invalid
from ratings.files.account import Account, Codes, Instants, Mask, Rows
from ratings.files.aspects import CHOOSE
from ratings.files.dates import UNDATED
from ratings.files.options import Repeats
from ratings.files.products import Items
from ratings.files.table import Column
from ratings.files.texts import Texts
from ratings.operations.matching import repeat_key
from ratings.operations.versions import BY_ID, BY_RATER, BY_ROW

DUPLICATE = "duplicate of another row"
SUPERSEDED = "replaced by a later row"


@dataclass(frozen=True)
class Reviews:
    """Every row of a file, column by column. `numbers` tells apart rows that nothing else does; else it is −1."""

    scale: Scale
    items: Items
    sources: list[str]
    source_of: Codes
    levels: NDArray[np.int8]
    ids: Texts
    raters: Texts
    at: Instants
    updated_at: Instants
    published: Mask
    verified: Mask
    numbers: Codes

    def entries(self, rows: Rows) -> RatingColumns:
        levels, at, raters, numbers = self.levels[rows], self.at[rows], self.raters.at(rows), self.numbers[rows]
        keys: list[str | None] = [None] * len(rows)
        if (numbers >= 0).any():
            keys = list(map(_row_key, numbers.tolist(), raters, levels.tolist(), at.tolist()))
        return RatingColumns(
            item=self.items.names[self.items.of[rows]].tolist(),
            value=np.array([*self.scale.values, None])[levels].tolist(),
            id=self.ids.at(rows),
            rater=raters,
            at=_or_none(at),
            updated_at=_or_none(self.updated_at[rows]),
            published=self.published[rows].tolist(),
            verified=self.verified[rows].tolist(),
            source=np.array(self.sources, object)[self.source_of[rows]].tolist(),
            row=keys,
        )

    def differ(self, rows: Rows, others: Rows) -> Mask:
        parts = (self.levels, self.at, self.updated_at, self.published, self.verified, self.raters.hashes)
        differing: Mask = np.logical_or.reduce([part[rows] != part[others] for part in parts])
        return differing


def _or_none(instants: Instants) -> list[int | None]:
    found, dated = np.full(len(instants), None), instants != UNDATED
    found[dated] = instants[dated]
    listed: list[int | None] = found.tolist()
    return listed


def _row_key(number: int, rater: str | None, level: int, at: int) -> str | None:
    """A row without a rater is known by what it says, so its place in the file does not matter."""
    if number < 0:
        return None
    if rater:
        return repeat_key(None if at == UNDATED else at, number)
    return f"{number}.{level}" if at == UNDATED else f"{at // 1_000_000:x}.{level}.{number}"


def _suspects(reviews: Reviews, names: Texts, among: Mask) -> Rows:
    """The rows whose item and name may occur twice. Most files have none, which one sort in place shows."""
    keys = names.hashes[among]
    keys += reviews.items.of[among]
    keys.sort()
    shared = keys[1:][keys[1:] == keys[:-1]]
    if not len(shared):
        return np.empty(0, np.intp)
    return np.flatnonzero(among & np.isin(names.hashes + reviews.items.of, shared))


def _successions(reviews: Reviews, names: Texts, among: Mask) -> tuple[Rows, Rows]:
    """Each row that shares its item, source and name with a later version, and the next such version."""
    rows = _suspects(reviews, names, among)
    versions = np.where(reviews.updated_at[rows] == UNDATED, reviews.at[rows], reviews.updated_at[rows])
    parts = (names.hashes, reviews.source_of, reviews.items.of)
    rows = rows[np.lexsort((versions.view(np.uint64), *(part[rows] for part in parts)))]  # undated is latest
    earlier, later = rows[:-1], rows[1:]
    same = np.logical_and.reduce([names.equal(earlier, later), *(part[earlier] == part[later] for part in parts[1:])])
    return earlier[same], later[same]


def settle_ids(
    reviews: Reviews, account: Account, repeats: Repeats | None, column: Column | None, aspects: Column | None
) -> None:
    """Of the rows with one id, the latest version stands, provided that they are versions of one rating."""
    known = account.open & reviews.ids.present
    earlier, later = _successions(reviews, reviews.ids, known)
    differing = reviews.differ(earlier, later)
    raters = reviews.raters.hashes
    strangers = (raters[earlier] != raters[later]) & (raters[earlier] != 0) & (raters[later] != 0)
    unexplained = differing & (reviews.updated_at[earlier] == reviews.updated_at[later])
    unexplained &= reviews.published[earlier] == reviews.published[later]
    tied = unexplained & (reviews.at[earlier] == reviews.at[later]) & (reviews.levels[earlier] != reviews.levels[later])
    if aspects and (tied := tied & reviews.published[later] & ~strangers).any() and repeats != "latest":
        first = np.argmax(tied)
        raise Invalid(
            f"{account.place(earlier[first])} and {account.place(later[first])} give one review different ratings, and"
            f" no date shows which is later; if a column such as {aspects} says what each rates, name it with"
            f" --column aspect=NAME and {CHOOSE}; or count each id's last row with --repeats latest",
            "aspects",
        )
    is_common = unexplained.sum() > 1 and 3 * unexplained.sum() >= known.sum()
    if (strangers.any() or is_common) and repeats != "latest":
        first = np.argmax(strangers if strangers.any() else unexplained)
        raise Invalid(
            f"column {column} may not identify reviews: {account.place(earlier[first])} and"
            f" {account.place(later[first])} share an item and an id, but differ; ignore the column with --column id=,"
            " or count only the latest row of each id with --repeats latest",
            "repeats",
        )
    _keep_latest(account, earlier, differing)


def settle_raters(reviews: Reviews, account: Account, repeats: Repeats | None) -> None:
    """Without an id, a rater's second row on an item may be an edit or a second purchase."""
    unidentified = account.open & reviews.raters.present & ~reviews.ids.present
    if not unidentified.any():
        return
    if repeats == "keep":
        _number_by_day(reviews, np.flatnonzero(unidentified))
        return
    earlier, later = _successions(reviews, reviews.raters, account.open & reviews.raters.present)
    concerned = unidentified[earlier] | unidentified[later]
    earlier, later = earlier[concerned], later[concerned]
    differing = reviews.differ(earlier, later)
    if repeats is None and differing.any():
        first = np.argmax(differing)
        raise Invalid(
            f"one rater has several differing rows for an item ({int(differing.sum()):,} in all, as in"
            f" {account.place(earlier[first])} and {account.place(later[first])}), and no review id tells them apart;"
            " count them all with --repeats keep, or only each rater's last with --repeats latest",
            "repeats",
        )
    _keep_latest(account, earlier, differing)


def _number_by_day(reviews: Reviews, rows: Rows) -> None:
    """A rater's rows on an item are told apart by day, so that other days' rows may come and go between files."""
    at = reviews.at[rows]
    parts = (at // times.DAY, reviews.raters.hashes[rows], reviews.source_of[rows], reviews.items.of[rows])
    order = np.lexsort((at, *parts))
    continues = np.logical_and.reduce([np.diff(part[order]) == 0 for part in parts])
    reviews.numbers[rows[order]] = _places(continues, len(rows))


def _keep_latest(account: Account, earlier: Rows, differing: Mask) -> None:
    account.skip(account.marking(earlier[differing]), SUPERSEDED)
    account.skip(account.marking(earlier), DUPLICATE)


def _places(continues: Mask, size: int) -> Rows:
    """Each member's place in its run, given whether each but the first continues the run before it."""
    places = np.arange(size)
    starts = places.copy()
    starts[1:][continues] = 0
    places -= np.maximum.accumulate(starts, out=starts)
    return places


def number_anonymous(reviews: Reviews, account: Account) -> Rows:
    """Number the rows without id or rater among their likes, and give them in an order of their own."""
    rows = np.flatnonzero(account.open & ~reviews.ids.present & ~reviews.raters.present)
    places = reviews.source_of[rows].astype(np.int64) << 32 | reviews.items.of[rows]
    contents = _contents(reviews, rows)
    order = np.lexsort((contents, places))
    rows, places, contents = rows[order], places[order], contents[order]
    reviews.numbers[rows] = _places((places[1:] == places[:-1]) & (contents[1:] == contents[:-1]), len(rows))
    return rows


def _contents(reviews: Reviews, rows: Rows) -> NDArray[np.int64]:
    contents: NDArray[np.int64] = reviews.at[rows] // 1_000_000 * 32 + reviews.levels[rows]
    return contents


def fingerprints(reviews: Reviews, anonymous: Rows) -> dict[str, str]:
    """By source, a digest of these ratings that is the same however the file is sorted or saved."""
    found = {}
    for rows in np.split(anonymous, np.flatnonzero(np.diff(reviews.source_of[anonymous])) + 1):
        if len(rows):
            items, numbers = np.unique(reviews.items.of[rows], return_counts=True)
            digest = blake2b("\0".join(map(reviews.items.ids.__getitem__, items.tolist())).encode(), digest_size=20)
            digest.update(numbers.astype("<i8").tobytes())
            digest.update(_contents(reviews, rows).astype("<i8").tobytes())
            found[reviews.sources[reviews.source_of[rows[0]]]] = digest.hexdigest()
    return found


def known_by(reviews: Reviews, rows: Mask) -> frozenset[str]:
    """The kinds of key that these rows have."""
    unidentified, raters = rows & ~reviews.ids.present, reviews.raters.present
    kinds = {BY_ID: rows & reviews.ids.present, BY_RATER: unidentified & raters, BY_ROW: unidentified & ~raters}
    return frozenset(kind for kind, found in kinds.items() if found.any())
