"""Dates as charts give them: often only a year or a month, so each is a range of days."""

import calendar
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, Self

TimeUnit = Literal["day", "week", "month", "year"]


@dataclass(frozen=True, slots=True, order=True)
class When:
    """Something happened on one day between `earliest` and `latest`, both included."""

    earliest: date
    latest: date

    @classmethod
    def day(cls, day: date) -> Self:
        return cls(day, day)

    @classmethod
    def month(cls, year: int, month: int) -> Self:
        return cls(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))

    @classmethod
    def year(cls, year: int) -> Self:
        return cls(date(year, 1, 1), date(year, 12, 31))

    def __str__(self) -> str:
        """ISO 8601 at the precision that is known: 2011, 2011-03, 2011-03-04 or 2011-03-04/2011-05-01."""
        first = self.earliest
        if first == self.latest:
            return first.isoformat()
        if self == When.month(first.year, first.month):
            return first.isoformat()[:7]
        if self == When.year(first.year):
            return first.isoformat()[:4]
        return f"{first}/{self.latest}"


@dataclass(frozen=True, slots=True)
class Duration:
    """A length of calendar time: six months from 31 August end on the last day of February."""

    count: float
    unit: TimeUnit

    @property
    def days(self) -> float:
        """Roughly, for comparing two durations."""
        return self.count * {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}[self.unit]

    def after(self, day: date) -> date:
        return self._shift(day, 1)

    def before(self, day: date) -> date:
        return self._shift(day, -1)

    def _shift(self, day: date, sign: int) -> date:
        months = self.count * (12 if self.unit == "year" else 1)
        try:
            if self.unit in ("day", "week") or months != int(months):
                return day + timedelta(days=sign * round(self.days))
            year, month = divmod(day.year * 12 + day.month - 1 + sign * int(months), 12)
            return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
        except (OverflowError, ValueError):  # past either end of the calendar
            return date.max if sign > 0 else date.min

    def __str__(self) -> str:
        return f"{self.count:g} {self.unit}{'' if self.count == 1 else 's'}"


def years_between(born: date, day: date) -> int:
    return max(0, day.year - born.year - (Duration(day.year - born.year, "year").after(born) > day))
