"""Where a chart mentions something, so that staff can settle an open criterion without the EHR."""

import re
from collections.abc import Iterator
from itertools import islice

from agent.web.figures.records import day_of, in_words
from model.chart import Chart
from model.screening import Evidence
from model.terminology.vocabulary import Vocabulary

MOST_OF_A_NOTE = 3


def search_chart(chart: Chart, words: str, vocabulary: Vocabulary) -> list[Evidence]:
    """Newest first. A known name also finds its synonyms, and the coded records under it: "statin" finds Lipitor."""
    if not words.split():
        return []
    concepts = vocabulary.named(words)
    synonyms = [_pattern(name) + r"(?!\w)" for concept in concepts for name in vocabulary.names(concept)]
    wanted = re.compile(rf"(?<!\w)(?:{'|'.join([*sorted(synonyms, key=len, reverse=True), _pattern(words.lower())])})")

    def hits() -> Iterator[Evidence]:
        for fact in chart.facts:
            label, meant = in_words(fact, vocabulary), vocabulary.resolve(fact).concepts if concepts else ()
            if wanted.search(label) or any(own.is_a(concept) for own in meant for concept in concepts):
                yield Evidence(fact.resource, fact.dated, label)
        for note in chart.notes:
            for found in islice(wanted.finditer(note.text), MOST_OF_A_NOTE):
                yield Evidence(note.resource, note.when, quote=found[0], start=found.start(), flag=note.flag or "")

    return sorted(hits(), key=lambda evidence: day_of(evidence.when), reverse=True)


def _pattern(name: str) -> str:
    """An abbreviation keeps its case, or ALL would be found in every note."""
    spaced = r"\s+".join(map(re.escape, name.split()))
    return spaced if name.isupper() else f"(?i:{spaced})"
