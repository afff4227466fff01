"""Every phrase and abbreviation that names a concept, with the regular ways to reword a name."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from ahocorasick import Automaton

from model.chart import Kind
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values, word_list
from model.terminology.tables import Entry
from model.terminology.words import abbreviation_key, phrase_key

Concepts = tuple[Concept, ...]
_LIKELIEST_FIRST = (Kind.DIAGNOSIS, Kind.OBSERVATION, Kind.DRUG, Kind.PROCEDURE)
_LONGEST_HEAD = 3  # words


class _Head(NamedTuple):
    key: str
    frames: list[tuple[str, str]]  # the keys that stand before and after the rest of the name


class Lexicon:
    """Two tries from key to concepts. A phrase with no concepts ("stroke volume") only hides the names inside it."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        named = sorted(filter(_is_matched, entries), key=lambda entry: _LIKELIEST_FIRST.index(entry.concept.kind))
        names = [(name, entry.concept) for entry in named for name in (entry.concept.name, *entry.synonyms)]
        # A name such as "AIDS" is an abbreviation too, and must not match "hearing aids".
        keyed = [(name, phrase_key(name), concept) for name, concept in names if not _is_acronym(name)]
        self._listed = _grouped((key, concept) for _, key, concept in keyed)
        others = [(*other, concept) for name, key, concept in keyed for other in _reworded(name, key, concept.kind)]
        # "Tumor of the brain" is a brain tumor before it is a brain cancer.
        reworded = _grouped((key, concept) for key, keeps_head, concept in others if not keeps_head)
        reworded |= _grouped((key, concept) for key, keeps_head, concept in others if keeps_head)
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


def _reworded(name: str, key: str, kind: Kind) -> Sequence[tuple[str, bool]]:
    """Keys, and whether each keeps the head: "lung cancer" is also "cancer of the lung" and "lung tumor"."""
    words = name.split()
    for start in range(max(len(words) - _LONGEST_HEAD, 1), len(words)):
        if head := _heads().get((kind, " ".join(words[start:]))):
            site = key.removesuffix(head.key)
            return [(before + site + after, head.key in before + after) for before, after in head.frames]
    return ()


@cache
def _heads() -> dict[tuple[str, str], _Head]:
    heads = {}
    for row in read_rows("rewordings"):
        for head in values(row["heads"]):
            sides = (wording.replace("~", head).split("*") for wording in values(row["wordings"]))
            frames = [(phrase_key(before), phrase_key(after)) for before, after in sides]
            heads[row["kind"], head] = _Head(phrase_key(head), frames)
    return heads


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
