"""The sentence in which the latest note introduces the patient: "A 58-year-old woman presents with..."."""

import re

from model.dates import years_between
from model.reading.chart import Reading
from model.reading.notes.sentences import split_sentences
from model.screening import Evidence

_OPENING = 600  # characters
_AGE = re.compile(r"\b(\d{1,3})[\s-]?(?:y(?:ea)?rs?[\s-]old|y/?o\b|y\.o\.)", re.IGNORECASE)


def introduction_of(reading: Reading) -> Evidence | None:
    """Only if its age agrees with the birth date, which it then bears out."""
    note, born = reading.notes[-1].note if reading.notes else None, reading.chart.patient.born
    if not (note and note.when and born and (age := _AGE.search(note.text, 0, _OPENING))):
        return None
    if int(age[1]) not in {years_between(day, note.when.latest) for day in (born.earliest, born.latest)}:
        return None
    sentences = split_sentences(note.text[: 3 * _OPENING])
    sentence = next((span for span in sentences if span.start <= age.start() < span.end), None)
    if sentence is None:
        return None
    return Evidence(note.resource, note.when, "age", sentence.of(note.text), sentence.start, note.flag or "")
