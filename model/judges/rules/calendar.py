"""The one clock of the rules. It keeps every future day on which an answer that it gave would differ."""

from dataclasses import dataclass, field
from datetime import date, timedelta

from model.dates import Duration, When


@dataclass(slots=True)
class Calendar:
    as_of: date  # records go stale by this day
    today: date  # windows and ages count from this one, which a look ahead moves forward
    turns: set[date] = field(default_factory=set)  # a window opens or closes, or a birthday comes
    expiries: set[date] = field(default_factory=set)

    def reached(self, day: date) -> bool:
        if day > self.today:
            self.turns.add(day)
        return day <= self.today

    def within(self, when: When, length: Duration) -> bool | None:
        """Whether `when` lies in the last `length`; None if it is too vague to say."""
        first, last = (not self.reached(day_after(length.after(day))) for day in (when.earliest, when.latest))
        return first if first == last else None

    def expired(self, day: date, days: float) -> bool:
        """Whether more than `days` have passed since `day`."""
        expiry = day_after(Duration(days, "day").after(day))
        self.watch(expiry)
        return expiry <= self.as_of

    def watch(self, day: date) -> None:
        """Notes a day on which the same chart will read differently."""
        if day > self.as_of:
            self.expiries.add(day)


def day_after(day: date) -> date:
    return day + timedelta(days=1) if day < date.max else day
