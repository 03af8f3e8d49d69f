"""What a file says about items: which one each row is about, and their titles, categories and parents."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ratings.domain import fields, limits
from ratings.domain.entries import DEFAULT_SOURCE, Description, ItemEntry
from ratings.domain.fields import shown
from ratings.domain.scale import Scale
from ratings.errors import Invalid
from ratings.files import cells
from ratings.files.account import Account, Codes, Mask, Rows
from ratings.files.contents import Contents, by_item
from ratings.files.kinds import no_ratings, refuse_unread_ratings
from ratings.files.layout import Layout
from ratings.files.statuses import read_active
from ratings.files.table import BETWEEN_MEMBERS, Column
from ratings.files.values import Coded, as_ids, coded, constant, in_order

Value = TypeVar("Value")
StoredParents = Callable[[], Mapping[str, str]]

_MISREAD_UTF8 = re.compile("[ÂÃ][\xa0-\xbf]|â€")


@dataclass(frozen=True)
class Items:
    """The sorted `ids`, and the place among them `of` each row's item."""

    ids: list[str]
    of: Codes

    @cached_property
    def names(self) -> NDArray[np.object_]:
        """`ids` as an array, to look up many at once."""
        return np.array(self.ids, object)


def read_items(layout: Layout, needed: Mask) -> Items:
    """Rows without an item, such as reviews of the shop itself, are skipped."""
    account = layout.table.account
    if layout.options.item:
        _refuse_several_items(layout)
        return Items(*constant(layout.options.item, len(account.open)))
    column = layout.take("item") or next(iter(layout.filled("title")), None)
    if column is None:
        fix = 'name it with --column item="NAME", or give --item ID if the file is about one item'
        raise layout.missing("the items' ids", fix)
    layout.used["item"] = [column]
    read = _not_misread if layout.table.format.startswith(("cp1252", "latin")) else cells.identifier
    names = coded(as_ids(column), cells.identifier if layout.options.encoding else read)
    if (unnamed := names.blank & needed & account.open).any():
        _refuse_gaps(layout, column, unnamed)
    account.skip(names.blank, "no item")
    return Items(*in_order(names.reject_faults(account)))


def _not_misread(cell: str) -> str | None:
    if _MISREAD_UTF8.search(cell):
        raise Invalid(f"{shown(cell)} looks like UTF-8 in a file that is not; choose with --encoding utf-8 or cp1252")
    return cells.identifier(cell)


def _refuse_several_items(layout: Layout) -> None:
    for column in layout.filled("item", "anywhere")[:1]:
        if len(names := {name.strip() for name in column.distinct()[0]} - {""}) > 1:
            raise Invalid(
                f"--item is for a file about one item, but column {column} names {len(names):,}; leave out --item,"
                " or add --column item= to count them all as one",
                "item",
            )


def _refuse_gaps(layout: Layout, column: Column, unnamed: Mask) -> None:
    """Skipping rows that another column does identify would lose their ratings."""
    for other in layout.filled("item"):
        known = unnamed & coded(other, cells.identifier).where(lambda name: name not in (None, "0"))
        if known.any():
            raise Invalid(
                f"column {column} is empty in {int(known.sum()):,} rows where {other} is not, first in"
                f" {layout.table.account.place(np.argmax(known))}; choose the ids with --column item={other}, or skip"
                f" those rows with --column item={column}",
                "columns",
            )


def read_sources(layout: Layout) -> tuple[list[str], Codes]:
    """Review tools use `source` for how a review came in, so only our own layout has it read unasked."""
    options, account = layout.options, layout.table.account
    is_ours = [column.key for column in layout.used.get("item", ())] == ["item"] or "source" in options.columns
    column = layout.take("source") if is_ours and not options.source else None
    if column is None:
        return constant(options.source or DEFAULT_SOURCE, len(account.open))
    return in_order(coded(column, lambda cell: cells.source(cell) or DEFAULT_SOURCE).reject_faults(account))


def read_descriptions(
    layout: Layout, items: Items, stored: StoredParents, *, is_list: bool = False
) -> dict[str, Description]:
    """Blank cells change nothing, except that a product list unlinks the variants that it gives no parent."""
    account = layout.table.account
    titles = _read(layout, "title", cells.title)
    column = layout.take("category")
    separator = layout.options.category_separator
    categories = coded(column, _category_reader(column, separator)).reject_faults(account) if column else None
    active = read_active(layout)
    parents = _read_parents(layout, items, stored, is_list=is_list)
    found: dict[str, Description] = {}
    for item, title in _pairs(items, titles, account):
        found.setdefault(item, {})["title"] = title
    for item, is_active in _pairs(items, active, account):
        found.setdefault(item, {})["active"] = is_active
    for item, parent in _pairs(items, parents, account):
        found.setdefault(item, {})["parent"] = parent if parent and parent != item else None
    for item, names in reversed(list(_pairs(items, categories, account))):
        changes = found.setdefault(item, {})
        merged = dict.fromkeys([*changes.get("categories", ()), *names])
        changes["categories"] = list(merged)[: limits.CATEGORIES_PER_ITEM]
    return found


