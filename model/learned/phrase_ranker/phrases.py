"""Step 1 of the phrase ranker: the distinct phrases of a chart and of a criterion. A record's name is a phrase too."""

from dataclasses import dataclass

from model.chart import Kind, Status
from model.reading.chart import Reading
from model.reading.notes.finding import Assertion
from model.reading.notes.phrases import split_phrases
from model.screening import Evidence
from model.terminology.vocabulary import Vocabulary

_UNAFFIRMED = (Status.REFUTED, Status.DOUBTED, Status.PLANNED)


@dataclass(frozen=True, slots=True)
class ChartPhrase:
    text: str
    affirmed: bool  # not denied, doubted, planned or about someone else
    kind: Kind | None  # a record's own; a note's phrase has to be classed
    evidence: Evidence  # the latest place that says it


def criterion_phrases(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(span.of(text) for span in split_phrases(text))) or (text,)


def spelled_out(text: str, vocabulary: Vocabulary) -> str:
    """With each abbreviation, brand or synonym followed by its plain name, which a general encoder knows better."""
    for mention in reversed(vocabulary.find(text)):
        name = mention.concepts[0].name
        if name.lower() not in text[mention.start : mention.end].lower():
            text = f"{text[: mention.end]} {name}{text[mention.end :]}"
    return text


def chart_phrases(reading: Reading) -> list[ChartPhrase]:
    phrases: dict[tuple[str, bool, Kind | None], Evidence] = {}
    for visit in reversed(reading.visits):
        for coded in visit:
            fact, name = coded.fact, coded.meaning.name
            # An allergy to a drug is a condition, and must not look like taking it.
            text, kind = (f"Allergy: {name}", Kind.DIAGNOSIS) if fact.kind == Kind.ALLERGY else (name, fact.kind)
            if name and (key := (text, fact.status not in _UNAFFIRMED, kind)) not in phrases:
                phrases[key] = Evidence(fact.resource, fact.dated, text)
    for read in reversed(reading.notes):
        note = read.note
        for phrase in read.phrases:
            said = (phrase.span.of(note.text), phrase.context.assertion == Assertion.AFFIRMED, None)
            if said not in phrases:
                quote = phrase.sentence.of(note.text)
                phrases[said] = Evidence(
                    note.resource, note.when, note.title, quote, phrase.sentence.start, note.flag or ""
                )
    return [ChartPhrase(*key, evidence) for key, evidence in phrases.items()]
