"""A study's report for its sponsor and its IRB: the flow to enrolment, accrual over time, and who was reached."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from agent.store.journeys import Journey, Level, Person
from agent.store.tables.recruitment import RecruitmentRow
from agent.store.tables.results import ConsentStep
from model.dates import Duration, When, years_between

NOT_RECORDED, OTHERS = "Not recorded", "All others"
GROUPS = {Level.SCREENED: "Cohort", Level.LISTED: "Listed", Level.APPROACHED: "Approached", Level.ENROLLED: "Enrolled"}

_TITLES = {
    Level.SCREENED: "Screened",
    Level.RELEVANT: "Have what the study is about",
    Level.LISTED: "Listed for review",
    Level.ELIGIBLE: "Found eligible",
    Level.APPROACHED: "Approached",
    Level.CONSENTED: "Consented",
    Level.ENROLLED: "Enrolled",
}
_AGES = {"Under 18": 18, "18 to 44": 45, "45 to 64": 65, "65 to 74": 75, "75 or older": 1000}
_MOST_VALUES = 8  # of one trait


@dataclass(frozen=True, slots=True)
class Loss:
    title: str
    count: int
    reasons: tuple[tuple[str, int], ...]


@dataclass(frozen=True, slots=True)
class Box:
    title: str
    count: int
    waiting: int  # are here now, and may go on
    losses: tuple[Loss, ...]
    asides: tuple[tuple[str, int], ...]  # steps that not every patient takes


@dataclass(frozen=True, slots=True)
class Month:
    end: date  # today, for the present one
    enrolled: int  # by then
    planned: int | None  # by then, at an even pace towards the target


@dataclass(frozen=True, slots=True)
class EnrolmentReport:
    flow: tuple[Box, ...]
    enrolments: tuple[date, ...]  # in order
    opened_on: date
    months: tuple[Month, ...]
    sizes: tuple[int, ...]  # of each of `GROUPS`
    traits: dict[str, dict[str, tuple[int, ...]]]  # for each value of each trait, a count for each of `GROUPS`


def make_report(journeys: Sequence[Journey], aims: RecruitmentRow, *, added_on: date, today: date) -> EnrolmentReport:
    enrolments = tuple(sorted(each.enrolled_on for each in journeys if each.enrolled_on))
    opened_on = min([aims.opened_on or added_on, *enrolments[:1]])
    traits: dict[str, Callable[[Person], str | None]] = {
        "Age": lambda person: _age_band(person.born, today),
        "Sex": lambda person: person.sex and person.sex.capitalize(),
        "Race": lambda person: person.race,
        "Ethnicity": lambda person: person.ethnicity,
        "Language": lambda person: person.language,
    }
    return EnrolmentReport(
        flow=tuple(_box(level, journeys) for level in Level),
        enrolments=enrolments,
        opened_on=opened_on,
        months=tuple(_months(enrolments, aims, opened_on, today)),
        sizes=tuple(sum(each.level >= level for each in journeys) for level in GROUPS),
        traits={name: _breakdown(journeys, value_of) for name, value_of in traits.items()},
    )


def _box(level: Level, journeys: Sequence[Journey]) -> Box:
    reached = [each for each in journeys if each.level >= level]
    ends: dict[str, Counter[str]] = defaultdict(Counter)
    for each in reached:
        if each.level == level:
            ends[each.end][each.reason] += 1
    waiting = ends.pop("", Counter()).total()
    losses = (
        Loss(end, reasons.total(), tuple(sorted(((why, n) for why, n in reasons.items() if why), key=_most_first)))
        for end, reasons in ends.items()
    )
    return Box(
        _TITLES[level],
        len(reached),
        waiting if level != Level.ENROLLED else 0,
        tuple(sorted(losses, key=lambda loss: (-loss.count, loss.title))),
        _physicians(reached) if level == Level.ELIGIBLE else (),
    )


def _physicians(journeys: Sequence[Journey]) -> tuple[tuple[str, int], ...]:
    asking = {ConsentStep.PHYSICIAN_ASKED, ConsentStep.PHYSICIAN_AGREED, ConsentStep.PHYSICIAN_REFUSED}
    asked = sum(bool(each.stages & asking) for each in journeys)
    agreed = sum(ConsentStep.PHYSICIAN_AGREED in each.stages for each in journeys)
    return (("Physician asked", asked), ("Physician agreed", agreed)) if asked else ()


def _months(enrolments: Sequence[date], aims: RecruitmentRow, opened_on: date, today: date) -> Iterator[Month]:
    first = opened_on.replace(day=1)
    while first <= today:
        end = min(When.month(first.year, first.month).latest, today)
        planned = None
        if aims.target and aims.target_on and aims.target_on > opened_on:
            planned = round(aims.target * min(1, max(0, (end - opened_on) / (aims.target_on - opened_on))))
        yield Month(end, sum(day <= end for day in enrolments), planned)
        first = Duration(1, "month").after(first)


def _age_band(born: date | None, today: date) -> str | None:
    return next((band for band, below in _AGES.items() if born and years_between(born, today) < below), None)


def _breakdown(journeys: Sequence[Journey], value_of: Callable[[Person], str | None]) -> dict[str, tuple[int, ...]]:
    counts = Counter((value_of(each.person) or NOT_RECORDED, each.level) for each in journeys)
    totals = Counter[str]()
    for (value, _), count in counts.items():
        totals[value] += count
    common = [value for value, _ in sorted(totals.items(), key=_most_first) if value != NOT_RECORDED][:_MOST_VALUES]
    rows = {value: [0] * len(GROUPS) for value in (*filter(common.__contains__, _AGES), *common, OTHERS, NOT_RECORDED)}
    for (value, level), count in counts.items():
        for column, group in enumerate(GROUPS):
            rows.get(value, rows[OTHERS])[column] += count * (level >= group)
    return {value: tuple(row) for value, row in rows.items() if any(row)}


def _most_first(pair: tuple[str, int]) -> tuple[int, str]:
    return -pair[1], pair[0]
