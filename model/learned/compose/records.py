"""What COMPOSE sees of a chart: diagnoses, drugs and procedures by name, with age and sex. It sees no dates.

A long chart repeats a few hundred names thousands of times, so each name is held once and visits point to it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from model.chart import Kind, Sex, Status
from model.reading.chart import CodedFact, Reading
from model.reading.notes.finding import Assertion, ReadNote
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

PATH_SCHEME = "1"  # goes up when a level of a path, or a trait, comes to mean something else; not when a table grows
KINDS = (Kind.DIAGNOSIS, Kind.DRUG, Kind.PROCEDURE)
LEVELS = 4
TRAITS = len(KINDS) + 1  # of a name: its kinds, and whether a record bears it or only falls under it
REMEMBERED_VISITS = 16  # the memory erases at each visit, so next to nothing is left of older ones
_AGE_STEPS = np.array([1, 2, 6, 12, 16, 18, 21, 25, 30, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80, 85])
DEMOGRAPHICS = len(_AGE_STEPS) + 2


@dataclass(frozen=True, slots=True)
class Record:
    kind: Kind
    path: tuple[str, str, str, str]
    concepts: tuple[Concept, ...]


Visit = dict[Record, str]  # to the resource that holds it


@dataclass(frozen=True, slots=True, eq=False)
class Records:
    names: tuple[str, ...]  # of the records and of all that is above them in the taxonomy
    traits: np.ndarray  # [names, TRAITS]
    resources: tuple[str, ...]  # the latest record under each name
    visits: tuple[tuple[np.ndarray, ...], ...]  # by visit and kind: [codes, LEVELS], indexes into `names`
    demographics: np.ndarray  # [DEMOGRAPHICS]


def chart_records(reading: Reading, vocabulary: Vocabulary) -> Records:
    return collect_records(chart_visits(reading, vocabulary), reading.age, reading.chart.patient.sex, vocabulary)


def chart_visits(reading: Reading, vocabulary: Vocabulary) -> list[Visit]:
    """Oldest first. A note counts as a visit, holding what it affirms."""
    dated = [
        (visit.when, dict(_coded(facts))) for visit, facts in zip(reading.chart.visits, reading.visits, strict=True)
    ]
    dated += [(note.note.when, dict(_noted(note, vocabulary))) for note in reading.notes]
    dated.sort(key=lambda visit: visit[0].earliest if visit[0] else date.min)
    return [visit for _, visit in dated if visit]


def collect_records(visits: Sequence[Visit], age: int | None, sex: Sex | None, vocabulary: Vocabulary) -> Records:
    latest: Visit = {}
    for visit in reversed(visits):
        for record, resource in visit.items():
            latest.setdefault(record, resource)
    resources: dict[str, str] = {}
    marks: list[tuple[str, int]] = []
    for record, resource in latest.items():
        own = [record.path[-1], *(concept.name for concept in record.concepts)]
        above = sorted(vocabulary[id].name for concept in record.concepts for id in concept.ancestors)
        marks += [(name, len(KINDS)) for name in own]
        for name in dict.fromkeys([*own, *record.path, *above]):
            resources.setdefault(name, resource)
            marks.append((name, KINDS.index(record.kind)))
    row = {name: index for index, name in enumerate(resources)}
    traits = np.zeros((len(row), TRAITS), dtype=np.float32)
    traits[[row[name] for name, _ in marks], [trait for _, trait in marks]] = 1
    remembered = tuple(tuple(_paths(visit, kind, row) for kind in KINDS) for visit in visits[-REMEMBERED_VISITS:])
    return Records(tuple(row), traits, tuple(resources.values()), remembered, _demographics(age, sex))


def _coded(facts: Iterable[CodedFact]) -> Iterator[tuple[Record, str]]:
    for coded in facts:
        fact, meaning = coded.fact, coded.meaning
        if fact.kind in KINDS and meaning.name and fact.status in (Status.ACTIVE, Status.ENDED, Status.UNSTATED):
            yield Record(fact.kind, meaning.path, meaning.concepts), fact.resource


def _noted(note: ReadNote, vocabulary: Vocabulary) -> Iterator[tuple[Record, str]]:
    for finding in note.findings:
        if finding.kind in KINDS and finding.context.assertion == Assertion.AFFIRMED:
            yield Record(finding.kind, vocabulary.path(finding.concept), (finding.concept,)), note.note.resource


def _paths(visit: Visit, kind: Kind, row: dict[str, int]) -> np.ndarray:
    paths = [[row[name] for name in record.path] for record in visit if record.kind == kind]
    return np.array(paths, dtype=np.int64).reshape(-1, LEVELS)


def _demographics(age: int | None, sex: Sex | None) -> np.ndarray:
    """Age as a row of thresholds passed, since that is how criteria use it. What is not known is zero."""
    passed = np.zeros(len(_AGE_STEPS)) if age is None else np.where(age >= _AGE_STEPS, 1, -1)
    return np.array([*passed, 3 * (sex == "female"), 3 * (sex == "male")], dtype=np.float32)
