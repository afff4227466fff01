"""What a chart's coded records say of the patient's relatives."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from model.chart import Chart, Fact, Kind, Status
from model.terminology.concept import Concept, Meaning
from model.terminology.relatives import ANY_RELATIVE, Relation, relation_in, relation_named
from model.terminology.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class FamilyRecord:
    concept: Concept | None  # None if the record's meaning is not known
    relation: Relation
    fact: Fact  # its status is REFUTED if the relative did not have it, and DOUBTED if that is unsure
    label: str  # the record in a few words, for evidence
    onset_age: float | None = None  # the relative's, in years


def family_records(chart: Chart, own: Iterable[tuple[Fact, Meaning]], vocabulary: Vocabulary) -> Iterator[FamilyRecord]:
    """From family history records, and from the patient's own diagnoses that are about a relative."""
    for relative in chart.family:
        meaning, relation = vocabulary.resolve(relative.fact), relation_named(relative.relation)
        concepts: list[Concept | None] = [
            c for c in (*meaning.concepts, *meaning.of_relative) if c.kind == Kind.DIAGNOSIS
        ]
        for concept in concepts or ([None] if meaning.unresolved else []):
            yield FamilyRecord(concept, relation, relative.fact, f"{relation.name}: {meaning.name}", relative.onset_age)
    for fact, meaning in own:
        if fact.kind == Kind.DIAGNOSIS and fact.status != Status.REFUTED:
            for concept in meaning.of_relative:
                yield FamilyRecord(concept, relation_in(meaning.name) or ANY_RELATIVE, fact, meaning.name)
