"""Cron expressions as cron reads them, on the site's wall clock.

APScheduler's own reading counts weekdays from Monday, requires both of day and weekday, and fires twice in the hour
that autumn repeats. So weekdays are given to it by name, and it is asked about wall-clock times as if they were UTC.
"""

from datetime import UTC, datetime, timedelta, tzinfo

from apscheduler.triggers.base import BaseTrigger
from apscheduler.triggers.combining import OrTrigger
from apscheduler.triggers.cron import CronTrigger

from model.errors import InputError

_WEEKDAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_NICKNAMES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


def parse_cron(expression: str) -> BaseTrigger:
    try:
        minute, hour, day, month, weekday = _NICKNAMES.get(expression, expression).lower().split()
        times = {"minute": minute, "hour": hour, "month": month, "timezone": UTC}
        days = [{"day": day}, {"day_of_week": _weekdays(weekday)}]
        if day.startswith("*") or weekday.startswith("*"):
            trigger = CronTrigger(**times, **days[0], **days[1])
        else:  # with both restricted, cron fires on either
            trigger = OrTrigger([CronTrigger(**times, **either) for either in days])
    except ValueError:
        raise InputError(
            f"Cannot read the schedule {expression!r}. Give minute, hour, day, month and weekday as in cron, "
            "such as '30 2 * * 1-5'."
        ) from None
    if trigger.get_next_fire_time(None, datetime.now(UTC)) is None:
        raise InputError(f"The schedule {expression!r} never fires. Check its day and month.")
    return trigger


def next_time(expression: str, after: datetime, zone: tzinfo) -> datetime:
    """The first scheduled time after a moment. A repeated hour counts once, and a skipped one comes an hour late."""
    trigger = parse_cron(expression)
    wall = after.astimezone(zone).replace(tzinfo=UTC) - timedelta(hours=1)
    while True:
        wall = trigger.get_next_fire_time(None, wall + timedelta(seconds=1))
        if (moment := wall.replace(tzinfo=zone, fold=0).astimezone(UTC)) > after:
            return moment


def _weekdays(field: str) -> str:
    days: set[int] = set()
    for item in field.split(","):
        span, _, step = item.partition("/")
        first, _, last = ("0-6" if span == "*" else span).partition("-")
        start = _weekday(first)
        end = _weekday(last) if last else 6 if step else start
        days.update(range(start, end + (8 if end < start else 1), int(step or 1)))
    return ",".join(_WEEKDAYS[day % 7] for day in sorted(days))


def _weekday(word: str) -> int:
    return [*map(str, range(8))].index(word) if word.isdigit() else _WEEKDAYS.index(word)
