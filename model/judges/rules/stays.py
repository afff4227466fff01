"""Hospital stays and emergency visits."""

from dataclasses import dataclass, replace

from model.chart import Kind, Part, Setting, Status, Visit
from model.dates import When
from model.drafters.grammar.words import window_in_words
from model.judges.rules.answer import Answer, cited
from model.judges.rules.calendar import day_after
from model.judges.rules.case import Case
from model.judges.rules.sets import is_among
from model.judges.rules.wording import when_in_words
from model.plan.tree import Admitted
from model.screening import Evidence


@dataclass(frozen=True, slots=True)
class _Stay:
    """One time in hospital. A move between wards often starts a new Encounter."""

    began: When
    visits: tuple[Visit, ...]

    @property
    def last(self) -> When:
        return max((visit.ended or visit.when or self.began for visit in self.visits), key=lambda when: when.latest)


def judge_admitted(rule: Admitted, case: Case, *, wanted: bool, times: int = 1) -> Answer:
    name = "emergency visit" if rule.is_emergency else "hospital stay"
    asked = " ".join(
        filter(None, [f"with {rule.cause.name}" if rule.cause else "", window_in_words(rule.window) or "now"])
    )
    weighed = [(stay, _counts(rule, stay, case)) for stay in reversed(_stays(rule, case))]
    found = [stay for stay, holds in weighed if holds]
    possible = [stay for stay, holds in weighed if holds is not False]
    evidence = cited(Evidence(stay.visits[0].resource or "", stay.began, name) for stay in found or possible)
    if len(found) >= times:
        told = f"{len(found)} {name}s" if times > 1 else f"{'an' if rule.is_emergency else 'a'} {name}"
        return Answer(True, f"the chart records {told} {asked}, begun {when_in_words(found[0].began)}", evidence)
    if len(possible) >= times:
        return Answer(None, f"the chart's {name}s do not settle whether there are enough {asked}", evidence)
    reason = f"no record shows {f'{times} {name}s' if times > 1 else f'any {name}'} {asked}"
    is_unread = any(gap.part in (Part.VISITS, Part.ANY, Part.PATIENT) for gap in case.chart.gaps)
    if is_unread or (rule.cause and case.unread(Kind.DIAGNOSIS)):
        return Answer(None, f"{reason}, and part of the chart could not be read")
    if all(visit.setting == Setting.UNSTATED for visit in case.records.reading.chart.visits):
        return Answer(None, f"{reason}, but the chart does not say where its visits took place")
    return Answer(None if wanted else False, reason, by_silence=True)


def _stays(rule: Admitted, case: Case) -> list[_Stay]:
    setting = Setting.EMERGENCY if rule.is_emergency else Setting.INPATIENT
    stays: list[_Stay] = []
    for visit in case.records.reading.chart.visits:
        if visit.setting != setting or not (visit.when and visit.resource):
            continue
        if stays and visit.when.earliest <= stays[-1].last.latest:
            stays[-1] = replace(stays[-1], visits=(*stays[-1].visits, visit))
        else:
            stays.append(_Stay(visit.when, (visit,)))
    return stays


def _counts(rule: Admitted, stay: _Stay, case: Case) -> bool | None:
    goes_on = _goes_on(stay, case)
    is_in_time = goes_on or (case.calendar.within(stay.last, rule.window.length) if rule.window else goes_on)
    is_in_time = None if is_in_time is False and goes_on is None else is_in_time
    if is_in_time is False or not rule.cause:
        return is_in_time
    diagnoses = [fact for visit in stay.visits for fact in visit.facts if fact.kind == Kind.DIAGNOSIS]
    made = (fact for fact in diagnoses if fact.status != Status.REFUTED)
    if any(is_among(rule.cause, case.vocabulary.resolve(fact).concepts, fact) for fact in made):
        return is_in_time
    return False if diagnoses else None  # a stay is often coded only after discharge


def _goes_on(stay: _Stay, case: Case) -> bool | None:
    """An Encounter that nobody closed is common, so an open one is believed for only so long."""
    if unended := [visit for visit in stay.visits if not visit.ended]:
        is_recent = not case.calendar.expired(stay.last.latest, case.policy.procedure_days)
        if any(visit.in_progress for visit in unended):
            return is_recent or None
        return None if is_recent else False
    case.calendar.watch(day_after(stay.last.latest))
    return stay.last.latest >= case.calendar.as_of
