"""How far each of a study's patients came on the way to enrolment, and why they went no further."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.membership import SCREENABLE, in_cohorts
from agent.store.reasons import REASONS_FOR, listed_reason
from agent.store.results import Mark
from agent.store.studies import study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import MilestoneRow
from agent.store.tables.results import ConsentStep, DecisionRow, ResultRow, StaffStatus, Stage
from agent.store.tables.studies import StudyRow
from agent.store.views import APPROACHABLE, NO_CONTACT
from model.screening import Outcome
from model.study import Section


class Level(IntEnum):
    """Whoever came to one has come through all those before it."""

    SCREENED = 0
    RELEVANT = 1
    LISTED = 2
    ELIGIBLE = 3
    APPROACHED = 4
    CONSENTED = 5
    ENROLLED = 6


class Person(NamedTuple):
    born: date | None
    sex: str | None
    race: str
    ethnicity: str
    language: str


@dataclass(frozen=True, slots=True)
class Journey:
    person: Person
    level: Level
    end: str = ""  # why it stopped at this level; empty while it goes on
    reason: str = ""  # from a list, or a criterion's words
    stages: frozenset[str] = frozenset()  # all that it has been through
    enrolled_on: date | None = None


# The least that each stage implies.
_LEVELS: dict[str, Level] = {
    StaffStatus.SCREENING: Level.LISTED,
    StaffStatus.INELIGIBLE: Level.LISTED,
    StaffStatus.ELIGIBLE: Level.ELIGIBLE,
    ConsentStep.PHYSICIAN_ASKED: Level.ELIGIBLE,
    ConsentStep.PHYSICIAN_AGREED: Level.ELIGIBLE,
    ConsentStep.PHYSICIAN_REFUSED: Level.ELIGIBLE,
    ConsentStep.APPROACHED: Level.APPROACHED,
    StaffStatus.DECLINED: Level.APPROACHED,
    ConsentStep.CONSENTED: Level.CONSENTED,
    ConsentStep.SCREEN_FAILURE: Level.CONSENTED,
    StaffStatus.ENROLLED: Level.ENROLLED,
}
_ENDS: dict[Stage | None, str] = {
    StaffStatus.INELIGIBLE: "Found ineligible",
    ConsentStep.PHYSICIAN_REFUSED: "Physician refused",
    StaffStatus.DECLINED: "Declined",
    ConsentStep.SCREEN_FAILURE: "Screen failure",
}
_PERSON = [getattr(PatientRow, name) for name in Person._fields]
_NO_SIGN = "No sign of what the study is about"


def load_journeys(session: Session, study: StudyRow) -> list[Journey]:
    """One for everyone in the study's cohort, and for everyone whom it once listed or staff took up."""
    history, decisions = defaultdict(list), {}
    for milestone in session.scalars(select(MilestoneRow).filter_by(study_id=study.id).order_by(MilestoneRow.key)):
        history[milestone.patient_key].append(milestone)
    for decision in session.scalars(select(DecisionRow).filter_by(study_id=study.id)):
        decisions[decision.patient_key] = decision
    criteria = [
        f"{'Not met' if each.section == Section.INCLUSION else 'Excluded'}: {' '.join(each.text.split())}"
        for each in study_version(session, study.id).study.criteria
    ]

    journeys = []
    results = select(ResultRow, NO_CONTACT, APPROACHABLE, *_PERSON).select_from(ResultRow).join(PatientRow)
    for result, no_contact, approachable, *person in session.execute(results.where(ResultRow.study_id == study.id)):
        decided, milestones = decisions.get(result.patient_key), history[result.patient_key]
        level = _level(result, decided, milestones)
        if decided and decided.stage in _ENDS:
            end, reason = _ENDS[decided.stage], listed_reason(decided)
            end = "Withdrew" if decided.stage == StaffStatus.DECLINED and level >= Level.CONSENTED else end
        else:
            current = criteria if result.study_version == study.version else []
            in_hand = bool(decided and decided.status in (StaffStatus.SCREENING, StaffStatus.ELIGIBLE))
            end, reason = _machines_end(result, level, current, no_contact, in_hand=in_hand, approachable=approachable)
        stages = frozenset(each.stage for each in milestones)
        day = _enrolled_on(decided, milestones) if level == Level.ENROLLED else None
        journeys.append(Journey(Person(*person), level, end, reason, stages, day))

    has_result = select(ResultRow).filter_by(study_id=study.id, patient_key=PatientRow.key).exists()
    others = select(*_PERSON).where(in_cohorts([study.cohort]), SCREENABLE, ~has_result)
    passed = session.execute(others) if study.last_good_run_at else ()
    return journeys + [Journey(Person(*person), Level.SCREENED, _NO_SIGN) for person in passed]


def _level(result: ResultRow, decision: DecisionRow | None, milestones: Sequence[MilestoneRow]) -> Level:
    """Setting an earlier status takes back a mistake. An ending keeps the level that the patient had come to."""
    if decision and (stage := decision.stage):
        going = [_LEVELS[each.stage] for each in milestones if each.stage in _LEVELS and each.stage not in REASONS_FOR]
        before = going[-1] if going and (stage in REASONS_FOR or stage not in _LEVELS) else Level.LISTED
        return max(before, _LEVELS.get(stage, Level.LISTED))
    if result.first_listed_at:
        return Level.LISTED
    return Level.RELEVANT if result.outcome == Outcome.EXCLUDED else Level.SCREENED


def _machines_end(
    result: ResultRow, level: Level, criteria: Sequence[str], no_contact: bool, *, in_hand: bool, approachable: bool
) -> tuple[str, str]:
    blocker = next((text for mark, text in zip(result.strip, criteria, strict=False) if mark == Mark.BLOCKING), "")
    if level == Level.ENROLLED:
        return "", ""
    if level <= Level.RELEVANT:
        return ("Ruled out by the chart", blocker) if level == Level.RELEVANT else (_NO_SIGN, "")
    if result.outcome == Outcome.SUPPRESSED:
        return "Died, opted out or restricted", ""
    if no_contact:
        return "Asked not to be contacted", ""
    if not (in_hand or result.outcome.listed):
        return "No longer listed", blocker
    return ("", "") if in_hand or approachable else ("Not in hospital", "")


def _enrolled_on(decision: DecisionRow | None, milestones: Sequence[MilestoneRow]) -> date | None:
    days = [each.day for each in milestones if each.stage == StaffStatus.ENROLLED]
    return days[-1] if days else decision.updated_at.date() if decision and decision.updated_at else None
