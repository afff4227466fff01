"""Coded facts and the findings of notes in one form, looked up by concept."""

import re
from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from model.chart import Kind, Note, Quantity, Setting, Status
from model.dates import Duration, When, years_between
from model.notes.finding import Assertion, Course, Denial, Finding
from model.reading import CodedFact, Reading
from model.rules.introduction import introduction_of
from model.screening import Claim, Evidence, Says
from model.terminology.concept import Concept, Route
from model.terminology.measurements import measurement
from model.terminology.vocabulary import Vocabulary

_CLAUSE_END = re.compile(r"[,;:]|\b(?:and|but|with|or)\b")
_PHRASE_END = re.compile(r"\b(?:from|due|for|in|after|because|secondary|on|to|by|causing|complicating)\b")
# Given in courses or once, so that a mere mention does not show that it goes on.
_IN_COURSES = frozenset({"drug:anticancer therapy", "drug:vaccine"})
_OF_MOTHERS = frozenset({"diagnosis:pregnancy", "diagnosis:breastfeeding"})  # in a child's notes
_YOUNGEST_MOTHER = 8
_ANSWERS = {
    "negative": re.compile(r"\b(negative|not detected|non-?reactive|absent|undetectable|wild.?type|never)\b"),
    "former": re.compile(r"\b(former|ex)\b"),
    "positive": re.compile(r"\b(positive|detected|reactive|present|current|smokes|(heavy|light) tobacco smoker)\b"),
}


class Stance(StrEnum):
    AFFIRMED = "affirmed"
    DOUBTED = "doubted"
    DENIED = "denied"
    PLANNED = "planned"


_OF_STATUS = {Status.DOUBTED: Stance.DOUBTED, Status.REFUTED: Stance.DENIED, Status.PLANNED: Stance.PLANNED}
_OF_ASSERTION = {
    Assertion.AFFIRMED: Stance.AFFIRMED,
    Assertion.NEGATED: Stance.DENIED,
    Assertion.DOUBTED: Stance.DOUBTED,
    Assertion.PLANNED: Stance.PLANNED,
}


@dataclass(frozen=True, slots=True)
class Record:
    concept: Concept
    stance: Stance
    evidence: Evidence
    words: str  # the record's own words around the concept
    written: When | None  # it happened no later than this
    began: When | None = None
    last: When | None = None  # the last time at which it is known to have been so
    active: bool = False  # its status says so
    over: bool = False
    historical: bool = False  # a note tells of it as history, which may or may not be over
    until: When | None = None  # an end that has not come yet
    brief: bool = False  # a drug given once, or during a stay
    narrated: bool = False  # a treatment that a note says was given, and not that it goes on
    denial: Denial = Denial.EVER  # how much it denies, if it does
    nearest_words: str = ""  # of `words`, those that can only describe this concept
    route: Route = Route.UNSTATED
    quantity: Quantity | None = None
    answer: str = ""
    inputs: tuple[Evidence, ...] = ()  # of a calculated value

    @property
    def citations(self) -> tuple[Evidence, ...]:
        return self.inputs or (self.evidence,)

    @property
    def from_note(self) -> bool:
        return bool(self.evidence.quote)

    @property
    def day(self) -> date:
        """For putting records in order."""
        when = self.last or self.written
        return when.latest if when else date.min


