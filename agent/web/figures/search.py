"""Where a chart mentions something, so that staff can settle an open criterion without the EHR."""

import re
from collections.abc import Iterator
from itertools import islice

from anyascii import anyascii

from agent.web.figures.records import day_of, in_words
from model.chart import Chart
from model.screening import Evidence
from model.terminology.vocabulary import Vocabulary

MOST_OF_A_NOTE = 3

_INSIDE_WORDS = 3  # so many letters are also found inside a word, as BNP is in NT-proBNP


def search_chart(chart: Chart, words: str, vocabulary: Vocabulary) -> list[Evidence]:
    """Newest first. A known name also finds its synonyms, and the coded records under it: "statin" finds Lipitor."""
    if not words.split():
        return []
    concepts = vocabulary.named(words)
    synonyms = [rf"(?<!\w){_pattern(name)}(?!\w)" for concept in concepts for name in vocabulary.names(concept)]
    as_typed = ("" if len(words) >= _INSIDE_WORDS and words[0].isalpha() else r"(?<!\w)") + _pattern(words.lower())
    wanted = re.compile("|".join([*sorted(synonyms, key=len, reverse=True), as_typed]))

    def hits() -> Iterator[Evidence]:
        for fact in chart.facts:
            label, meant = in_words(fact, vocabulary), vocabulary.resolve(fact).concepts if concepts else ()
            if wanted.search(_unaccented(label)) or any(own.is_a(concept) for own in meant for concept in concepts):
                yield Evidence(fact.resource, fact.dated, label)
        for note in chart.notes:
            for found in islice(wanted.finditer(_unaccented(note.text)), MOST_OF_A_NOTE):
                quote = note.text[found.start() : found.end()]
                yield Evidence(note.resource, note.when, quote=quote, start=found.start(), flag=note.flag or "")

    return sorted(hits(), key=lambda evidence: day_of(evidence.when), reverse=True)


def _pattern(name: str) -> str:
    """An abbreviation keeps its case, or ALL would be found in every note."""
    spaced = r"\s+".join(map(re.escape, _unaccented(name).split()))
    return spaced if name.isupper() else f"(?i:{spaced})"


def _unaccented(text: str) -> str:
    """Letter for letter, so that a place in it is the same place in the text."""
    return re.sub(r"[À-ɏ]", lambda letter: plain if len(plain := anyascii(letter[0])) == 1 else letter[0], text)
