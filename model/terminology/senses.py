"""An abbreviation or word with several meanings is settled by the text around it, or left."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from model.terminology.datafiles import read_rows, values
from model.terminology.hits import Hit
from model.terminology.words import Word, abbreviation_key, phrase_key, word_key

_REACH = 7  # words on each side in which a cue counts
_ALONE = "diagnosis"  # the cue of a word that is all of its text, as a study's condition "MS" is


class _Cues(NamedTuple):
    """A sense with words `against` it is the usual one, and holds until one is near. Any other needs a cue."""

    favoring: frozenset[str]
    against: frozenset[str]

    def allow(self, near: set[str]) -> bool:
        return not near.isdisjoint(self.favoring) or (bool(self.against) and near.isdisjoint(self.against))


def settled(hits: Sequence[Hit], words: Sequence[Word]) -> Iterator[Hit]:
    senses = [_cues().get(hit.key) for hit in hits]
    spelled_out = {
        concept
        for hit, cues in zip(hits, senses, strict=True)
        if not (cues or hit.is_abbreviation)
        for concept in hit.concepts
    }
    defined = _definitions(hits, words)
    for hit, cues in zip(hits, senses, strict=True):
        concepts = hit.concepts
        if hit.key in defined:
            concepts = defined[hit.key].concepts
        elif cues:
            around = (*words[max(hit.first - _REACH, 0) : hit.first], *words[hit.past : hit.past + _REACH])
            near = {word.key for word in around} or {word_key(_ALONE)}
            concepts = tuple(c for c in concepts if c in spelled_out or c.id not in cues or cues[c.id].allow(near))
        if concepts:
            yield hit if concepts is hit.concepts else hit._replace(concepts=concepts)


def _definitions(hits: Sequence[Hit], words: Sequence[Word]) -> dict[str, Hit]:
    """What the text itself says: "mitral stenosis (MS)", or "progressive disease (PD)", which names no concept."""
    defined = {}
    for hit in hits:
        opening = hit.first - 1
        first = opening - len(hit.key)
        if not hit.is_abbreviation or first < 0 or words[opening].text != "(":
            continue
        if "".join(word.text[0] for word in words[first:opening]).upper() == hit.key:
            name = next((other for other in hits if other.past == opening and other.first <= first), None)
            defined[hit.key] = name or hit._replace(concepts=())
    return defined


@cache
def _cues() -> dict[str, dict[str, _Cues]]:
    cues: dict[str, dict[str, _Cues]] = {}
    for row in read_rows("ambiguous"):
        favoring, against = (frozenset(map(word_key, values(row[column]))) for column in ("for", "against"))
        for written in values(row["written"]):
            key = phrase_key(written) if written.islower() else abbreviation_key(written)
            cues.setdefault(key, {})[row["concept"]] = _Cues(favoring, against)
    return cues
