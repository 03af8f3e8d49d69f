"""What is known about an item: its counts, and how much each rating weighs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import mul

Counts = list[int]


@dataclass(frozen=True)
class Weighting:
    """Times are in microseconds. Without a half-life `as_of` is 0, so that equal rules compare equal."""

    half_life: float | None
    as_of: int
    unverified: float

    @cached_property
    def plain(self) -> bool:
        return self.half_life is None and self.unverified == 1

    def decay(self, at: int) -> float:
        """2^(−age / half-life), where the age runs up to `as_of`; anything later weighs 1."""
        if self.half_life is None or at >= self.as_of:
            return 1.0
        return float(2.0 ** ((at - self.as_of) / self.half_life))

    def of_rating(self, at: int, verified: bool) -> float:
        return self.decay(at) * (1.0 if verified else self.unverified)

    def of_counts(self, history: Iterable[tuple[int, Sequence[int]]], levels: int) -> list[float]:
        """The weight per level of one source's totals, given oldest first with their times.

        A rise is dated when it was reported. A fall does not say which ratings went, so all shrink alike.
        """
        weights: list[float] = [0.0] * levels
        before: Sequence[int] = [0] * levels
        for at, counts in history:
            decay = self.decay(at)
            weights = [
                weight + (new - old) * decay if new >= old else weight * new / old
                for weight, old, new in zip(weights, before, counts, strict=True)
            ]
            before = counts
        return weights

    def follows(self, earlier: "Weighting") -> bool:
        """Whether this is the same rule at a later time."""
        same_rule = (self.half_life, self.unverified) == (earlier.half_life, earlier.unverified)
        return same_rule and self.as_of >= earlier.as_of


@dataclass(slots=True)
class Tally:
    """The evidence of an item and its variants, derived from history and moved by every write.

    `ratings` counts the standing ratings and `reported` holds the latest counts, both by source.
    `estimates` names the sources whose histogram was estimated from an average, each with what its sum of
    values lacks to give that average. The weights are per level, and empty under a plain weighting.
    """

    ratings: dict[str, Counts] = field(default_factory=dict)
    reported: dict[str, Counts] = field(default_factory=dict)
    estimates: dict[str, float] = field(default_factory=dict)
    rating_weights: list[float] = field(default_factory=list)
    reported_weights: list[float] = field(default_factory=list)

    def count(self, source: str, level: int, change: int, levels: int) -> None:
        counts = self.ratings.get(source) or self.ratings.setdefault(source, [0] * levels)
        counts[level] += change
        if change < 0 and not any(counts):
            del self.ratings[source]

    def weigh(self, level: int, change: float, levels: int) -> None:
        weights = self.rating_weights = self.rating_weights or [0.0] * levels
        # Rounding must leave neither a negative weight nor a trace of a level's last rating.
        standing = any(counts[level] for counts in self.ratings.values())
        weights[level] = max(weights[level] + change, 0.0) if standing else 0.0

    def by_source(self) -> dict[str, Counts]:
        if not self.reported:
            return self.ratings
        both = self.ratings.keys() & self.reported.keys()
        return self.ratings | self.reported | {s: added([self.ratings[s], self.reported[s]]) for s in both}

    def counts(self, levels: int) -> Counts:
        return added([*self.ratings.values(), *self.reported.values()] or [[0] * levels])

    def evidence(self, weighting: Weighting, levels: int) -> Sequence[float]:
        """What is added to the prior. Weights are rounded so that the order of additions breaks no tie."""
        if weighting.plain:
            return self.counts(levels)
        none = [0.0] * levels
        parts = zip(self.rating_weights or none, self.reported_weights or none, strict=True)
        return [round(rated + reported, 11) for rated, reported in parts]


def added(parts: Sequence[Counts]) -> Counts:
    return parts[0] if len(parts) == 1 else [sum(level) for level in zip(*parts, strict=True)]


def average(counts: Sequence[int], values: Sequence[float], lacking: float = 0.0) -> float | None:
    total = sum(counts)
    return sum(map(mul, values, counts), lacking) / total if total else None


def shortfall(counts: Sequence[int], values: Sequence[float], average: float) -> float:
    """What the sum of values lacks to give the average that the counts were estimated from."""
    return average * sum(counts) - sum(map(float.__mul__, values, counts))
