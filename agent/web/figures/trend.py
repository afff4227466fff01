"""A measurement over time against a criterion's thresholds, placed for an SVG."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from model.judges.rules.records import Record, Records, Stance
from model.screening import Threshold
from model.terminology.unit_words import unit_in_words
from model.terminology.units import convert, implied_unit

MOST_POINTS = 24
_LEFT, _RIGHT, _TOP, _BOTTOM = 16, 250, 16, 62  # the plot, in a view box of 300 by 88


@dataclass(frozen=True, slots=True)
class Point:
    x: float
    y: float
    day: date
    number: float


@dataclass(frozen=True, slots=True)
class Trend:
    name: str
    unit: str
    points: tuple[Point, ...]  # oldest first
    limits: tuple[tuple[float, float], ...]  # each threshold's number, and its y


def find_trends(thresholds: Sequence[Threshold], records: Records) -> Iterator[Trend]:
    """One for each measurement with values on two days or more."""
    for concept, unit in dict.fromkeys((threshold.concept, threshold.unit) for threshold in thresholds):
        limits = [each.number for each in thresholds if (each.concept, each.unit) == (concept, unit)]
        found = [r for r in records.under(concept) if r.concept.id == concept and r.stance == Stance.AFFIRMED]
        values = {r.day: number for r in reversed(found) if r.last and (number := _number(r, unit)) is not None}
        if len(values) > 1:
            yield _placed(found[0].concept.name, unit_in_words(unit), list(values.items())[-MOST_POINTS:], limits)


def _number(record: Record, unit: str) -> float | None:
    """None for a range such as "> 60", which no point could show."""
    quantity = record.quantity
    if quantity is None or quantity.comparator or quantity.up_to:
        return None
    own = quantity.unit or (implied_unit(record.concept, quantity.number) if record.from_note else None)
    if not unit or own == unit:
        return quantity.number
    return convert(record.concept, quantity.number, own, unit) if own else None


def _placed(name: str, unit: str, values: Sequence[tuple[date, float]], limits: Sequence[float]) -> Trend:
    numbers = [*(number for _, number in values), *limits]
    low, spread = min(numbers), max(numbers) - min(numbers)
    first, span = values[0][0], values[-1][0] - values[0][0]

    def y(number: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * ((number - low) / spread if spread else 0.5), 1)

    points = (Point(round(_LEFT + (day - first) / span * (_RIGHT - _LEFT), 1), y(n), day, n) for day, n in values)
    return Trend(name, unit, tuple(points), tuple((limit, y(limit)) for limit in limits))
