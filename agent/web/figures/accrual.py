"""Enrolment over time against the target, placed for an SVG."""

import math
from dataclasses import dataclass
from datetime import date, timedelta

from agent.reports.enrolment import EnrolmentReport
from agent.store.tables.recruitment import RecruitmentRow
from model.dates import Duration

_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 596, 14, 206  # the plot, in a view box of 640 by 232
_MOST_TICKS = 5

Point = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Accrual:
    steps: tuple[Point, ...]  # from the opening to today
    plan: tuple[Point, ...]  # empty with no target, and level if it has no date
    counts: tuple[tuple[int, float], ...]  # each tick's label and place
    months: tuple[tuple[date, float], ...]


def draw_accrual(report: EnrolmentReport, aims: RecruitmentRow, today: date) -> Accrual:
    first = min(report.opened_on, today).replace(day=1)
    last = max(today, aims.target_on or today, first + timedelta(62))
    most = max(len(report.enrolments), aims.target or 0, _MOST_TICKS - 1)
    step = next(n * 10**power for power in range(9) for n in (1, 2, 5) if n * 10**power * _MOST_TICKS >= most)
    top = math.ceil(most / step) * step

    def at(day: date, count: int) -> Point:
        x = _LEFT + (day - first) / (last - first) * (_RIGHT - _LEFT)
        return round(x, 1), round(_BOTTOM - count / top * (_BOTTOM - _TOP), 1)

    rises = (at(day, count) for n, day in enumerate(report.enrolments) for count in (n, n + 1))
    plan: tuple[Point, ...] = ()
    if aims.target:
        paced = aims.target_on if aims.target_on and aims.target_on > report.opened_on else None
        plan = (at(report.opened_on, 0) if paced else at(first, aims.target), at(paced or last, aims.target))
    months = (last.year - first.year) * 12 + last.month - first.month + 1
    ticks = (Duration(n, "month").after(first) for n in range(0, months, math.ceil(months / _MOST_TICKS)))
    return Accrual(
        steps=(at(min(report.opened_on, today), 0), *rises, at(today, len(report.enrolments))),
        plan=plan,
        counts=tuple((count, at(first, count)[1]) for count in range(0, top + 1, step)),
        months=tuple((day, at(day, 0)[0]) for day in ticks),
    )
