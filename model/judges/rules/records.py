"""Coded facts and the findings of notes in one form, looked up by concept."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass, replace

from model.chart import Kind, Note, Part
from model.dates import When, years_between
from model.judges.rules.answers_in_words import shown_by
from model.judges.rules.coded import of_fact
from model.judges.rules.implied import implications, implied
from model.judges.rules.introduction import introduction_of
from model.judges.rules.noted import STANCE_OF, of_finding
from model.judges.rules.record import Record, Stance
from model.judges.rules.tumours.implied import places_of_options, records_of
from model.reading.chart import CodedFact, Reading
from model.reading.notes.finding import Assertion, Finding
from model.screening import Evidence
from model.terminology.concept import Concept
from model.terminology.diagnoses import MAY_BE_BENIGN
from model.terminology.displays import may_be_benign
from model.terminology.measurements import measurement
from model.terminology.possible import is_impossible
from model.terminology.unresolved import class_by_stem
from model.terminology.vocabulary import Vocabulary

__all__ = ["Inventory", "Record", "Records", "Stance"]

_OF_MOTHERS = frozenset({"diagnosis:pregnancy", "diagnosis:breastfeeding"})  # in a child's notes
_YOUNGEST_MOTHER = 8
_ADULT = 18


@dataclass(frozen=True, slots=True)
class Inventory:
    """What a chart has any record of, be it a denial or a doubt."""

    named: frozenset[str]  # ids of concepts
    covered: frozenset[str]  # those, and all that they are kinds of
    unresolved: frozenset[Kind]  # it has a record of this kind whose meaning is not known
    has_tumours: bool
    introduction: Evidence | None


class Records:
    """Most of a chart is never asked about, so a concept's records are made when it first is."""

    def __init__(self, reading: Reading, vocabulary: Vocabulary) -> None:
        self._as_of = reading.as_of
        self._sources: dict[tuple[Concept, bool], list[CodedFact | tuple[Note, Finding]]] = defaultdict(list)
        self._born = born = reading.chart.patient.born
        self._vocabulary = vocabulary
        self._unresolved: dict[Kind, list[CodedFact]] = defaultdict(list)
        for coded in (coded for visit in reading.visits for coded in visit):
            if coded.meaning.unresolved and not coded.fact.not_a_drug and coded.fact.kind != Kind.OBSERVATION:
                self._unresolved[coded.fact.kind].append(coded)
            if coded.meaning.name.lower().startswith("maternal ") and self._is_under(
                _YOUNGEST_MOTHER, coded.fact.dated
            ):
                continue
            for concept in coded.meaning.concepts:
                self._sources[concept, coded.fact.kind == Kind.ALLERGY].append(coded)
            for concept in coded.meaning.allergens:
                self._sources[concept, True].append(coded)
        diagnosed = set(self._sources)
        for coded in reading.reasons:  # a diagnosis's own record knows better whether it is sure, or over
            for concept in coded.meaning.concepts:
                if concept.kind == Kind.DIAGNOSIS and (concept, False) not in diagnosed:
                    self._sources[concept, False].append(coded)
        options = places_of_options(reading.tumours)
        for read in reading.notes:
            written = read.note.when
            is_child = born and written and years_between(born.earliest, written.latest) < _YOUNGEST_MOTHER
            for finding in read.findings:
                when = finding.context.when
                is_future = when and when.earliest > self._as_of and finding.context.assertion != Assertion.PLANNED
                is_mothers = is_child and finding.concept.id in _OF_MOTHERS
                is_option = (
                    finding.context.assertion == Assertion.AFFIRMED
                    and (read.note.resource, finding.span.start) in options
                )
                if finding.context.assertion in STANCE_OF and not (is_future or is_mothers or is_option):
                    self._sources[finding.concept, finding.kind == Kind.ALLERGY].append((read.note, finding))
        self._made: dict[tuple[Concept, bool], list[Record]] = {}
        self._errors: dict[Concept, list[Record]] = {}
        self._gaps = {gap.part for gap in reading.chart.gaps if not gap.resource}
        for source, _ in list(self._sources):
            for concept, is_sure in implications(source, vocabulary):
                self._made[concept, False] = [*self.of(concept), *implied(self.of(source), concept, is_sure=is_sure)]
        for test, _ in list(self._sources):
            if (
                test.kind == Kind.OBSERVATION
                and (known := measurement(test))
                and (shown := vocabulary.get(known.shows))
            ):
                results = shown_by(self.of(test), shown, may_lack_latest=self.is_cut_short(Part.OBSERVATIONS))
                self._made[shown, False] = [*self.of(shown), *results]
        self.tumours = reading.tumours
        found = (
            {(concept, _place(source)) for (concept, _), sources in self._sources.items() for source in sources}
            if self.tumours
            else set()
        )
        for record in records_of(self.tumours, vocabulary):
            if (record.concept, (record.evidence.resource, record.evidence.start)) not in found:
                self.of(record.concept).append(record)
        self._below: dict[tuple[str, bool], list[Concept]] = defaultdict(list)
        for concept, allergy in dict.fromkeys([*self._sources, *(key for key, made in self._made.items() if made)]):
            for ancestor in concept.ancestors:
                self._below[ancestor, allergy].append(concept)
        self._named = {concept.id for concepts in self._below.values() for concept in concepts}
        self._covered = {id for id, _ in self._below}
        self._under: dict[tuple[str, bool], list[Record]] = {}
        self.reading, self.family = reading, reading.family
        self.introduction = introduction_of(reading)

    def inventory(self) -> Inventory:
        concepts = frozenset(self._named), frozenset(self._covered)
        return Inventory(*concepts, frozenset(self._unresolved), bool(self.tumours), self.introduction)

    def of(self, concept: Concept, *, allergy: bool = False) -> list[Record]:
        """Of exactly this concept. A result that nobody could have is left out."""
        if (concept, allergy) not in self._made:
            made = self._made[concept, allergy] = []
            for source in self._sources.get((concept, allergy), ()):
                record = (
                    of_fact(concept, source, self._as_of) if isinstance(source, CodedFact) else self._of_note(*source)
                )
                (self._errors.setdefault(concept, []) if self._is_error(record) else made).append(record)
        return self._made[concept, allergy]

    def errors(self, concept: Concept) -> list[Record]:
        """The results that `of` leaves out, newest first."""
        self.of(concept)
        return sorted(self._errors.get(concept, ()), key=lambda record: record.day, reverse=True)

    def unresolved(self, concept: Concept, *, allergy: bool = False) -> list[Record]:
        """The records whose meaning is not known, each as if it were of this concept."""
        facts = self._unresolved.get(Kind.ALLERGY if allergy else concept.kind, ())
        return [of_fact(concept, coded, self._as_of) for coded in reversed(facts) if self._may_be(coded, concept)]

    def _may_be(self, coded: CodedFact, concept: Concept) -> bool:
        """A generic name that we do not know may be of a class, and is no other ingredient."""
        own = self._vocabulary.get(class_by_stem(coded.meaning.name)) if concept.kind == Kind.DRUG else None
        return not own or ("class" in concept.tags and (own.is_a(concept) or concept.is_a(own)))

    def is_cut_short(self, part: Part) -> bool:
        """Whether records of this part may be missing, and not just one that is known to be unreadable."""
        return part in self._gaps or Part.ANY in self._gaps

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
        kinds = tuple(Kind.DRUG if kind == Kind.ALLERGY else kind for kind in self._unresolved)
        if kinds and any(id.startswith(kinds) for id in under):
            return False
        return self._covered.isdisjoint(under) and self._named.isdisjoint(of)

    def _of_note(self, note: Note, finding: Finding) -> Record:
        record, name = of_finding(note, finding, self._born), finding.span.of(note.text)
        is_unsure = may_be_benign(record.words, record.concept, self._vocabulary.named(name)) and may_be_benign(
            name, record.concept, ()
        )
        return replace(record, doubt=MAY_BE_BENIGN) if is_unsure else record

    def _is_error(self, record: Record) -> bool:
        if not record.quantity:
            return False
        is_adult = bool(self._born) and not self._is_under(_ADULT, record.last or record.written)
        return is_impossible(record.concept, record.quantity, is_adult=is_adult, unit_implied=record.from_note)

    def _is_under(self, age: int, when: When | None) -> bool:
        return self._born is not None and years_between(self._born.latest, when.earliest if when else self._as_of) < age


def _place(source: CodedFact | tuple[Note, Finding]) -> tuple[str, int | None]:
    return (
        (source.fact.resource, None)
        if isinstance(source, CodedFact)
        else (source[0].resource, source[1].sentence.start)
    )