class Records:
    """Most of a chart is never asked about, so a concept's records are made when it first is."""

    def __init__(self, reading: Reading, vocabulary: Vocabulary) -> None:
        self._as_of = reading.as_of
        self._sources: dict[tuple[Concept, bool], list[CodedFact | tuple[Note, Finding]]] = defaultdict(list)
        for coded in (coded for visit in reading.visits for coded in visit):
            for concept in coded.meaning.concepts:
                self._sources[concept, coded.fact.kind == Kind.ALLERGY].append(coded)
            for concept in coded.meaning.allergens:
                self._sources[concept, True].append(coded)
        self._born = born = reading.chart.patient.born
        for read in reading.notes:
            written = read.note.when
            is_child = born and written and years_between(born.earliest, written.latest) < _YOUNGEST_MOTHER
            for finding in read.findings:
                when = finding.context.when
                is_future = when and when.earliest > self._as_of and finding.context.assertion != Assertion.PLANNED
                is_mothers = is_child and finding.concept.id in _OF_MOTHERS
                if finding.context.assertion in _OF_ASSERTION and not is_future and not is_mothers:
                    self._sources[finding.concept, finding.kind == Kind.ALLERGY].append((read.note, finding))
        self._made: dict[tuple[Concept, bool], list[Record]] = {}
        for test, _ in list(self._sources):
            if (
                test.kind == Kind.OBSERVATION
                and (known := measurement(test))
                and (shown := vocabulary.get(known.shows))
            ):
                self._made[shown, False] = [*self.of(shown), *_shown_by(self.of(test), shown)]
        self._below: dict[tuple[str, bool], list[Concept]] = defaultdict(list)
        for concept, allergy in dict.fromkeys([*self._sources, *(key for key, made in self._made.items() if made)]):
            for ancestor in concept.ancestors:
                self._below[ancestor, allergy].append(concept)
        self._named = {concept.id for concepts in self._below.values() for concept in concepts}
        self._covered = {id for id, _ in self._below}
        self._vocabulary = vocabulary
        self._under: dict[tuple[str, bool], list[Record]] = {}
        self.family = reading.family
        self.introduction = introduction_of(reading)

    def of(self, concept: Concept, *, allergy: bool = False) -> list[Record]:
        """Of exactly this concept."""
        if (concept, allergy) not in self._made:
            self._made[concept, allergy] = [
                _of_fact(concept, source, self._as_of)
                if isinstance(source, CodedFact)
                else _of_finding(*source, self._born)
                for source in self._sources.get((concept, allergy), ())
            ]
        return self._made[concept, allergy]

    def under(self, id: str, *, allergy: bool = False) -> list[Record]:
        """Of a concept and all its kinds, newest first."""
        if (id, allergy) not in self._below:
            return []
        if (id, allergy) not in self._under:
            records = (r for concept in self._below[id, allergy] for r in self.of(concept, allergy=allergy))
            self._under[id, allergy] = sorted(records, key=lambda r: (r.day, not r.from_note), reverse=True)
        return self._under[id, allergy]

    def above(self, concept: Concept, *, allergy: bool = False) -> list[Record]:
        """Of the concepts that this one is a kind of."""
        broader = (self._vocabulary[id] for id in sorted(concept.ancestors & self._named) if id != concept.id)
        return [record for ancestor in broader for record in self.of(ancestor, allergy=allergy)]

    def ended_after(self, record: Record) -> bool:
        """Whether a record as new as this one says that it is over, or is not so."""
        others = self.under(record.concept.id)
        return any(other.day >= record.day and (other.over or other.stance == Stance.DENIED) for other in others)

    def is_silent(self, *, under: Set[str], of: Set[str]) -> bool:
        """Whether there is no record under any of the first concepts, and none of exactly one of the second."""
        return self._covered.isdisjoint(under) and self._named.isdisjoint(of)


def _of_fact(concept: Concept, coded: CodedFact, as_of: date) -> Record:
    fact, meaning = coded.fact, coded.meaning
    to_come = fact.ended if fact.ended and fact.ended.earliest > as_of else None
    ended = None if to_come else fact.ended
    is_moment = "event" in concept.tags or fact.kind == Kind.OBSERVATION
    dated = None if meaning.past else fact.dated
    is_lasting = fact.kind == Kind.DIAGNOSIS and concept.lasts_days is None and not is_moment
    seen = max(filter(None, (fact.when, fact.recorded)), default=None) if is_lasting and dated else dated
    return Record(
        concept,
        _OF_STATUS.get(fact.status, Stance.AFFIRMED),
        Evidence(fact.resource, fact.dated, meaning.name),
        meaning.name,
        fact.recorded or fact.when,
        began=None if meaning.past else fact.when,
        last=dated if is_moment else ended or seen,
        active=fact.status == Status.ACTIVE or bool(to_come),
        over=meaning.past
        or "past" in concept.tags
        or bool(ended)
        or (fact.status in (Status.ENDED, Status.REMISSION) and not to_come),
        until=to_come,
        brief=fact.kind == Kind.DRUG and (fact.single_dose or fact.setting in (Setting.INPATIENT, Setting.EMERGENCY)),
        nearest_words=meaning.name,
        route=meaning.route,
        quantity=fact.quantity,
        answer=next((name for name, said in _ANSWERS.items() if said.search(fact.answer.lower())), fact.answer.lower()),
    )


