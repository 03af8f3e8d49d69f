"""Reading a file as an import does, without a database."""

import io
from pathlib import Path

import openpyxl
import pytest

from ratings.domain.inputs import parse
from ratings.domain.progress import quietly
from ratings.errors import Invalid
from ratings.files.formats import read_table
from ratings.files.options import ImportOptions
from ratings.files.reading import check

EXPORTS = Path(__file__).parent / "exports"


def stream(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def read(content, **given):
    options = parse(ImportOptions, given)
    return check(read_table(stream(content), options, quietly), options, options.scale)


def entries(content, **options):
    contents = read(content, **options).contents
    return list(contents.entries(contents.rows))


def counts(content, **options):
    contents = read(content, **options).contents
    written = set(contents.item_of[contents.rows].tolist())
    return {item: contents.histograms[at].tolist() for at, item in enumerate(contents.ids) if at in written}


def refusal(content, **options):
    with pytest.raises(Invalid) as caught:
        read(content, **options)
    return str(caught.value)


def workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        if merge:
            sheet.merge_cells(merge)
    book.save(saved := io.BytesIO())
    return saved.getvalue()
