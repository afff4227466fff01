"""A record in the light of later ones: a drug was stopped, a plan was carried out, a disease moved on or is over."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date
from functools import cache

from model.chart import Kind
from model.dates import When
from model.judges.rules.case import Case
from model.judges.rules.coded import REMOVED
from model.judges.rules.record import Record, Stance
from model.judges.rules.timing import CANCER
from model.reading.notes.finding import Denial
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values

_FREE_OF_IT = re.compile(
    r"\bNED\b|(?i:\b(?:no (?:evidence|signs?) of (?:\w+ )?(?:disease|recurren\w+)|(?:without|no) recurrence|survivor"
    r"|in (?:complete )?remission|(?:cancer|disease).free)\b)"
)
_ACTIVE_AGAIN = re.compile(
    r"\b(?:recurren|recurred|relaps|metasta|progress|new\b|newly|active|cycle|stage (?:IV|4))", re.I
)


def as_they_stand(records: Sequence[Record], case: Case, *, wanted: bool) -> list[Record]:
    """Some doubts are raised only against the patient, since they say nothing against having had the disease."""

    @cache
    def reviser(concept: Concept) -> Callable[[Record], Record]:
        if concept.kind == Kind.DRUG:
            stops = _stops(concept, case)
            return lambda record: _after_stops(record, stops)
        if concept.kind == Kind.PROCEDURE:
            return lambda record: _once_done(_once_removed(_once_moved_on(record, case), case), case)
        if wanted:
            return lambda record: record
        ends = _ends(concept, case)
        return lambda record: _once_over(_once_moved_on(record, case), ends)

    return [r if r.stance == Stance.DENIED or r.brief else reviser(r.concept)(r) for r in records]


def _stops(drug: Concept, case: Case) -> list[Record]:
    """Oldest first. A dose in hospital ends nothing, and nor does stopping the cream end the tablets."""
    related = [*case.records.under(drug.id), *(r for r in case.records.above(drug) if "broad" not in r.concept.tags)]
    stops = [
        record
        for record in related
        if not record.brief
        and (
            (record.stance == Stance.AFFIRMED and (record.over or record.lull))
            or (record.stance == Stance.DENIED and record.denial != Denial.PART and record.concept == drug)
        )
    ]
    return sorted(stops, key=lambda record: record.day)


def _after_stops(record: Record, stops: Sequence[Record]) -> Record:
    if record.stance != Stance.AFFIRMED or record.over or not record.last:
        return record
    later = [
        stop
        for stop in stops
        if (stop.last.earliest if stop.last else stop.day) > record.day
        and (stop.route == record.route or "unstated" in (stop.route, record.route))
    ]
    for stop in later:
        # An open order may run beside a closed one, and a note that only tells of the past may have missed it.
        is_told = stop.from_note and not stop.evidence.flag and bool(stop.last or not stop.historical)
        is_plain = is_told or not (record.active or stop.from_note)
        if is_plain and stop.over and stop.stance == Stance.AFFIRMED and stop.concept == record.concept:
            last = stop.last if stop.from_note and stop.last else When(record.day, stop.day)
            return replace(
                record, over=True, active=False, until=None, runs_out=None, last=last, overridden_by=stop.citations
            )
    if later:
        return replace(record, lull="may since have been stopped", overridden_by=later[-1].citations)
    return record


def _once_removed(record: Record, case: Case) -> Record:
    for other in case.records.of(record.concept):
        if other.lull == REMOVED and other.day > record.day and record.stance == Stance.AFFIRMED:
            return replace(record, lull=REMOVED, overridden_by=other.citations)
    return record


def _once_done(plan: Record, case: Case) -> Record:
    if plan.stance != Stance.PLANNED or not plan.written or (plan.due and plan.due.earliest > case.calendar.as_of):
        return plan
    for done in case.records.under(plan.concept.id):
        if done.stance == Stance.AFFIRMED and done.began and done.began.earliest > plan.written.latest:
            return replace(plan, doubt="may since have been done", overridden_by=done.citations)
    return plan


def _once_moved_on(record: Record, case: Case) -> Record:
    stages = sorted(record.concept.ancestors & _successors().keys())
    for other in (r for stage in stages for id in _successors()[stage] for r in case.records.under(id)):
        is_other = other.concept.ancestors.isdisjoint(stages) and other.stance == Stance.AFFIRMED
        is_placed = other.last or not (other.over or other.historical)  # an undated history may be of an earlier time
        if is_other and is_placed and _position(other) > _position(record):
            return replace(
                record, lull=f"may since have given way to {other.concept.name}", overridden_by=other.citations
            )
    return record


def _position(record: Record) -> tuple[date, int]:
    """In time, and then in the note."""
    return record.day, record.evidence.start or 0


def _ends(cancer: Concept, case: Case) -> list[Record]:
    """The records that say that it is over, newest first. None for another kind of disease."""
    return [
        record
        for record in (case.records.under(CANCER) if CANCER in cancer.ancestors else ())
        if record.stance == Stance.AFFIRMED
        and (record.concept.is_a(cancer) or cancer.is_a(record.concept))
        and (record.concept == cancer or "broad" not in record.concept.tags)
        and (record.over or _FREE_OF_IT.search(record.evidence.quote))
    ]


def _once_over(record: Record, ends: Sequence[Record]) -> Record:
    """Notes go on naming a cancer for years after it is cured, so a bare name does not say that it is back."""
    if not ends or record.over or record.lull or _is_back(record):
        return record
    for end in ends:
        if record.from_note or (end.written and end.written.latest >= record.day):
            return replace(record, lull="is elsewhere recorded as over", overridden_by=end.citations)
    return record


def _is_back(record: Record) -> bool:
    words = record.evidence.quote
    return bool(_ACTIVE_AGAIN.search(words)) and not _FREE_OF_IT.search(words)


@cache
def _successors() -> dict[str, list[str]]:
    def id_of(name: str) -> str:
        return name if ":" in name else f"{Kind.DIAGNOSIS}:{name}"

    return {id_of(row["earlier"]): list(map(id_of, values(row["later"]))) for row in read_rows("successors")}
