"""Every phrase and abbreviation that names a concept, with the regular ways to reword a condition's name."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from ahocorasick import Automaton

from model.chart import Kind
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values, word_list
from model.terminology.tables import Entry
from model.terminology.words import abbreviation_key, phrase_key

Concepts = tuple[Concept, ...]
_LIKELIEST_FIRST = (Kind.DIAGNOSIS, Kind.OBSERVATION, Kind.DRUG, Kind.PROCEDURE)


class Lexicon:
    """Two tries from key to concepts. A phrase with no concepts ("stroke volume") only hides the names inside it."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        named = sorted(filter(_is_matched, entries), key=lambda entry: _LIKELIEST_FIRST.index(entry.concept.kind))
        names = [(name, entry.concept) for entry in named for name in (entry.concept.name, *entry.synonyms)]
        # A name such as "AIDS" is an abbreviation too, and must not match "hearing aids".
        self._listed = _grouped((phrase_key(name), concept) for name, concept in names if not _is_acronym(name))
        reworded = _grouped(
            (phrase_key(wording), concept)
            for name, concept in names
            if concept.kind is Kind.DIAGNOSIS
            for wording in _rewordings(name)
        )
        blockers: dict[str, Concepts] = dict.fromkeys(map(phrase_key, word_list("blocker")), ())
        self.phrases = _trie(reworded | blockers | self._listed)
        short = [(name, entry.concept) for entry in named for name in entry.abbreviations]
        short += [(name, concept) for name, concept in names if _is_acronym(name)]
        self.abbreviations = _trie(_grouped((abbreviation_key(name), concept) for name, concept in short))

    def named(self, name: str) -> Concepts:
        """The concepts that the tables list under exactly this name or abbreviation."""
        return self.abbreviations.get(abbreviation_key(name), ()) or self._listed.get(phrase_key(name), ())


def _is_matched(entry: Entry) -> bool:
    """Criteria do say "liver disease", but groupings of drugs and procedures exist only for their paths."""
    return not entry.is_root and (entry.concept.kind is Kind.DIAGNOSIS or "broad" not in entry.concept.tags)


def _is_acronym(name: str) -> bool:
    return name.isalpha() and name.isupper()


def _rewordings(name: str) -> Iterator[str]:
    """ "Lung cancer" is also "cancer of the lung" and "malignant tumor of the lung"."""
    heads, wordings = _heads()
    if found := heads.fullmatch(name):
        yield from (wording.replace("*", found["site"]) for wording in wordings[found["head"]])


@cache
def _heads() -> tuple[re.Pattern[str], dict[str, tuple[str, ...]]]:
    wordings = {head: values(row["wordings"]) for row in read_rows("rewordings") for head in values(row["heads"])}
    wordings = {head: tuple(wording.replace("~", head) for wording in each) for head, each in wordings.items()}
    return re.compile(rf"(?P<site>.+?) (?P<head>{'|'.join(wordings)})"), wordings


def _grouped(pairs: Iterable[tuple[str, Concept]]) -> dict[str, Concepts]:
    groups: dict[str, Concepts] = {}
    for key, concept in pairs:
        if concept not in (group := groups.get(key, ())):
            groups[key] = (*group, concept)
    return groups


def _trie(phrases: dict[str, Concepts]) -> Automaton:
    trie = Automaton()
    for key, concepts in phrases.items():
        trie.add_word(key, concepts)
    return trie
