"""FHIR's ways to say when, each as a range of days."""

import re
from datetime import date
from functools import lru_cache

from fhir_adapters.resources.elements import Amount, Period, Range
from fhir_adapters.resources.problems import Unreadable
from model.dates import Duration, TimeUnit, When

_DATE = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?")
_DATE_IN_WORDS = re.compile(r"(?<![\d.])(?:19|20)\d\d(?:-\d\d(?:-\d\d)?)?(?![\ds])")
_INEXACT = re.compile(r"\b(?:before|after|prior|until|by)\b|[<>]", re.IGNORECASE)
_AGE_UNITS: dict[str, TimeUnit] = {"a": "year", "y": "year", "mo": "month", "w": "week", "d": "day"}


def read_date(text: str) -> When | None:
    """The day as it was written, in the zone of the place of care; a year or a month is all its days."""
    return _read_day(text[:10]) if text else None


@lru_cache(maxsize=65536)
def _read_day(text: str) -> When:
    try:
        if found := _DATE.fullmatch(text):
            year, month, day = found.groups()
            if day:
                return When.day(date(int(year), int(month), int(day)))
            return When.month(int(year), int(month)) if month else When.year(int(year))
    except ValueError:
        pass
    raise Unreadable("one of its dates is not a real one, written as year-month-day")


def within(period: Period) -> When | None:
    """Some day of a period."""
    return _spanning(read_date(period.start), read_date(period.end))


def moment(*, on: str, period: Period, age: Amount, ages: Range, words: str, born: When | None) -> When | None:
    """The date of an onset, an abatement or a procedure, from whichever of its five forms is given."""
    return (
        read_date(on)
        or within(period)
        or at_age(age, born)
        or _spanning(at_age(ages.low, born), at_age(ages.high, born))
        or _in_words(words)
    )


def at_age(age: Amount, born: When | None) -> When | None:
    """The days on which the patient was that old: "52 years" lasts until the 53rd birthday."""
    if age.value is None or born is None or age.comparator or not 0 <= age.value < 100_000:
        return None
    written = (age.units or "a").lower()
    unit = next((unit for start, unit in _AGE_UNITS.items() if written.startswith(start)), None)
    if unit is None:
        return None
    older = Duration(int(age.value) + 1, unit).after(born.latest)
    return When(Duration(age.value, unit).after(born.earliest), Duration(1, "day").before(older))


def days_in(length: Amount) -> float:
    """0 if it states no length of time. A supply with no unit is in days."""
    written = (length.units or "d").lower()
    unit = next((unit for start, unit in _AGE_UNITS.items() if written.startswith(start)), None)
    return Duration(length.value, unit).days if unit and length.value and 0 < length.value < 100_000 else 0


def later(when: When | None, days: float) -> When | None:
    return when and When.day(Duration(days, "day").after(when.latest))


def _in_words(words: str) -> When | None:
    """The date in "2011" or "spring of 2011". Words such as "childhood" or "before 2011" give none."""
    if not words or _INEXACT.search(words):
        return None
    try:
        return _spanning(*map(read_date, _DATE_IN_WORDS.findall(words)))
    except Unreadable:  # free text need not hold a valid date
        return None


def _spanning(*dates: When | None) -> When | None:
    known = [each for each in dates if each]
    return When(min(each.earliest for each in known), max(each.latest for each in known)) if known else None
