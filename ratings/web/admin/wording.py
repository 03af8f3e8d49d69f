"""Numbers, times and names as the pages say them."""

import math
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any

from jinja2 import pass_context
from jinja2.runtime import Context

from ratings.domain import reasons
from ratings.domain.plurals import counted

METHODS = {
    "utility": ("Balanced", "The estimate, less a margin for doubt. It suits most shops."),
    "mean": ("Best estimate", "The likeliest true average. New items can reach the top quickly."),
    "lower_bound": ("Proven first", "The least that an item is surely worth. It favours items with many ratings."),
}
WATCHLISTS = {
    "bad": ("Most likely bad", "The items with the highest chance of a true average in the lower half of the scale."),
    "divisive": ("Most divisive", "Items that some love and others hate. Look for a sizing or description problem."),
    "uncertain": ("Need more ratings", "Items that we know least about. Ask their buyers for a review first."),
}
SETTINGS = {
    "method": "Method",
    "unrated": "Unrated items",
    "risk_aversion": "Caution",
    "credibility": "Certainty",
    "half_life_days": "Half-life in days",
    "unverified_weight": "Weight of unverified ratings",
    "utilities": "Worth of each rating",
    "prior": "Starting ratings",
    "popularity": "Use popularity",
}
CHOICES = {
    "method": {method: label for method, (label, _) in METHODS.items()},
    "unrated": {"last": "Come last", "prior": "Rank as a typical item"},
    "popularity": {"false": "No", "true": "Yes"},
}
BLANKS = {"risk_aversion": "Automatic", "half_life_days": "No ageing", "utilities": "Face value", "prior": "Learned"}
NOTICES = {
    "retracted": "Retracted. These ratings no longer count, and the scores are up to date.",
    "restored": "Undone. These ratings count again, unless another retraction holds them.",
    "dismissed": "Alert dismissed. Only later ratings can raise another for this item.",
    "saved": "Settings saved. Every item has been scored again.",
    "ran": "The run has finished.",
}
_NOTHING = "–"


@pass_context
def figure(context: Context, value: float | None) -> str:
    return _NOTHING if value is None else reasons.figure(value, context["visit"].scale)


@pass_context
def level(context: Context, value: float | str) -> str:
    """A rating's value, or its label, with the unit of the scale."""
    scale = context["visit"].scale
    label: str = scale.labels[scale.level(value)]
    return f"{label} ★" if scale.name in ("stars", "half-stars") else label


def number(value: int | None) -> str:
    return _NOTHING if value is None else f"{value:,}"


def day(value: date) -> str:
    return f"{value.day} {value:%b %Y}"


def moment(value: datetime | None) -> str:
    return _NOTHING if value is None else f"{day(value)}, {value:%H:%M}"


def ago(value: datetime) -> str:
    seconds = (datetime.now(UTC) - value).total_seconds()
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if seconds >= length:
            return f"{counted(int(seconds // length), unit)} ago"
    return "just now"


def odds(log_factor: float) -> str:
    """A Bayes factor, from its natural logarithm."""
    for power, name in ((12, "trillion"), (9, "billion"), (6, "million")):
        if log_factor >= power * math.log(10):
            return f"over a {name} to one"
    return f"{round(math.exp(log_factor), -3):,.0f} to one"


def sentence(message: str) -> str:
    return message[:1].upper() + message[1:] + ("" if message.endswith((".", "?")) else ".")


FILTERS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (figure, level, number, counted, day, moment, ago, odds, sentence, reasons.chance)
}