def _read(layout: Layout, field: str, read: Callable[[str], Value | None]) -> Coded[Value] | None:
    column = layout.take(field)
    return coded(column, read).reject_faults(layout.table.account) if column else None


def _pairs(items: Items, values: Coded[Value] | None, account: Account) -> Iterator[tuple[str, Value]]:
    """Each item with each value that its rows give. Its commonest comes last, or of equals its earliest."""
    if values is None:
        return
    keys = (items.of[account.open].astype(np.int64) << 32) + values.codes[account.open]
    keys, firsts, numbers = np.unique(keys, return_index=True, return_counts=True)
    for key in keys[np.lexsort((-firsts, numbers))].tolist():
        if (value := values.values[key & 0xFFFFFFFF]) is not None:
            yield items.ids[key >> 32], value


def _category_reader(column: Column, separator: str | None) -> Callable[[str], list[str] | None]:
    """A comma may be part of a name, so it separates only under a plural, and where nothing else does."""
    used = [mark for mark in (BETWEEN_MEMBERS, "|", ";", "\n") if any(mark in chunk for chunk in column.chunks)]
    is_plural = column.key.endswith(("s", "kategorien"))
    separator = separator or next(iter(used), "," if is_plural else BETWEEN_MEMBERS)
    between = re.compile(rf"(?<!\\){re.escape(separator)}|{BETWEEN_MEMBERS}")

    def read(cell: str) -> list[str] | None:
        paths = between.split(unicodedata.normalize("NFC", cells.unprotected(cell)).replace("&amp;", "&"))
        names = (name.replace("\\,", ",").strip() for path in paths for name in reversed(re.split(" [>›»] ", path)))
        kept = [fields.text(name, "category") for name in dict.fromkeys(names) if name.lower() not in cells.BLANKS]
        if len(kept) > limits.CATEGORIES_PER_ITEM:
            raise Invalid(f"an item can have at most {limits.CATEGORIES_PER_ITEM} categories, not {len(kept)}")
        return kept or None

    return read


def _read_parents(layout: Layout, items: Items, stored: StoredParents, *, is_list: bool) -> Coded[str] | None:
    account = layout.table.account
    column = layout.take("parent")
    if column is None and is_list and layout.named("parent"):
        column = layout.use("parent", layout.named("parent")[0])
    if column is None:
        return None
    nobody = {None} if "0" in items.ids else {None, "0"}  # shops' databases write 0 for no parent
    known_as = _other_ids(layout, items, column) if is_list else {}

    def read(cell: str) -> str | None:
        parent = cells.identifier(cell, "parent")
        parent = known_as.get(parent, parent)
        return parent if parent not in nobody else "" if is_list else None

    parents = coded(as_ids(column), read).reject_faults(account)
    _reject_nesting(items, parents, stored(), account)
    return parents


def _other_ids(layout: Layout, items: Items, parent: Column) -> dict[str | None, str]:
    """A list read by SKU may name its parents by row id, or the other way round. WooCommerce writes id:7."""
    found: dict[str | None, str] = {}
    for column in layout.table.columns:
        if column.key in ("id", "entityid", "productid", "sku") and column is not parent and column.filled:
            names = coded(as_ids(column), cells.identifier)
            for item, name in _pairs(items, names, layout.table.account):
                found[name] = found[f"id:{name}"] = item
    own = set(items.ids)
    return {name: item for name, item in found.items() if name not in own}


def _reject_nesting(items: Items, parents: Coded[str], stored: Mapping[str, str], account: Account) -> None:
    sent = dict(_pairs(items, parents, account))
    links = {item: parent for item, parent in {**stored, **sent}.items() if parent and parent != item}
    heads = Counter(links.values())
    nested = {
        item: links[item] if links[item] in links else item
        for item in sent
        if item in links and (links[item] in links or item in heads)
    }
    rows = np.array([item in nested for item in items.ids])[items.of]

    def cause(row: int) -> str:
        middle = nested[items.ids[items.of[row]]]
        return f"{shown(middle)} would be both a parent and a variant; link all variants to the top item"

    account.reject(rows, cause)


def read_products(layout: Layout, scale: Scale, stored: StoredParents) -> Contents[ItemEntry]:
    account = layout.table.account
    if not any(layout.named(field) for field in ("title", "category", "parent", "active")):
        raise no_ratings(layout)
    items = read_items(layout, account.open)
    descriptions = read_descriptions(layout, items, stored, is_list=True)
    if len(layout.used) < 2 - bool(layout.options.item):
        raise no_ratings(layout)
    rows = by_item(account.open, items.of)
    further = account.marking(rows[1:][np.diff(items.of[rows]) == 0])
    refuse_unread_ratings(layout, repeated=bool(further.any()))
    account.skip(further, "merged with another row of the item")

    def entries(rows: Rows) -> list[ItemEntry]:
        ids = map(items.ids.__getitem__, items.of[rows].tolist())
        return [ItemEntry(item, descriptions.get(item, {})) for item in ids]

    histograms = np.zeros((len(items.ids), len(scale.values)), np.int64)
    return Contents(scale, items.ids, items.of, rows[account.open[rows]], entries, histograms, descriptions)
