"""A chart as the rules and models see it on one day: its codes resolved and its notes read."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from itertools import islice

from model.chart import Chart, Fact, Patient, Visit
from model.dates import Duration, When, years_between
from model.reading.family import FamilyRecord, family_records
from model.reading.notes.copies import backdate_copies
from model.reading.notes.finding import ReadNote
from model.reading.notes.reader import read_note
from model.reading.stored_notes import StoredNotes
from model.reading.tumours.history import Tumour
from model.reading.tumours.reader import found_in_note, read_tumours
from model.terminology.concept import Meaning
from model.terminology.vocabulary import Vocabulary

_OLDEST = 115
_OLDEST_ON_A_ROUND_DAY = 102  # registration systems write such days as 1920-01-01 where the birth date is unknown
_ROUND_DAYS = ((1, 1), (11, 11), (12, 31))


@dataclass(frozen=True, slots=True)
class CodedFact:
    fact: Fact
    meaning: Meaning


@dataclass(frozen=True, slots=True)
class Reading:
    chart: Chart  # without what is dated after `as_of`
    as_of: date
    visits: tuple[tuple[CodedFact, ...], ...]  # one for each of the chart's
    notes: tuple[ReadNote, ...]
    changes_on: date | None = None  # the next day on which something that is dated ahead begins to count
    family: tuple[FamilyRecord, ...] = ()
    tumours: tuple[Tumour, ...] = ()
    reasons: tuple[CodedFact, ...] = ()  # for its visits

    @property
    def age(self) -> int | None:
        """In whole years; the lowest possible if the birth date is partial."""
        born = self.chart.patient.born
        return years_between(born.latest, self.as_of) if born else None

    @property
    def next_birthday(self) -> date | None:
        born, age = self.chart.patient.born, self.age
        return Duration(age + 1, "year").after(born.latest) if born and age is not None else None


def read_chart(chart: Chart, vocabulary: Vocabulary, as_of: date, stored: StoredNotes | None = None) -> Reading:
    past = _until(chart, as_of)
    facts = [*past.facts, *(fact for visit in past.visits for fact in visit.reasons)]
    coded = map(CodedFact, facts, stored.meanings.of(facts) if stored else map(vocabulary.resolve, facts))
    visits = tuple(tuple(islice(coded, len(visit.facts))) for visit in past.visits)
    reasons = tuple(coded)
    notes = backdate_copies([stored.read(note) if stored else read_note(note, vocabulary) for note in past.notes])
    dates = [
        chart.patient.born,
        chart.patient.died,
        *(relative.fact.dated for relative in chart.family),
        *(when for fact in chart.facts for when in (fact.dated, fact.ended)),
        *(visit.when for visit in chart.visits if visit.reasons),
        *(note.when for note in chart.notes),
        *(finding.context.when for note in notes for finding in note.findings),
    ]
    ahead = (when.earliest for when in dates if when and when.earliest > as_of)
    found_in = stored.found_in if stored else partial(found_in_note, vocabulary=vocabulary)
    own = [(each.fact, each.meaning) for visit in visits for each in visit]
    tumours, family = read_tumours(own, notes, vocabulary, found_in), tuple(family_records(past, own, vocabulary))
    return Reading(past, as_of, visits, notes, min(ahead, default=None), family, tumours, reasons)


def _until(chart: Chart, as_of: date) -> Chart:
    def begun(when: When | None) -> bool:
        return when is None or when.earliest <= as_of

    def so_far(visit: Visit) -> Visit:
        facts = tuple(fact for fact in visit.facts if begun(fact.dated))
        if len(facts) == len(visit.facts) and begun(visit.when):
            return visit
        return replace(visit, facts=facts, reasons=visit.reasons if begun(visit.when) else ())

    return replace(
        chart,
        patient=_without_placeholder(chart.patient, as_of),
        family=tuple(relative for relative in chart.family if begun(relative.fact.dated)),
        visits=tuple(visit for visit in map(so_far, chart.visits) if visit.facts or begun(visit.when)),
        notes=tuple(note for note in chart.notes if begun(note.when)),
    )


def _without_placeholder(patient: Patient, as_of: date) -> Patient:
    """A birth date that is still to come, or that nobody alive has, stands for an unknown one."""
    if not (born := patient.born):
        return patient
    is_round = born.earliest == born.latest and (born.latest.month, born.latest.day) in _ROUND_DAYS
    if born.earliest > as_of or years_between(born.latest, as_of) > (_OLDEST_ON_A_ROUND_DAY if is_round else _OLDEST):
        return replace(patient, born=None, unlikely_birth=born)
    return patient
