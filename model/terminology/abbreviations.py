"""Abbreviations with several meanings are settled by the text around them, or left."""

from collections.abc import Iterator, Sequence
from functools import cache

from model.terminology.datafiles import read_rows, values
from model.terminology.hits import Hit
from model.terminology.words import Word, word_key

_REACH = 7  # words on each side in which a cue counts


def settled(hits: Sequence[Hit], words: Sequence[Word]) -> Iterator[Hit]:
    spelled_out = {concept for hit in hits if not hit.abbreviation for concept in hit.concepts}
    defined = _definitions(hits, words)
    for hit in hits:
        concepts = hit.concepts
        if hit.abbreviation in defined:
            concepts = defined[hit.abbreviation].concepts
        elif cues := _cues().get(hit.abbreviation):
            near = {word.key for word in words[max(hit.first - _REACH, 0) : hit.past + _REACH]}
            concepts = tuple(
                concept
                for concept in concepts
                if concept in spelled_out or concept.id not in cues or near & cues[concept.id]
            )
        if concepts:
            yield hit._replace(concepts=concepts)


def _definitions(hits: Sequence[Hit], words: Sequence[Word]) -> dict[str, Hit]:
    """What the text itself says: "mitral stenosis (MS)", or "progressive disease (PD)", which names no concept."""
    ending_at = {hit.past: hit for hit in hits}
    defined = {}
    for hit in hits:
        opening = hit.first - 1
        first = opening - len(hit.abbreviation)
        if not hit.abbreviation or first < 0 or words[opening].text != "(":
            continue
        if "".join(word.text[0] for word in words[first:opening]).upper() == hit.abbreviation:
            name = ending_at.get(opening)
            defined[hit.abbreviation] = name if name and name.first <= first else hit._replace(concepts=())
    return defined


@cache
def _cues() -> dict[str, dict[str, frozenset[str]]]:
    cues: dict[str, dict[str, frozenset[str]]] = {}
    for row in read_rows("ambiguous"):
        cues.setdefault(row["abbreviation"], {})[row["concept"]] = frozenset(map(word_key, values(row["cues"])))
    return cues
