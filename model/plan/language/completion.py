"""Suggestions for the name that someone has begun to type in a rule."""

import re
from bisect import bisect_left
from dataclasses import dataclass
from functools import lru_cache

from model.plan.language.names import SYSTEM_NAMES, Names
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_WORD = re.compile(r'"?\w')
_BOUNDARY = re.compile(r"(?s).*(?:[(;,]|\b(?:AND|OR|PERHAPS|NOT|IF|THEN|UNLESS)\b)")
_LONGEST_NAME = 80  # characters
_FEWEST_LETTERS = 2


@dataclass(frozen=True, slots=True)
class Choice:
    start: int  # `words` replace the typed text from here on
    words: str
    kind: str  # "diagnosis", "drug", "procedure", "observation", "concept set" or "codes"


def complete(typed: str, names: Names, *, most: int = 10) -> list[Choice]:
    """`typed` is the rule up to the caret. What fits more of its last words comes first, and then the broader name."""
    before = _BOUNDARY.match(typed)
    first = max(before.end() if before else 0, len(typed) - _LONGEST_NAME)
    choices: dict[str, Choice] = {}
    for start in range(first, len(typed) - _FEWEST_LETTERS + 1):
        if _WORD.match(typed, start) and (start == first or typed[start - 1].isspace()):
            begun = re.sub(r"\s+", " ", typed[start:].lower())
            for words, kind in _beginning_with(begun, names):
                choices.setdefault(words, Choice(start, words, kind))
    return list(choices.values())[:most]


def _beginning_with(begun: str, names: Names) -> list[tuple[str, str]]:
    index = _index(names.vocabulary)
    low, high = (bisect_left(index, key, key=lambda entry: entry[0]) for key in (begun, begun + "\U0010ffff"))
    found = sorted(index[low:high], key=lambda entry: (entry[0] != begun, entry[1], len(entry[0])))
    return [
        *((each.name, "concept set") for name, each in names.sets.items() if name.startswith(begun.lstrip('"'))),
        *((name, "codes") for name in SYSTEM_NAMES if name.lower().startswith(begun)),
        *((concept.name, concept.kind.value) for _, _, concept in found),
    ]


@lru_cache(maxsize=2)
def _index(vocabulary: Vocabulary) -> list[tuple[str, int, Concept]]:
    """Each name and synonym, and each later word of a name, with its rank in that order."""
    entries = []
    for concept in vocabulary:
        entries += [(name.lower(), int(name != concept.name), concept) for name in vocabulary.names(concept)]
        entries += [(concept.name[space.end() :].lower(), 2, concept) for space in re.finditer(" ", concept.name)]
    return sorted(entries, key=lambda entry: entry[:2])
