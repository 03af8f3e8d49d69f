"""What a caller may say about a file. Every field can be given as text, as a query or a form sends it."""

import io
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from ratings.domain.fields import shown
from ratings.domain.inputs import Id, Input, Name, PastTime, ScaleField
from ratings.errors import Invalid
from ratings.files.aliases import FIELDS, SYNONYMS, level_of

DateOrder = Literal["day-first", "month-first", "year-first"]
Repeats = Literal["keep", "latest"]
Zero = Literal["unrated", "rating"]


def _columns(given: object) -> dict[str, str]:
    """From a mapping, a list of FIELD=COLUMN, or such lines in one text."""
    if isinstance(given, str):
        given = given.splitlines()
    if isinstance(given, Mapping):
        given = [f"{field}={'' if column is None else column}" for field, column in given.items()]
    if not isinstance(given, list | tuple):
        raise Invalid("columns must map fields to columns, as in item=SKU", "columns")
    lines = (line for text in given for line in str(text).splitlines() if line.strip())
    return dict(map(_column, lines))


def _column(text: str) -> tuple[str, str]:
    field, equals, column = (part.strip() for part in text.partition("="))
    field = SYNONYMS.get(field.lower(), field.lower())
    if not equals or (field not in FIELDS and not re.fullmatch(r"ratings_\d\d?([._]5)?", field)):
        raise Invalid(
            f"--column takes FIELD=NAME or FIELD=POSITION, not {shown(text)};"
            f" the fields are {', '.join(FIELDS)} and ratings_1, ratings_2, ...",
            "columns",
        )
    return field if field in FIELDS else f"ratings_{level_of(field):g}", column.strip('"')


def _encoding(name: object) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding=str(name))
    except (LookupError, ValueError):
        raise Invalid(f"unknown encoding {shown(name)}; try utf-8, utf-16 or cp1252", "encoding") from None
    return str(name)


def _separator(text: object) -> str:
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(text), str(text))
    if not 0 < len(separator) <= 4 or re.search('["\r\n\0]', separator):
        raise Invalid(f"{shown(text)} cannot separate cells; give one such as ';' or tab", "separator")
    return separator


def _words(given: object) -> object:
    return given.split(",") if isinstance(given, str) else given


_TEXT = WithJsonSchema({"type": "string"})
_PAIRS = WithJsonSchema({"type": "array", "items": {"type": "string"}, "description": "FIELD=COLUMN"})


class ImportOptions(Input):
    """Most files need none of these. A refusal names the one that settles it."""

    scale: ScaleField | None = None
    columns: Annotated[dict[str, str], PlainValidator(_columns), _PAIRS] = Field(default_factory=dict)
    item: Id | None = None
    source: Name | None = None
    encoding: Annotated[str, PlainValidator(_encoding), _TEXT] | None = None
    separator: Annotated[str, PlainValidator(_separator), _TEXT] | None = None
    category_separator: Annotated[str, PlainValidator(_separator), _TEXT] | None = None
    sheet: str | None = None
    dates: DateOrder | None = None
    zero: Zero | None = None
    published: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    aspects: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    as_counts: bool = False
    repeats: Repeats | None = None
    replace: bool = False
    as_of: PastTime | None = None
    skip_bad: bool = False
    dry_run: bool = False

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        """A form sends the fields that were left empty too."""
        if not isinstance(data, Mapping):
            return data
        return {name: value for name, value in data.items() if value is not None and value != ""}