def _of_finding(note: Note, finding: Finding, born: When | None) -> Record:
    context, concept = finding.context, finding.concept
    when = context.when or (_at_age(*context.age, born, note.when) if context.age and born else None)
    when = _by_then(when, note.when) if context.assertion == Assertion.AFFIRMED else when
    is_taken = not context.ended and (finding.course == Course.ONGOING or context.onset)
    is_told = finding.course == Course.UNSTATED and (when or not _IN_COURSES.isdisjoint(concept.ancestors))
    narrated = finding.kind == Kind.DRUG and not is_taken and bool(finding.course == Course.GIVEN or is_told)
    narrated |= finding.kind == Kind.PROCEDURE and finding.course == Course.GIVEN and not is_taken
    historical = context.historical and not is_taken
    is_now = not (historical or narrated or context.ended or "event" in concept.tags or concept.kind == Kind.PROCEDURE)
    is_recurring = (
        context.onset and context.age and (concept.lasts_days or "event" in concept.tags)
    )  # "since childhood"
    is_asked = "event" in concept.tags and context.cue.startswith("den")  # "denies MI" is not said of this moment
    before = _CLAUSE_END.split(note.text[max(finding.sentence.start, finding.span.start - 60) : finding.span.start])[-1]
    after = _CLAUSE_END.split(note.text[finding.span.end : min(finding.sentence.end, finding.span.end + 60)])[0]
    return Record(
        concept,
        _OF_ASSERTION[context.assertion],
        Evidence(
            note.resource,
            note.when,
            concept.name,
            finding.sentence.of(note.text),
            finding.sentence.start,
            note.flag or "",
            Claim(finding.span.start, finding.span.end, _says(finding, is_now=is_now and (not when or context.onset))),
        ),
        before + finding.span.of(note.text) + after,
        note.when,
        began=None if context.ended else when,
        last=None if is_recurring else note.when if context.onset else when or (note.when if is_now else None),
        active=finding.course == Course.STARTED and bool(when) and not context.ended,
        over=context.ended or "past" in concept.tags,
        historical=historical,
        narrated=narrated,
        denial=Denial.EVER if is_asked and finding.denial == Denial.NOW else finding.denial or Denial.NOW,
        nearest_words=_PHRASE_END.split(before)[-1] + finding.span.of(note.text) + _PHRASE_END.split(after)[0],
        route=finding.route,
        quantity=finding.quantity,
        answer=finding.answer,
    )


def _says(finding: Finding, *, is_now: bool) -> Says:
    if finding.context.assertion == Assertion.NEGATED or finding.answer == "negative":
        return Says.ABSENT
    if finding.context.assertion == Assertion.PLANNED:
        return Says.PLANNED
    return Says.ALLERGIC if finding.kind == Kind.ALLERGY else Says.NOW if is_now else Says.PAST


def _at_age(least: int, most: int, born: When, written: When | None) -> When | None:
    """None for an age that the patient had not reached."""
    first = Duration(least, "year").after(born.earliest)
    last = Duration(1, "day").before(Duration(most + 1, "year").after(born.latest))
    return When(first, max(first, last)) if written and first <= written.latest else None


def _by_then(when: When | None, written: When | None) -> When | None:
    """ "In 2024", written in March, means no later than March."""
    if when and written and when.earliest <= written.latest < when.latest:
        return When(when.earliest, written.latest)
    return when


def _shown_by(tests: list[Record], diagnosis: Concept) -> list[Record]:
    """A positive test is a record of what it shows, and a negative one denies it."""
    stances = {"positive": Stance.AFFIRMED, "former": Stance.AFFIRMED, "negative": Stance.DENIED}
    tests = [test for test in tests if test.stance == Stance.AFFIRMED and test.answer in stances]
    latest = max((test.day for test in tests), default=None)
    return [
        Record(
            diagnosis,
            stances[t.answer],
            t.evidence,
            "",
            t.written,
            last=t.last,
            over=t.answer == "former" or t.day != latest,
            denial=Denial.NOW,
        )
        for t in tests
    ]
