"""A chart's side of the relevance step: what it says is wrong with the patient, in its own words."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from model.chart import Kind, Status
from model.learned.models import Models
from model.reading.chart import Reading
from model.reading.notes.finding import Assertion, Denial, Finding, ReadNote
from model.terminology.concept import Concept

_OF_THE_PATIENT = (Assertion.AFFIRMED, Assertion.DOUBTED, Assertion.PLANNED)
_NO_ILLNESS = frozenset(
    f"diagnosis:{name}" for name in ("symptom or sign", "health behavior", "social circumstance", "health care need")
)
# Each reads much like the other, and is diagnosed only in those who do not have it.
FALLS_SHORT_OF = {
    f"diagnosis:{milder}": f"diagnosis:{disease}"
    for milder, disease in (
        ("mild cognitive impairment", "dementia"),
        ("monoclonal gammopathy of undetermined significance", "multiple myeloma"),
        ("osteopenia", "osteoporosis"),
        ("prediabetes", "diabetes mellitus"),
    )
}
SAME_THING = 0.9  # the calibrated similarity at which a phrase is taken to name a topic
_LONGEST_OUTLINE = 900  # characters: about what an encoder reads


@dataclass(frozen=True, slots=True)
class ChartWords:
    phrases: tuple[str, ...]  # coded diagnoses, then the notes' phrases, newest first
    unplaced: bytes  # for each, whether it names no disease that the vocabulary knows, nor has a known code
    coded: frozenset[Kind]  # the kinds of record that it keeps in codes
    has_notes: bool
    complaints: int  # its lasting coded diseases, and the diseases and symptoms of its latest note
    disowned: frozenset[str]  # ids of what a note denies, or tells apart from what the patient has
    of_others: frozenset[str]  # ids of what a note says of someone else

    @property
    def has_codes(self) -> bool:
        """It is kept in codes, so a disease that is not among them is unlikely."""
        return bool(self.coded)

    @property
    def outline(self) -> str:
        """The first of the phrases, as one text."""
        return ", ".join(self.phrases[:_LONGEST_OUTLINE])[:_LONGEST_OUTLINE]


class ChartFeatures:
    """The words with their vectors."""

    def __init__(self, words: ChartWords, models: Models, read_outline: Callable[[], np.ndarray]) -> None:
        self.words, self._read_outline = words, read_outline
        self.phrases = models.embed(words.phrases)  # [phrases, width]
        self.unplaced = np.frombuffer(words.unplaced, dtype=bool)  # [phrases]

    @cached_property
    def outline(self) -> np.ndarray:
        """[width]. No other chart shares it, so it is the costliest."""
        return self._read_outline()


def words_of(reading: Reading) -> ChartWords:
    coded = [
        (coded.meaning.name, coded.meaning.concepts, coded.fact.status)
        for visit in reversed(reading.visits)
        for coded in visit
        if coded.fact.kind == Kind.DIAGNOSIS and coded.fact.status != Status.REFUTED
    ]
    placed = {name: bool(concepts) for name, concepts, _ in coded}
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
    return ChartWords(
        phrases=tuple(placed),
        unplaced=bytes(not is_placed for is_placed in placed.values()),
        coded=frozenset(coded.fact.kind for visit in reading.visits for coded in visit),
        has_notes=bool(reading.notes),
        complaints=len(complaints),
        disowned=frozenset(id for finding in findings for id in _disowned_by(finding)),
        of_others=frozenset(
            finding.concept.id
            for finding in findings
            if finding.context.assertion == Assertion.OTHER_PERSON and "broad" not in finding.concept.tags
        ),
    )


def _disowned_by(finding: Finding) -> Iterator[str]:
    concept, assertion = finding.concept, finding.context.assertion
    if assertion == Assertion.NEGATED and finding.denial != Denial.PART and "broad" not in concept.tags:
        yield concept.id
    elif assertion == Assertion.AFFIRMED and _is_disease(concept):
        yield from concept.rivals
        yield from filter(None, [FALLS_SHORT_OF.get(concept.id)])


def _phrases(read: ReadNote) -> Iterator[tuple[str, bool]]:
    starts = sorted(finding.span.start for finding in read.findings if _is_disease(finding.concept))
    for phrase in read.phrases:
        if phrase.context.assertion in _OF_THE_PATIENT:
            span = phrase.span
            yield span.of(read.note.text), bisect_left(starts, span.start) < bisect_left(starts, span.end)


def _is_disease(concept: Concept) -> bool:
    return concept.kind == Kind.DIAGNOSIS and _NO_ILLNESS.isdisjoint(concept.ancestors)
