"""Reviews that rate several aspects, such as quality and price, with a row for each. Magento exports them so."""

import numpy as np

from ratings.errors import Invalid
from ratings.files import cells
from ratings.files.account import Codes, Mask
from ratings.files.aliases import meanings
from ratings.files.layout import Layout
from ratings.files.table import Column
from ratings.files.values import Coded, coded

CHOOSE = "list the aspects that count with --aspects, so that each review has one"


def choose_aspects(layout: Layout, anonymous: Mask, item_of: Codes) -> Column | None:
    """Skip the aspects that do not count, and give the column that may tell a review's remaining rows apart.

    Rows with an id or a rater are compared later. Nothing shows which `anonymous` rows are one review.
    """
    account, wanted = layout.table.account, set(map(cells.word, layout.options.aspects))
    column = layout.take("aspect")
    if column is None and wanted:
        raise layout.missing("the aspects", 'name it with --column aspect="NAME"')
    if column is None:
        return None if "aspect" in layout.options.columns else _unknown_column(layout)
    aspects = coded(column, cells.word)
    if unknown := sorted(wanted.difference(aspects.values)):
        raise Invalid(f"column {column} has no aspect {unknown[0]!r}; correct --aspects", "aspects")
    if wanted:
        account.skip(aspects.where(lambda aspect: aspect not in wanted), "another aspect")
    elif _differ_within_an_item(aspects, item_of, account.open & anonymous):
        raise Invalid(
            f"column {column} names several aspects, so one review may have several rows; {CHOOSE}, or count every"
            " row with --column aspect=",
            "aspects",
        )
    return column


def _differ_within_an_item(aspects: Coded[str], item_of: Codes, rows: Mask) -> bool:
    pairs = np.unique(np.column_stack([item_of[rows], aspects.codes[rows]]), axis=0).tolist()
    named = {(item, aspect) for item, code in pairs if (aspect := aspects.values[code])}
    return len(named) > len({item for item, _ in named})


def _unknown_column(layout: Layout) -> Column | None:
    used = {column for columns in layout.used.values() for column in columns}
    unknown = (column for column in layout.table.columns if column not in used and not meanings(column.name))
    return next((column for column in unknown if any(column.sample)), None)
