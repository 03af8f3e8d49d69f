"""Text with separators: CSV, TSV and their relatives."""

import csv
import io
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, islice
from typing import IO

from ratings.errors import Invalid, TooLarge
from ratings.files.account import Account
from ratings.files.grids import TOP_ROWS, Batch, Header, Row, find_header, tabulate
from ratings.files.opening import MEGABYTE
from ratings.files.options import ImportOptions
from ratings.files.table import Table

SEPARATORS = (",", ";", "\t", "|", "::")
LONGEST_LINE = 4 * MEGABYTE
_BATCH_CHARACTERS = 2**16  # small enough for a batch's rows to stay in the processor's cache
_STAND_IN = "\x1e"  # for a separator of several characters, which the csv module cannot take


def read_delimited(text: IO[str], encoding: str, options: ImportOptions, advance: Callable[[], None]) -> Table:
    separator, header, start = _dialect(text, options)
    account = Account()
    text.seek(0)
    batches = _batches(text, separator, account, start, advance)
    return tabulate(f"{encoding} text separated by {separator!r}", header, batches, account, options)


def lines_of(text: IO[str], size: int = _BATCH_CHARACTERS) -> list[str]:
    """The next whole lines, about `size` characters of them."""
    block = text.read(size) + (rest := text.readline(LONGEST_LINE))
    if len(rest) == LONGEST_LINE:
        raise TooLarge(f"a line is longer than {LONGEST_LINE:,} characters; is this a table?", "file")
    return io.StringIO(block, newline="\n").readlines()


def _dialect(text: IO[str], options: ImportOptions) -> tuple[str, Header, int]:
    """The separator that gives the best header, with that header and the first line below it."""
    top = lines_of(text, 4 * _BATCH_CHARACTERS)[: 20 * TOP_ROWS]
    if top and 4 * top[0].count("\0") > len(top[0]):
        raise Invalid("the file is not text; if it is UTF-16 without a mark, add --encoding utf-16-le", "encoding")
    readings = [
        _reading(top, separator, options) for separator in (options.separator and [options.separator]) or SEPARATORS
    ]
    _, separator, header, start = max(readings, key=lambda reading: reading[0])
    if not options.separator and not header.merit and len(header.names) == 1:
        _, separator, header, start = max([*readings, _reading(top, " ", options)], key=lambda reading: reading[0])
    return separator, header, start


def _reading(top: list[str], separator: str, options: ImportOptions) -> tuple[tuple[float, ...], str, Header, int]:
    lines, rows, _ = _cut(top, 1, separator, Account(), last=True)
    header = find_header(rows, options)
    below = [row for row in islice(rows, header.index + 1, None) if row]
    width = len(header.names)
    regular = sum(len(row) == width for row in below) / max(len(below), 1)
    merit = (header.merit, header.merit > 0 or width > 1, regular, width * len(separator) ** 2)
    start = lines[header.index] + _height(rows[header.index]) if header.index >= 0 else 1
    return merit, separator, header, start


def _batches(
    text: IO[str], separator: str, account: Account, line: int, advance: Callable[[], None]
) -> Iterator[Batch]:
    for _ in range(line - 1):
        text.readline()
    waiting: list[str] = []
    while lines := waiting + (fresh := lines_of(text)):
        starts, rows, used = _cut(lines, line, separator, account, last=not fresh)
        yield starts, rows
        waiting, line = lines[used:], line + used
        advance()


def _cut(
    lines: list[str], first: int, separator: str, account: Account, *, last: bool
) -> tuple[list[int] | range, list[Row], int]:
    """Rows, the lines that they start on, and how many lines are used up: a quoted cell may run on past them.

    Quoting is strict, since a lenient reader lets one stray quote swallow the rows after it unnoticed.
    """
    if len(separator) > 1:
        lines, separator = [line.replace(separator, _STAND_IN) for line in lines], _STAND_IN
    reader = partial(csv.reader, delimiter=separator, skipinitialspace=True)
    starts: list[int] = []
    rows: list[Row] = []
    used = 0
    while used < len(lines):
        found: list[Row] = []
        records = reader(map(lines.__getitem__, range(used, len(lines))) if used else lines, strict=True)
        try:
            found.extend(records)
            fault = ""
        except csv.Error as error:
            fault = str(error)
        if not used and len(found) == len(lines):
            return range(first, first + len(lines)), found, len(lines)
        *begun, used = accumulate(map(_height, found), initial=used)
        for line, end, row in zip(begun, [*begun[1:], used], found, strict=False):
            if end - line > 1 and separator == "\t" and _are_rows(lines[line:end], len(row)):
                for swallowed in range(first + line, first + end):
                    account.reject_line(swallowed, f"a quote on line {first + line} joins whole rows; remove it")
            else:
                starts.append(first + line)
                rows.append(row)
        if not fault or ("end of data" in fault and not last):
            break
        if loose := _loosely(lines[used], separator):
            starts.append(first + used)
            rows.append(loose)
        else:
            account.reject_line(first + used, f"a cell is longer than {csv.field_size_limit():,} characters")
        used += 1
    return starts, rows, used


def _are_rows(lines: list[str], width: int) -> bool:
    """Tab-separated files often quote nothing, and then an inch mark closes a quote that an earlier review opened."""
    return width > 1 and all(line.count("\t") == width - 1 for line in lines)


def _loosely(line: str, separator: str) -> Row:
    """A line whose quotes break the rules, as when a tool quotes nothing and a review starts with one."""
    try:
        row = next(csv.reader([line.rstrip("\n") + "\n"], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return line.rstrip("\n").split(separator) if row[-1].endswith("\n") else row


def _height(row: Row) -> int:
    return 1 + "".join(row).count("\n")
