"""Whether each review is published and verified, and whether each product is active."""

from functools import partial

import numpy as np

from ratings.files import cells
from ratings.files.account import Account, Mask
from ratings.files.layout import Layout
from ratings.files.table import Column
from ratings.files.values import Coded, coded

_MAGENTO = {"2": False, "3": False}  # pending and not approved
_TWO_SENSES = ("state", "visibility")


def read_published(layout: Layout, rated: Mask) -> Mask:
    """A review is published unless some column says otherwise. Only in a `rated` row does a blank status say so."""
    account = layout.table.account
    statuses = {column: _read_statuses(layout, column) for column in _status_columns(layout)}
    published = np.ones(len(account.open), np.bool_)
    for status in statuses.values():
        published &= status.where(lambda shown: shown is not False)
    for column in layout.filled("hidden"):
        read = partial(cells.flag, vocabulary=cells.FLAGS, fix="ignore the column with --column hidden=")
        hidden = coded(layout.use("hidden", column), _is_set if column.key.endswith(("at", "on")) else read)
        published &= ~hidden.reject_faults(account).where(bool)
    return published & ~_left_blank(statuses, published & rated, account)


def _read_statuses(layout: Layout, column: Column) -> Coded[bool]:
    if layout.options.published:
        return coded(layout.use("published", column), partial(_listed, layout.options.published))
    fix = "list the statuses that count with --published, or ignore the column with --column published="
    vocabulary = cells.STATUSES | (_MAGENTO if column.key.endswith("statusid") else {})
    read = partial(cells.flag, vocabulary=vocabulary, fix=fix)
    return coded(layout.use("published", column), read).reject_faults(layout.table.account)


def _left_blank(statuses: dict[Column, Coded[bool]], among: Mask, account: Account) -> Mask:
    """The rows that a blank withholds. In a column that only ever says one thing, a blank means the other.

    Where a column says both, another must settle the row. A blank that means no beside a yes is in doubt too.
    """
    withheld, approved = account.marking([]), account.marking([])
    for status in statuses.values():
        approved |= status.where(bool)
    for column, status in statuses.items():
        if True in status.values:
            blank = status.blank & among
            doubtful = blank & (~approved if False in status.values else approved)
            cause = (
                f"column {column}: cannot tell whether a blank status means published; list the statuses that count"
                " with --published, adding the word blank if it does"
            )
            account.reject(doubtful, cause)
            withheld |= blank & ~approved & ~doubtful
    return withheld


def _status_columns(layout: Layout) -> list[Column]:
    columns = layout.filled("published")
    if "published" not in layout.options.columns:
        columns = [column for column in columns if column.key not in _TWO_SENSES or _has_statuses(column, layout)]
        # Judge.me shows uncurated reviews when it publishes automatically, and then says so in another column.
        columns = [column for column in columns if column.key != "curated"] or columns
    wanted = set(map(cells.word, layout.options.published))
    return [column for column in columns if wanted & set(map(cells.word, column.distinct()[0]))] or columns


def _has_statuses(column: Column, layout: Layout) -> bool:
    """`state` may as well be where the reviewer lives (OK is Oklahoma), and `visibility` a list of storefronts."""
    words = {word for word in map(cells.word, column.distinct()[0]) if len(word) != 2}
    return bool(words & {*cells.STATUSES, *map(cells.word, layout.options.published)})


def _listed(published: tuple[str, ...], cell: str) -> bool:
    return (cells.word(cell) or "blank") in map(cells.word, published)


def _is_set(cell: str) -> bool:
    return bool(cells.word(cell).strip("0:"))


def read_verified(layout: Layout) -> Mask:
    """A column that only ever says yes leaves the others blank. Otherwise a blank is taken as verified."""
    account = layout.table.account
    column = layout.take("verified")
    if column is None:
        return np.ones(len(account.open), np.bool_)
    fix = "ignore the column with --column verified="
    marks = coded(column, partial(cells.flag, vocabulary=cells.VERIFICATIONS, fix=fix)).reject_faults(account)
    when_blank = False in marks.values or True not in marks.values
    return marks.where(lambda mark: when_blank if mark is None else mark)


def read_active(layout: Layout) -> Coded[bool] | None:
    """A product is inactive if any column says so: Shopify exports a draft as published."""
    read = partial(cells.flag, vocabulary=cells.STATUSES, fix="ignore the column with --column active=")
    columns = [coded(layout.use("active", column), read) for column in layout.filled("active")]
    if not columns:
        return None
    choices: list[bool | None] = [None, True, False]
    codes = [flags.reject_faults(layout.table.account).array(choices.index, np.int32) for flags in columns]
    return Coded(choices, np.max(codes, axis=0), {})
