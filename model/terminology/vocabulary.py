"""The concepts that Trialsieve knows, and the two ways to reach them: from words and from coded records."""

import hashlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from model.chart import Fact, Kind
from model.terminology.codes import System
from model.terminology.concept import Concept, Meaning, Mention
from model.terminology.datafiles import DATA
from model.terminology.imported import FILE_NAME, SiteCode, read_site
from model.terminology.lexicon import Lexicon
from model.terminology.mentions import find_mentions
from model.terminology.resolver import Resolver
from model.terminology.tables import read_entries

_MEANINGS_KEPT = 200_000  # more distinct records than a hospital's charts commonly hold


class Vocabulary:
    def __init__(self, site: Mapping[str, SiteCode], site_digest: str) -> None:
        self._entries = read_entries()
        self._lexicon = Lexicon(self._entries.values())
        self._resolver = Resolver(self._entries, self._lexicon, site)
        self._resolve = lru_cache(_MEANINGS_KEPT)(self._resolver.resolve)
        tables = b"".join(path.read_bytes() for path in sorted(DATA.glob("*.tsv")))
        self.version = hashlib.sha256(tables + site_digest.encode()).hexdigest()[:12]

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
        return (*self._entries[concept.id].levels, concept.name)

    def named(self, name: str) -> tuple[Concept, ...]:
        """The concepts that have all of this as a name, synonym or abbreviation."""
        return self._lexicon.named(name)

    def coded(self, kind: Kind, system: System, code: str) -> tuple[Concept, ...]:
        """The concepts that the tables themselves give this code."""
        return self._resolver.codes.concepts(kind, system, code)

    def find(self, text: str) -> tuple[Mention, ...]:
        """The names in a text: leftmost-longest, in order, and never overlapping."""
        return find_mentions(text, self._lexicon)

    def resolve(self, fact: Fact) -> Meaning:
        return self._resolve(fact.kind, fact.text, fact.codings, fact.route, fact.specimen)


def load_vocabulary(site: Path | None = None) -> Vocabulary:
    """With what `trialsieve vocabulary import` left in the folder `site`. Cached until that changes."""
    if site is None or not (path := site / FILE_NAME).exists():
        return _built_in()
    stat = path.stat()
    return _with_site(path, (stat.st_ino, stat.st_mtime_ns, stat.st_size))


@lru_cache(maxsize=1)
def _built_in() -> Vocabulary:
    return Vocabulary({}, "")


@lru_cache(maxsize=1)
def _with_site(path: Path, _stamp: tuple[int, int, int]) -> Vocabulary:
    return Vocabulary(*read_site(path))
