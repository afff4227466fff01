"""How many patients each of a study's criteria removes: the count that a feasibility survey asks for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent.store.results import LISTED, Mark
from agent.store.studies import StudyVersion, study_version
from agent.store.tables.results import ResultRow
from model.screening import Outcome
from model.study import Section, Study

_SETTLED = (Mark.SATISFIED, Mark.SILENT, Mark.ASIDE)


@dataclass(frozen=True, slots=True)
class Stage:
    removed: int  # of those whom the criteria before it left
    left: int
    alone: int  # ruled out by no other criterion, so gained by dropping this one
    open: int  # of those left, the ones for whom it is still to check
    rules_out: int  # whatever the other criteria say


@dataclass(frozen=True, slots=True)
class Funnel:
    relevant: int  # have what the study is about
    stages: tuple[Stage, ...]  # one a criterion
    clear: int  # left at the end, with nothing open but what a person must check


def load_funnel(session: Session, version: StudyVersion) -> Funnel:
    """After staff's corrections. For someone screened with an earlier version, a criterion that it lacked is open."""
    study = version.study
    query = select(ResultRow.study_version, ResultRow.strip, func.count()).filter_by(study_id=study.id)
    query = query.where(ResultRow.outcome.in_([*LISTED, Outcome.EXCLUDED]))
    counted = session.execute(query.group_by(ResultRow.study_version, ResultRow.strip)).all()
    earlier = {number for number, _, _ in counted} - {version.number}
    names = {number: _names(study_version(session, study.id, number).study) for number in earlier}
    strips, current = Counter[str](), _names(study)
    for number, strip, count in counted:
        marks = dict(zip(names.get(number, current), strip, strict=False))
        strips["".join(marks.get(name, Mark.UNKNOWN) for name in current)] += count
    return make_funnel(strips, len(study.criteria))


def count_by_arm(session: Session, study_id: str) -> Counter[str]:
    """The listed patients who fit each open arm."""
    query = select(ResultRow.arms, func.count()).filter_by(study_id=study_id).where(ResultRow.outcome.in_(LISTED))
    fitting = Counter[str]()
    for arms, count in session.execute(query.group_by(ResultRow.arms)):
        fitting.update(dict.fromkeys(arms.splitlines(), count))
    return fitting


def count_lacking_one(session: Session, study_id: str) -> int:
    return session.scalar(select(func.count()).select_from(ResultRow).filter_by(study_id=study_id, lacks_one=True)) or 0


def _names(study: Study) -> list[tuple[Section, str, int]]:
    """Two arms may have the same words, so each criterion is counted among those that have them."""
    seen, names = Counter[tuple[Section, str]](), []
    for each in study.criteria:
        seen[each.section, each.text] += 1
        names.append((each.section, each.text, seen[each.section, each.text]))
    return names


def make_funnel(strips: Mapping[str, int], criteria: int) -> Funnel:
    """From the number of patients with each strip."""
    removed, alone, unsettled, against = (Counter[int]() for _ in range(4))
    for strip, count in strips.items():
        passed, blocked, rest = strip.partition(Mark.BLOCKING)
        if blocked:
            removed[len(passed)] += count
            alone[len(passed)] += count * (Mark.BLOCKING not in rest)
        unsettled.update({i: count for i, mark in enumerate(passed) if mark not in _SETTLED})
        against.update({i: count for i, mark in enumerate(strip) if mark == Mark.BLOCKING})
    left = relevant = sum(strips.values())
    stages = []
    for i in range(criteria):
        left -= removed[i]
        stages.append(Stage(removed[i], left, alone[i], unsettled[i], against[i]))
    clear = sum(count for strip, count in strips.items() if strip and set(strip) <= {*_SETTLED, Mark.FOR_PERSON})
    return Funnel(relevant, tuple(stages), clear)
