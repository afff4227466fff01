"""How many of a cohort's patients would fit criteria that are no study yet."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

from agent.store.blobs import unpack
from agent.store.results import Mark
from agent.store.tables.recruitment import FeasibilityRow
from model.screening import Judgment
from model.study import Criterion, Study

_CERTAIN = {Mark.SATISFIED, Mark.SILENT, Mark.FOR_PERSON, Mark.ASIDE}


@dataclass(slots=True)
class Tally:
    """What has been counted so far. A strip is a patient's marks, and each table counts the patients with one."""

    after: int = 0  # the last key that was counted
    total: int = 0
    screened: int = 0
    relevant: dict[str, int] = field(default_factory=dict)
    seen: dict[str, int] = field(default_factory=dict)  # of the candidates, those seen within a year
    new: dict[str, int] = field(default_factory=dict)  # of the candidates, those who were none a year ago

    def add(self, criteria: Sequence[Judgment], *, seen: bool, new: bool) -> None:
        strip = "".join(map(Mark.of, criteria))
        for counts, holds in ((self.relevant, True), (self.seen, seen), (self.new, new)):
            if holds:
                counts[strip] = counts.get(strip, 0) + 1


@dataclass(frozen=True, slots=True)
class Row:
    title: str
    possible: int  # nothing rules them out
    certain: int  # of those, the ones for whom the chart settles every criterion that a chart can
    criterion: Criterion | None = None


@dataclass(frozen=True, slots=True)
class Feasibility:
    title: str
    cohort: str
    as_of: date
    study: Study
    screened: int
    total: int
    rows: tuple[Row, ...]  # those who have what the study is about, then those left after each criterion
    yearly: tuple[Row, Row]


def feasibility_of(row: FeasibilityRow) -> Feasibility:
    study, tally = unpack(row.study, Study), unpack(row.tally, Tally)
    rows = [Row("Have what the study is about", *_left(tally.relevant, 0))]
    for number, criterion in enumerate(study.criteria, 1):
        title = f"{number}. {criterion.section.capitalize()}: {criterion.text}"
        rows.append(Row(title, *_left(tally.relevant, number), criterion))
    yearly = (
        Row("Seen in the past 12 months", *_left(tally.seen, len(study.criteria))),
        Row("New in the past 12 months", *_left(tally.new, len(study.criteria))),
    )
    return Feasibility(row.title, row.cohort, row.as_of, study, tally.screened, tally.total, tuple(rows), yearly)


def _left(strips: dict[str, int], criteria: int) -> tuple[int, int]:
    possible = sum(count for strip, count in strips.items() if Mark.BLOCKING not in strip[:criteria])
    return possible, sum(count for strip, count in strips.items() if set(strip[:criteria]) <= _CERTAIN)
