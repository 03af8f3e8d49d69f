"""What callers send. These models check it for every interface, and describe it in the OpenAPI document."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    StrictBool,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from ratings.domain import fields, limits, times
from ratings.domain.entries import (
    DEFAULT_SOURCE,
    CountsEntry,
    Description,
    ItemEntry,
    RatingEntry,
    RatingFilter,
    check_each,
)
from ratings.domain.scale import LARGEST_VALUE, MOST_LEVELS, SCALES, Scale, parse_scale
from ratings.domain.settings import METHODS, Method, Settings
from ratings.errors import Invalid, TooLarge


def _named(check: Any, **options: int) -> PlainValidator:
    """Run one of the shared checks, which name the field in their messages."""

    def validate(value: object, info: ValidationInfo) -> Any:
        return check(value, info.field_name or "value", **options)

    return PlainValidator(validate)


def _string(longest: int) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "minLength": 1, "maxLength": longest})


_TIME = WithJsonSchema({"type": "string", "description": "ISO 8601; UTC unless it has an offset"})
_SCALE = {"anyOf": [{"enum": list(SCALES)}, {"type": "array", "items": {"type": "number"}, "minItems": 2}]}
_COUNT = {"type": "integer", "minimum": 0, "maximum": limits.COUNT}

Id = Annotated[str, _named(fields.text), _string(limits.ID_LENGTH)]
Name = Annotated[str, _named(fields.text, longest=limits.NAME_LENGTH), _string(limits.NAME_LENGTH)]
Text = Annotated[str, _named(fields.text, longest=limits.TEXT_LENGTH), _string(limits.TEXT_LENGTH)]
Rater = Annotated[str, PlainValidator(lambda value: fields.rater(value)), _string(limits.ID_LENGTH)]
Time = Annotated[int, _named(times.instant), _TIME]
PastTime = Annotated[int, _named(times.past_instant), _TIME]
Count = Annotated[int, _named(fields.whole_number, lowest=0, highest=limits.COUNT), WithJsonSchema(_COUNT)]
Value = Annotated[Any, WithJsonSchema({"anyOf": [{"type": "number"}, {"enum": ["down", "up"]}]})]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
ScaleField = Annotated[Scale, PlainValidator(parse_scale), WithJsonSchema(_SCALE)]
CatalogName = Annotated[
    str,
    PlainValidator(fields.catalog_name),
    WithJsonSchema({"type": "string", "pattern": f"^{fields.CATALOG_NAME}$"}),
]
MethodField = Annotated[
    Method,
    PlainValidator(partial(fields.choice, field="method", choices=METHODS)),
    WithJsonSchema({"enum": list(METHODS)}),
]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, hide_input_in_errors=True)


class RatingInput(Input):
    """A rating, or a new version of one. It needs an `id`, a `rater` or both."""

    item: Id
    value: Value = None
    id: Id | None = None
    rater: Rater | None = None
    at: PastTime | None = None
    updated_at: PastTime | None = None
    published: StrictBool = True
    verified: StrictBool = True
    source: Name = DEFAULT_SOURCE

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.id is None and self.rater is None:
            raise Invalid("a rating needs an id or a rater, so that sending it twice counts it once", "id")
        if self.value is None and self.published:
            raise Invalid("a published rating needs a value", "value")
        return self

    def entry(self) -> RatingEntry:
        return RatingEntry(**self.__dict__)


class CountsInput(Input):
    """An item's running totals at one source, by value. Levels left out are zero."""

    item: Id
    counts: Annotated[dict[Any, Count], Field(max_length=MOST_LEVELS)]
    source: Name = DEFAULT_SOURCE
    at: PastTime | None = None

    def entry(self) -> CountsEntry:
        return CountsEntry(self.item, self.counts, self.source, self.at)


