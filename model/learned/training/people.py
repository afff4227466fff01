"""Invented charts for training. Synthea knows a few hundred conditions and drugs; these cover the whole vocabulary."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random

import simple_icd_10_cm

from model.chart import Coding, Fact, Kind, Sex
from model.learned.compose.records import Record, Visit, collect_records
from model.learned.training.concepts import Concepts
from model.learned.training.groups import Listed
from model.learned.training.labels import Person, held_concepts
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

ICD_10_CM = "http://hl7.org/fhir/sid/icd-10-cm"
UNPLACED_SHARE = 0.15  # of records shown as bare text, as a local code that the vocabulary cannot place would be
_DOSE_FORMS = ("{}", "{}", "{} 10 MG Oral Tablet", "{} 250 mg capsule", "{} 5 MG/ML Injection", "{} ER")
_SEXES: tuple[Sex, Sex] = ("female", "male")


class PeopleMaker:
    def __init__(self, vocabulary: Vocabulary, concepts: Concepts, random: Random) -> None:
        self._vocabulary = vocabulary
        self._concepts = concepts
        self._random = random
        self._spellings: dict[Concept, list[Record]] = {}
        self._billed: dict[Concept, list[Record]] = defaultdict(list)
        for record in self._icd_records():
            if all(each.sex in (None, record.concepts[0].sex) for each in record.concepts):  # not "anemia in pregnancy"
                self._billed[record.concepts[0]].append(record)

    def person(self, having: Sequence[Listed] = ()) -> Person:
        random = self._random
        age, sex = random.randint(0, 95), random.choice(_SEXES)
        drawn = [self._concepts.draw(random) for _ in range(min(120, round(random.lognormvariate(2.8, 0.8))))]
        records = [self.spelling(concept) for concept in drawn if concept.sex in (None, sex)]
        true: list[Visit] = [{} for _ in range(random.randint(1, 6))]
        for record in [*map(self.listed_spelling, having), *records]:
            random.choice(true)[record] = ""
        shown = [{self._shown(record): "" for record in visit} for visit in true if visit]
        holds = held_concepts(true).union(listed.id for listed in having)
        return Person(collect_records(shown, age, sex, self._vocabulary), holds, age, sex)

    def spelling(self, concept: Concept) -> Record:
        return self._random.choice(self.spellings(concept))

    def listed_spelling(self, listed: Listed) -> Record:
        concept = self._vocabulary.get(listed.id)
        return self.spelling(concept) if concept else listed.record

    def _shown(self, record: Record) -> Record:
        name = record.path[-1]
        return Record(record.kind, (name, name, name, name), ()) if self._random.random() < UNPLACED_SHARE else record

    def spellings(self, concept: Concept) -> list[Record]:
        """A few spellings for each concept, since each costs a pass through BERT."""
        if concept not in self._spellings:
            first, second, third, _ = self._vocabulary.path(concept)
            form = self._random.choice(_DOSE_FORMS) if concept.kind == Kind.DRUG else "{}"
            names = [concept.name, form.format(self._random.choice(self._vocabulary.names(concept)))]
            written = [Record(concept.kind, (first, second, third, name), (concept,)) for name in names]
            self._spellings[concept] = written + self._billed[concept][:3]
        return self._spellings[concept]

    def _icd_records(self) -> Iterable[Record]:
        codes = [
            code
            for code in simple_icd_10_cm.get_all_codes()
            if code[0].isalpha() and "-" not in code and len(code) <= 6
        ]
        for code in self._random.sample(codes, len(codes) // 3):
            coding = Coding(ICD_10_CM, code, simple_icd_10_cm.get_description(code))
            meaning = self._vocabulary.resolve(Fact(Kind.DIAGNOSIS, "", coding.display, (coding,)))
            if meaning.concepts:
                yield Record(Kind.DIAGNOSIS, meaning.path, meaning.concepts)
