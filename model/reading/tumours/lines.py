"""Records of treatment, from orders and from notes, grouped into lines of therapy."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta

from model.dates import When
from model.reading.tumours.drugs import COMPANIONS, SHARED
from model.reading.tumours.extent import advanced_from, metastases, seems_advanced_from_start
from model.reading.tumours.history import Ending, Event, Intent, Line, Regimen, State, Tumour
from model.terminology.concept import Concept

_SAME_REGIMEN = timedelta(days=28)  # drugs that begin within this time of each other
_NEW_COURSE = timedelta(days=365)  # the same drugs after so long a pause
TOO_SOON = timedelta(days=21)  # a scan so soon after a start shows the disease that the line was begun for


def regimens_of_orders(orders: Iterable[Regimen]) -> list[Regimen]:
    """One for each set of drugs that were begun together. Each order or dose has a single drug."""
    courses: dict[tuple[Concept, ...], list[Regimen]] = defaultdict(list)
    for order in sorted(orders, key=lambda each: each.day):
        known = courses[order.drugs]
        if known and (
            known[-1].ongoing or order.day - (known[-1].last or When.day(known[-1].day)).latest < _NEW_COURSE
        ):
            last = max(filter(None, [order.last, known[-1].last]), default=None)
            known[-1] = replace(known[-1], last=last, ongoing=order.ongoing)
        else:
            known.append(order)
    regimens: list[Regimen] = []
    for course in sorted((each for known in courses.values() for each in known), key=lambda each: each.day):
        if regimens and course.day - regimens[-1].day <= _SAME_REGIMEN:
            first = regimens.pop()
            both = first.backbone | course.backbone
            course = replace(
                first,
                drugs=tuple(dict.fromkeys(first.drugs + course.drugs)),
                backbone=both - COMPANIONS or both,
                last=max(filter(None, [first.last, course.last]), default=None),
                ongoing=first.ongoing or course.ongoing,
            )
        regimens.append(course)
    return [each for each in regimens if not all(drug.id in SHARED for drug in each.drugs)]


def lines_of(regimens: Sequence[Regimen], tumour: Tumour) -> tuple[Line, ...]:
    """`regimens` are in the order in which they were written."""
    groups: list[list[Regimen]] = []
    place = {id(regimen): i for i, regimen in enumerate(regimens)}
    for regimen in sorted(
        regimens, key=lambda r: (not r.backbone, r.is_list, not r.evidence.quote, not r.sure, not r.number, r.continues)
    ):
        fitting = [group for group in groups if _fits(regimen, group) and not _is_parted(regimen, group, groups)]
        if regimen.is_list and len(fitting) > 1 and regimen.backbone <= _backbone([r for g in groups for r in g]):
            continue  # it sums up lines that are known
        if fitting:
            min(reversed(fitting), key=lambda group: _distance(regimen, group)).append(regimen)
        elif regimen.sure or regimen.backbone:
            groups.append([regimen])
    lines: list[Line] = []
    for line in _in_order(
        [_with_setting(_line(group), tumour) for group in sorted(groups, key=lambda g: min(place[id(r)] for r in g))]
    ):
        continues = lines and not line.number and any(each.continues for each in line.records)
        if continues and all(each.continues or not each.dated or not each.evidence.quote for each in line.records):
            line = _with_setting(_line([*lines.pop().records, *line.records]), tumour)
        if (
            lines
            and line.intent == Intent.UNSTATED
            and lines[-1].ending == Ending.PROGRESSION
            and lines[-1].intent != Intent.EARLY
            and line.sure
        ):
            line = replace(line, intent=Intent.ADVANCED)
        lines.append(line)
    return tuple(_ended(line, lines[i + 1 :], tumour.events) for i, line in enumerate(lines))


def gives(line: Line, drug: Concept) -> bool | None:
    """None if it is known only by a class that the drug may be in."""
    if any(each.is_a(drug) for each in line.drugs):
        return True
    return None if not line.drugs or any(drug.is_a(each) and "class" in each.tags for each in line.drugs) else False


def _backbone(group: Sequence[Regimen]) -> frozenset[str]:
    return frozenset(name for each in group for name in each.backbone)


def _fits(regimen: Regimen, group: Sequence[Regimen]) -> bool:
    numbers = {each.number for each in group} - {None}
    is_retold = regimen.backbone == _backbone(group) and all(
        each.evidence.resource != regimen.evidence.resource for each in group
    )
    if (
        regimen.number and numbers and not (is_retold and regimen.backbone and not regimen.dated)
    ):  # doctors count differently
        return regimen.number in numbers and (not regimen.backbone or _shares(regimen, group))
    if {regimen.intent, *(each.intent for each in group)} >= {Intent.EARLY, Intent.ADVANCED} or (
        regimen.intent == Intent.EARLY and numbers
    ):
        return False
    own, theirs = regimen.backbone, _backbone(group)
    starts = [each.day for each in group if each.dated]
    if regimen.dated and starts and not regimen.continues:
        ends = [each.last.latest for each in group if each.last]
        is_ongoing = any(each.ongoing for each in group) or not ends
        if regimen.day < min(starts) - _NEW_COURSE or (not is_ongoing and regimen.day > max(ends) + _NEW_COURSE):
            return False
        is_one_entry = own and theirs and regimen.when and regimen.when.earliest == regimen.day == min(starts)
        if is_one_entry or (abs(regimen.day - min(starts)) <= _SAME_REGIMEN and own & theirs):
            return True
    if not own or not theirs:
        drugs = [drug for each in group for drug in each.drugs]
        return not regimen.drugs or any(a.is_a(b) or b.is_a(a) for a in regimen.drugs for b in drugs)
    companions = {drug.name for each in group for drug in each.drugs} & COMPANIONS
    return own <= theirs | companions or (theirs <= own and not (regimen.dated and starts))


def _is_parted(regimen: Regimen, group: Sequence[Regimen], groups: Sequence[Sequence[Regimen]]) -> bool:
    """A return to some of a line's drugs, with another regimen between, is a new line."""
    if regimen.continues or regimen.number or not regimen.backbone or not regimen.evidence.quote:
        return False
    place = regimen.evidence.resource, regimen.evidence.start
    if any((each.evidence.resource, each.evidence.start) == place and regimen.step - each.step > 1 for each in group):
        return True
    began = max((each.day for each in group if each.dated), default=date.max)
    starts = (
        each
        for other in groups
        if other is not group
        for each in other
        if each.dated and each.sure and not each.continues
    )
    return regimen.dated and any(
        began < each.day < regimen.day and not each.backbone <= regimen.backbone for each in starts
    )