class ItemInput(Input):
    """Only the fields sent are changed, and null clears one."""

    id: Id
    title: Text | Literal[""] | None = None
    categories: Annotated[list[Id], Field(max_length=limits.CATEGORIES_PER_ITEM)] | None = None
    active: StrictBool | None = None
    parent: Id | None = None

    def entry(self) -> ItemEntry:
        changes, sent = Description(), self.model_fields_set
        if "title" in sent:
            changes["title"] = self.title or None
        if "categories" in sent:
            changes["categories"] = list(dict.fromkeys(self.categories or ()))
        if "active" in sent:
            changes["active"] = self.active is not False
        if "parent" in sent:
            changes["parent"] = self.parent
        return ItemEntry(self.id, changes)


class FilterInput(Input):
    """Ratings that match every field given. `since` is inclusive and `until` exclusive."""

    item: Id | None = None
    id: Id | None = None
    rater: Rater | None = None
    source: Name | None = None
    values: Annotated[tuple[Value, ...], Field(min_length=1, max_length=MOST_LEVELS)] | None = None
    since: Time | None = None
    until: Time | None = None

    def filter(self) -> RatingFilter:
        return RatingFilter(*(getattr(self, name) for name in RatingFilter._fields))


class RetractionInput(FilterInput):
    """Hold the ratings that match. With `dry_run`, only say what would be held."""

    note: Text | None = None
    dry_run: StrictBool = False


class ErasureInput(Input):
    rater: Rater


_Utility = Annotated[Number, Field(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
_PseudoCount = Annotated[Number, Field(ge=0.001)]
_Prior = Annotated[
    Annotated[tuple[_PseudoCount, ...], Field(max_length=MOST_LEVELS)] | Literal["learned"],
    BeforeValidator(lambda prior: fields.choice(prior, "prior", ["learned"]) if isinstance(prior, str) else prior),
]


class SettingsInput(Input):
    """Only the settings sent are changed, and null restores a default."""

    scale: ScaleField | None = None
    method: MethodField | None = None
    credibility: Annotated[Number, Field(ge=0.5, le=0.995)] | None = None
    risk_aversion: Annotated[Number, Field(ge=0)] | None = None
    utilities: Annotated[tuple[_Utility, ...], Field(max_length=MOST_LEVELS)] | None = None
    prior: _Prior | None = None
    popularity: StrictBool | None = None
    half_life_days: Annotated[Number, Field(ge=0.01, le=1e6)] | None = None
    unverified_weight: Annotated[Number, Field(ge=0, le=1)] | None = None
    unrated: Literal["last", "prior"] | None = None

    def applied_to(self, settings: Settings, scale: Scale) -> Settings:
        sent = {name: getattr(self, name) for name in self.model_fields_set - {"name", "scale"}}
        changed = Settings(**{name: v for name, v in (asdict(settings) | sent).items() if v is not None})
        changed.check(scale)
        return changed


class CatalogInput(SettingsInput):
    """A new catalog. The scale is `stars` unless given."""

    name: CatalogName


Parsed = TypeVar("Parsed", bound=BaseModel)


def parse(model: type[Parsed], data: object) -> Parsed:
    """Check one input, raising `Invalid` for its first fault. An instance of the model has been checked."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise _explained(error, model) from None


def parse_many(model: type[Parsed], data: Iterable[object], what: str) -> list[Parsed]:
    return check_each(partial(parse, model), fields.batch(data, what))


def _explained(error: ValidationError, model: type[BaseModel]) -> Invalid:
    fault = error.errors(include_input=False)[0]
    field = str(fault["loc"][0]) if fault["loc"] else None
    if isinstance(cause := fault.get("ctx", {}).get("error"), Invalid):
        return type(cause)(str(cause), field or cause.field)
    if fault["type"] == "extra_forbidden":
        known = ", ".join(model.model_fields)
        return Invalid(f"unknown field {fields.shown(field)}; the fields are {known}", str(field)[:64])
    if fault["type"] == "missing":
        return Invalid(f"{field} is required", field)
    if fault["type"] == "model_type":
        return Invalid(f"expected an object with the fields {', '.join(model.model_fields)}")
    message = fault["msg"].replace("Tuple", "List").replace("tuple", "list")
    kind = TooLarge if fault["type"] == "too_long" else Invalid
    return kind(f"{field or 'input'}: {message[0].lower()}{message[1:]}", field)
