"""The geometry of the charts. Positions are percentages, so a chart fits any width while its text keeps its size."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from ratings.domain.insight import Curve, History
from ratings.domain.scale import Scale
from ratings.domain.summary import Volume
from ratings.web.admin import wording

DAYS_SHOWN = {"day": 90, "week": 730, "month": 36_500}


class Tick(NamedTuple):
    at: float
    label: str


class Bar(NamedTuple):
    x: float
    width: float
    top: float
    label: str


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[Tick] = field(default_factory=list)

    def at(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)


@dataclass(frozen=True)
class Chart:
    """`paths` are in a box of 100 by 100, each under its CSS class."""

    x: Axis
    y: Axis
    paths: list[tuple[str, str]] = field(default_factory=list)
    bars: list[Bar] = field(default_factory=list)


def rating_axis(values: Iterable[float | None], scale: Scale) -> Axis:
    """The part of the scale that holds the values, widened to round numbers."""
    known = [value for value in values if value is not None] or scale.values
    margin = scale.range / 200
    low, high = max(min(known) - margin, scale.values[0]), min(max(known) + margin, scale.values[-1])
    step = _round_step((high - low) / 5)
    low, high = math.floor(low / step + 1e-9) * step, math.ceil(high / step - 1e-9) * step
    percent = scale.name == "votes"
    return _axis(max(low, scale.values[0]), min(high, scale.values[-1]), step, 100 if percent else 1, "%" * percent)


def volume(periods: Sequence[Volume], *, monthly: bool) -> Chart:
    most = max(1, *(period.ratings for period in periods))
    step = max(_round_step(most / 4), 1)
    y, width = _axis(0, math.ceil(most / step) * step, step), 100 / len(periods)

    def name(start: date) -> str:
        return f"{start:%b %Y}" if monthly else f"{start.day} {start:%b}"

    bars = [
        Bar((n + 0.12) * width, 0.76 * width, 100 - y.at(p.ratings), f"{name(p.start)}: {p.ratings:,}")
        for n, p in enumerate(periods)
    ]
    labelled = sorted({int((quarter + 0.5) * len(periods) / 4) for quarter in range(4)})
    return Chart(Axis(0, 1, [Tick((n + 0.5) * width, name(periods[n].start)) for n in labelled]), y, bars=bars)


def densities(scale: Scale, **curves: Curve) -> Chart:
    """Curves by CSS class. Each is drawn at its own height, or a sharp one would flatten the rest."""
    x = rating_axis([end for curve in curves.values() for end in (curve.x[0], curve.x[-1])], scale)
    paths, tallest = [], max(max(curve.y) for curve in curves.values())
    for name, curve in curves.items():
        peak = max(curve.y) or 1.0
        height = 96 * max(peak / (tallest or 1.0), 0.3) / peak
        outline = " ".join(f"{x.at(at)},{100 - height * y:.2f}" for at, y in zip(curve.x, curve.y, strict=True))
        paths.append((f"curve {name}", f"M{x.at(curve.x[0])},100 {outline} {x.at(curve.x[-1])},100"))
    return Chart(x, Axis(0, 1), paths)


def timeline(history: History, scale: Scale) -> Chart | None:
    """The estimate in its band, and the plain average, up to today. None until there are two periods to join."""
    if len(history.points) < 2:
        return None
    end = max(datetime.now(UTC).date(), history.points[-1].date) + timedelta(1)
    start = min(max(history.points[0].date, end - timedelta(DAYS_SHOWN[history.by])), end - timedelta(4))
    ends = [*(point.date for point in history.points[1:]), end]
    spans = [(point, until) for point, until in zip(history.points, ends, strict=True) if until > start]
    x = _date_axis(start, end)
    y = rating_axis([v for point, _ in spans for v in (point.lower_bound, point.upper_bound, point.average)], scale)
    band, lines, joined = [], {"average": "", "mean": ""}, set()
    for point, until in spans:
        left, right = x.at(point.date.toordinal()), x.at(until.toordinal())
        if point.lower_bound is not None and point.upper_bound is not None:
            band.append(
                f"M{left},{100 - y.at(point.lower_bound):.2f}H{right}V{100 - y.at(point.upper_bound):.2f}H{left}Z"
            )
        values = {name: value for name in lines if (value := getattr(point, name)) is not None}
        for name, value in values.items():
            lines[name] += f"{'L' if name in joined else 'M'}{left},{100 - y.at(value):.2f}H{right}"
        joined = set(values)
    return Chart(x, y, [("band", "".join(band)), *((f"line {name}", path) for name, path in lines.items())])


def _date_axis(start: date, end: date) -> Axis:
    axis, span = Axis(start.toordinal(), end.toordinal()), (end - start).days
    for quarter in range(4):
        day = start + timedelta(int((quarter + 0.5) * span / 4))
        label = f"{day:%b %Y}" if span > 300 else wording.day(day)[:-5]
        axis.ticks.append(Tick(axis.at(day.toordinal() + 0.5), label))
    return axis


def _round_step(least: float) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that is at least this."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


def _axis(low: float, high: float, step: float, factor: int = 1, unit: str = "") -> Axis:
    axis = Axis(low, high)
    for multiple in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1):
        axis.ticks.append(Tick(axis.at(multiple * step), f"{multiple * step * factor:,.10g}{unit}"))
    return axis
