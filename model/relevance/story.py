"""A chart's side of the relevance step: what it says is wrong with the patient, in its own words."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from model.chart import Kind, Status
from model.models import Models
from model.notes.finding import Assertion, ReadNote
from model.reading import Reading
from model.terminology.concept import Concept

_OF_THE_PATIENT = (Assertion.AFFIRMED, Assertion.DOUBTED, Assertion.PLANNED)
_NOT_OF_THE_PATIENT = (Assertion.NEGATED, Assertion.OTHER_PERSON)
_NO_ILLNESS = frozenset(
    f"diagnosis:{name}" for name in ("symptom or sign", "health behavior", "social circumstance", "health care need")
)
_LONGEST_OUTLINE = 900  # characters: about what an encoder reads


@dataclass(frozen=True, slots=True, eq=False)
class Story:
    phrases: np.ndarray  # [phrases, width]: coded diagnoses, then the notes' phrases, newest first
    unplaced: np.ndarray  # [phrases]: it names no disease that the vocabulary knows
    outline: np.ndarray  # [width]: the first of the phrases, read as one text
    has_codes: bool  # it is kept in codes, so a disease that is not among them is unlikely
    has_notes: bool
    complaints: int  # its lasting coded diseases, and the diseases and symptoms of its latest note
    disowned: frozenset[str]  # ids of what a note denies, or says of someone else

    def disowns(self, concept: Concept) -> bool:
        return not self.disowned.isdisjoint((concept.id, *concept.ancestors))


def tell_story(reading: Reading, models: Models) -> Story:
    coded = [
        (coded.meaning.name, coded.meaning.concepts, coded.fact.status)
        for visit in reversed(reading.visits)
        for coded in visit
        if coded.fact.kind == Kind.DIAGNOSIS and coded.fact.status != Status.REFUTED
    ]
    placed = {name: any(map(_is_disease, concepts)) for name, concepts, _ in coded}
    for read in reversed(reading.notes):
        for text, names_a_disease in _phrases(read):
            placed.setdefault(text, names_a_disease)
    findings = [finding for read in reading.notes for finding in read.findings]
    standing = {concept for _, concepts, status in coded if status != Status.ENDED for concept in concepts}
    noted = {
        finding.concept
        for read in reading.notes[-1:]
        for finding in read.findings
        if finding.context.assertion == Assertion.AFFIRMED and not finding.context.ended
    }
    complaints = {
        *(concept for concept in standing if _is_disease(concept) and concept.lasts_days is None),
        *(concept for concept in noted if _is_disease(concept) or "symptom" in concept.tags),
    }
    vectors = models.embed([", ".join(placed)[:_LONGEST_OUTLINE], *placed])
    return Story(
        phrases=vectors[1:],
        unplaced=~np.array(list(placed.values()), dtype=bool),
        outline=vectors[0],
        has_codes=any(reading.visits),
        has_notes=bool(reading.notes),
        complaints=len(complaints),
        disowned=frozenset(
            finding.concept.id
            for finding in findings
            if finding.context.assertion in _NOT_OF_THE_PATIENT and "broad" not in finding.concept.tags
        ),
    )


def _phrases(read: ReadNote) -> Iterator[tuple[str, bool]]:
    starts = sorted(finding.span.start for finding in read.findings if _is_disease(finding.concept))
    for phrase in read.phrases:
        if phrase.context.assertion in _OF_THE_PATIENT:
            span = phrase.span
            yield span.of(read.note.text), bisect_left(starts, span.start) < bisect_left(starts, span.end)


def _is_disease(concept: Concept) -> bool:
    return concept.kind == Kind.DIAGNOSIS and _NO_ILLNESS.isdisjoint(concept.ancestors)