def _shares(regimen: Regimen, group: Sequence[Regimen]) -> bool:
    theirs = _backbone(group)
    return not theirs or bool(theirs & regimen.backbone)


def _distance(regimen: Regimen, group: Sequence[Regimen]) -> tuple[bool, int, int]:
    """Of the lines that a record fits, it belongs to the one with its number, its very drugs, or the nearest date."""
    days = [abs((regimen.day - each.day).days) for each in group if each.dated]
    unlike = min(len(regimen.backbone ^ each.backbone) for each in group) if regimen.backbone else 0
    has_number = bool(regimen.number) and any(each.number == regimen.number for each in group)
    return not has_number, 0 if regimen.dated and days else unlike, min(days, default=0)


def _line(group: Sequence[Regimen]) -> Line:
    named = [drug for each in [r for r in group if r.backbone] or group for drug in each.drugs]
    drugs = [d for d in dict.fromkeys(named) if not any(other != d and other.is_a(d) for other in named)]
    starts = [each.when for each in group if each.dated and each.when]
    began = min(starts, key=lambda when: when.latest, default=None)
    number = next((each.number for each in group if each.number), None)
    intent = next((each.intent for each in group if each.intent != Intent.UNSTATED), Intent.UNSTATED)
    ended = min(
        (each for each in group if each.ending and each.sure),
        key=lambda each: list(Ending).index(each.ending or Ending.STOPPED),
        default=None,
    )
    told = max(group, key=lambda each: (each.evidence.when or When.day(date.min), each.ongoing))
    is_ongoing = told.ongoing and not (ended and ended.ending != Ending.COMPLETED)
    return Line(
        tuple(drugs),
        tuple(group),
        number,
        intent,
        began,
        max((each.last for each in group if each.last), default=None),
        is_ongoing,
        ended.ending if ended and not is_ongoing else None,
        ended.evidence if ended and not is_ongoing else None,
        any(each.sure for each in group),
    )


def _with_setting(line: Line, tumour: Tumour) -> Line:
    """Where no record gives it, from when the tumour became advanced."""
    since, began = advanced_from(tumour), line.began
    if line.intent != Intent.UNSTATED or not (since or line.number):
        return line
    is_onset_dated = any(part.dated for part in metastases(tumour))
    goes_on = line.ongoing and not (began and is_onset_dated) and any(each.evidence.quote for each in line.records)
    is_later = since == date.min or (since and began and began.latest >= since)
    if line.number or is_later or (goes_on and seems_advanced_from_start(tumour)):
        return replace(line, intent=Intent.ADVANCED)
    is_long_before = since and began and (is_onset_dated or since - began.latest > 2 * _NEW_COURSE)
    if seems_advanced_from_start(tumour) and not is_long_before:
        given = line.last or began
        is_recent = since and given and since - given.latest < _NEW_COURSE / 2  # too soon for a relapse to go unsaid
        return replace(line, intent=Intent.ADVANCED, presumed=not (is_recent or line.ending == Ending.PROGRESSION))
    return line


def _in_order(lines: list[Line]) -> list[Line]:
    """By number among those that have one, and then by date likewise. The rest keep their places."""
    for key in (lambda line: line.number, lambda line: line.began):
        places = [i for i, line in enumerate(lines) if key(line)]
        for i, line in zip(places, sorted((lines[i] for i in places), key=key), strict=True):
            lines[i] = line
    return lines


def _ended(line: Line, later: Sequence[Line], events: Sequence[Event]) -> Line:
    """A line ended by progression if the chart dates one while it was the last that had been begun."""
    following = min((each.began.latest for each in later if each.began and each.sure), default=date.max)
    if line.ending in (Ending.PROGRESSION, Ending.TOXICITY) or not line.began:
        return line
    is_placed = following < date.max or not any(each.sure for each in later)
    for event in events if line.intent != Intent.EARLY and is_placed else ():
        is_growth = event.state == State.PROGRESSIVE or (
            event.state == State.RECURRENT and line.intent == Intent.ADVANCED
        )
        is_during = event.when and line.began.latest + TOO_SOON < event.when.latest and event.when.earliest <= following
        if is_growth and event.sure and event.dated and is_during:
            return replace(line, ending=Ending.PROGRESSION, ended_by=event.evidence, ongoing=False)
    return replace(line, ongoing=False) if following < date.max else line
