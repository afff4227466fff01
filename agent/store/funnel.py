"""How many patients each of a study's criteria removes: the count that a feasibility survey asks for."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from agent.store.results import LISTED, Mark
from agent.store.studies import StudyVersion
from agent.store.tables.results import ResultRow
from model.screening import Outcome

_SETTLED = (Mark.SATISFIED, Mark.SILENT, Mark.ASIDE)


@dataclass(frozen=True, slots=True)
class Stage:
    removed: int  # of those whom the criteria before it left
    left: int
    alone: int  # ruled out by no other criterion, so gained by dropping this one
    open: int  # of those left, the ones for whom it is still to check


@dataclass(frozen=True, slots=True)
class Funnel:
    relevant: int  # have what the study is about
    stages: tuple[Stage, ...]  # one a criterion
    clear: int  # left at the end, with nothing open but what a person must check


def load_funnel(session: Session, version: StudyVersion) -> Funnel:
    """Of the patients screened with this version, after staff's corrections."""
    query = select(ResultRow.strip, func.count()).filter_by(study_id=version.study.id, study_version=version.number)
    query = query.where(ResultRow.outcome.in_([*LISTED, Outcome.EXCLUDED])).group_by(ResultRow.strip)
    return make_funnel(dict(session.execute(query).all()), len(version.study.criteria))


def make_funnel(strips: Mapping[str, int], criteria: int) -> Funnel:
    """From the number of patients with each strip."""
    removed, alone, unsettled = Counter[int](), Counter[int](), Counter[int]()
    for strip, count in strips.items():
        passed, blocked, rest = strip.partition(Mark.BLOCKING)
        if blocked:
            removed[len(passed)] += count
            alone[len(passed)] += count * (Mark.BLOCKING not in rest)
        unsettled.update({i: count for i, mark in enumerate(passed) if mark not in _SETTLED})
    left = relevant = sum(strips.values())
    stages = []
    for i in range(criteria):
        left -= removed[i]
        stages.append(Stage(removed[i], left, alone[i], unsettled[i]))
    clear = sum(count for strip, count in strips.items() if strip and set(strip) <= {*_SETTLED, Mark.FOR_PERSON})
    return Funnel(relevant, tuple(stages), clear)
