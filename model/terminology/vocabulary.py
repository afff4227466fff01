"""The concepts that Trialsieve knows, and the two ways to reach them: from words and from coded records."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

from model.chart import Fact
from model.terminology.concept import Concept, Meaning, Mention
from model.terminology.tables import read_entries
from model.terminology.words import abbreviation_key, phrase_key, split_words


class Vocabulary:
    def __init__(self) -> None:
        self._entries = read_entries()
        self.version = "0"
        self._keys: dict[str, tuple[Concept, ...]] = {}
        for entry in self._entries.values():
            if not entry.is_root:
                keys = {phrase_key(name) for name in (entry.concept.name, *entry.synonyms)}
                for key in keys | {"=" + abbreviation_key(short) for short in entry.abbreviations}:
                    self._keys[key] = (*self._keys.get(key, ()), entry.concept)

    def __getitem__(self, id: str) -> Concept:
        return self._entries[id].concept

    def __iter__(self) -> Iterator[Concept]:
        return (entry.concept for entry in self._entries.values())

    def get(self, id: str) -> Concept | None:
        return self[id] if id in self._entries else None

    def names(self, concept: Concept) -> tuple[str, ...]:
        entry = self._entries[concept.id]
        return (concept.name, *entry.synonyms, *entry.abbreviations)

    def path(self, concept: Concept) -> tuple[str, str, str, str]:
        names = (self._entries[concept.id].lineage[:-1] + (concept.name,) * 3)[:3]
        return (names[0], names[1], names[2], concept.name)

    def find(self, text: str) -> tuple[Mention, ...]:
        words, found, i = split_words(text), [], 0
        while i < len(words):
            for j in range(min(len(words), i + 8), i, -1):
                part = words[i:j]
                concepts = self._keys.get("".join(w.key for w in part)) or self._keys.get(
                    "=" + "".join(w.text for w in part)
                )
                if concepts and part[0].key and part[-1].key:
                    found.append(Mention(part[0].start, part[-1].end, concepts))
                    i = j - 1
                    break
            i += 1
        return tuple(found)

    def resolve(self, fact: Fact) -> Meaning:
        name = fact.text or next((coding.display for coding in fact.codings if coding.display), "")
        kind = "drug" if fact.kind == "allergy" else fact.kind
        concepts = tuple(c for mention in self.find(name) for c in mention.concepts if c.kind == kind)
        return Meaning(concepts, name, self.path(concepts[0]) if concepts else (name,) * 4, bool(concepts))


@cache
def load_vocabulary(site: Path | None = None) -> Vocabulary:
    return Vocabulary()
