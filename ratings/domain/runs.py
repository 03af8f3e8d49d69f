"""What runs record, and what callers are told about them."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ratings.domain.results import CatalogInfo, RankedItem

RunKind = Literal["nightly", "settings"]
RunState = Literal["running", "finished", "failed", "interrupted"]


@dataclass(frozen=True)
class Run:
    """One execution of the nightly job, or one change of settings.

    `model` is the model that it left in force, and `adopted` says whether it made that model. `timings` has the
    seconds of each stage. A run that was killed is `interrupted`.
    """

    catalog: str
    number: int
    kind: RunKind
    state: RunState
    started_at: datetime
    finished_at: datetime | None
    model: int | None = None
    adopted: bool = False
    items: int = 0
    ratings: int = 0
    rescored: int = 0
    alerts: int = 0
    seconds: float | None = None
    timings: dict[str, float] = field(default_factory=dict)
    error: str | None = None


@dataclass(frozen=True)
class Mover:
    """An item's place and score in two runs; None where it was not in the standings. `change` is places gained."""

    id: str
    title: str | None
    rank: int | None
    previous_rank: int | None
    change: int | None
    score: float | None
    previous_score: float | None


@dataclass(frozen=True)
class Movers:
    """How the top `depth` changed from the run `since` to the run `until`. Without two runs the lists are empty."""

    category: str | None
    depth: int
    since: Run | None
    until: Run | None
    rose: list[Mover]
    fell: list[Mover]
    entered: list[Mover]
    left: list[Mover]


@dataclass(frozen=True)
class Sample:
    """Some of an item's ratings."""

    ratings: int
    average: float | None
    counts: dict[str, int]


@dataclass(frozen=True)
class Alert:
    """An item whose ratings dated from `since` to just before `until` differ from its earlier ones.

    `values` are those that came more often than before, so `item`, `values`, `since` and `until` make the filter
    of a retraction. `reported` of the recent ratings are rises in outside counts, which cannot be retracted.
    `log_bayes_factor` is a natural logarithm; `bayes_factor` stops at 1e300, so that JSON can hold it.
    `retraction` is the id of a standing retraction that has taken ratings out of the window since.
    """

    id: str
    item: str
    title: str | None
    direction: Literal["down", "up"]
    window_days: int
    since: datetime
    until: datetime
    values: list[float]
    recent: Sample
    earlier: Sample
    reported: int
    bayes_factor: float
    log_bayes_factor: float
    state: Literal["open", "retracted", "dismissed"]
    retraction: str | None
    run: int


@dataclass(frozen=True)
class Preview:
    """The top of the ranking as it is, and as it would be under `settings`.

    Unless it is `complete`, `after` was drawn from today's leaders, and an item from far down may be missing.
    """

    settings: CatalogInfo
    before: list[RankedItem]
    after: list[RankedItem]
    complete: bool
