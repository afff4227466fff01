"""The longest name that starts at each word."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from model.chart import Kind
from model.terminology.datafiles import word_list
from model.terminology.lexicon import Concepts, Lexicon
from model.terminology.words import Word, adjectives, word_key

_CANCER = "diagnosis:cancer"
_LONGEST_ASIDE = 4  # words in brackets, as in "(SARS-CoV-2)"


class Hit(NamedTuple):
    """A name that covers words[first:past]."""

    first: int
    past: int
    concepts: Concepts
    key: str = ""  # under which the lexicon has it
    is_abbreviation: bool = False


def scan(words: Sequence[Word], lexicon: Lexicon) -> Iterator[Hit]:
    """Leftmost-longest. Of two that are as long, the abbreviation wins: its case tells eGFR from EGFR."""
    starts_phrase, starts_abbreviation = lexicon.phrases.match, lexicon.abbreviations.match
    past = 0
    for first, (_, _, text, key) in enumerate(words):
        if first < past or not key:
            continue
        hit = _phrase(words, first, lexicon) if starts_phrase(key) else None
        short = _abbreviation(words, first, lexicon) if starts_abbreviation(text.removesuffix("s") or text) else None
        if short and (not hit or short.past >= hit.past):
            hit = short
        if hit and is_boundary(words, first):
            past = hit.past
            if not is_reversed(words, hit):
                yield hit


def is_boundary(words: Sequence[Word], index: int) -> bool:
    """False inside a word of letters and digits: "CD40" holds no "CD4", nor "T2DM" a "DM"."""
    if index in (0, len(words)):
        return True
    before, after = words[index - 1], words[index]
    return before.end < after.start or not (before.text.isalnum() and after.text.isalnum())


def can_end(words: Sequence[Word], past: int) -> bool:
    """False also where the last word is the article of "had hepatitis a year ago"."""
    last = words[past - 1]
    is_article = last.text == "a" and past < len(words) and words[past].key in word_list("period")
    return bool(last.key) and is_boundary(words, past) and not is_article


def is_reversed(words: Sequence[Word], hit: Hit) -> bool:
    """Whether a word beside it makes it something else: "non-diabetic", "benign breast tumor", "malaria vaccine"."""
    before = words[hit.first - 1].key if hit.first else ""
    if before == "benign":
        return any(_CANCER in concept.ancestors for concept in hit.concepts)
    return before in _keys("reversing") or _only_lends_its_name(words, hit)


def _only_lends_its_name(words: Sequence[Word], hit: Hit) -> bool:
    """As the disease does in "Vasculitis Activity Score" and "American Thyroid Cancer Society"."""
    past = hit.past
    while past < len(words) and words[past].key in _keys("before a namesake"):
        past += 1
    is_followed = past < len(words) and words[past].key in _keys("namesake")
    return is_followed and all(concept.kind is Kind.DIAGNOSIS for concept in hit.concepts)


@cache
def _keys(name: str) -> frozenset[str]:
    return frozenset(map(word_key, word_list(name)))


def _phrase(words: Sequence[Word], first: int, lexicon: Lexicon) -> Hit | None:
    hit, key, past = None, "", first
    while past < len(words) and lexicon.phrases.match(key := key + words[past].key):
        past += 1
        concepts = lexicon.phrases.get(key, None)
        if concepts is not None and can_end(words, past) and not _describes_next(words, past):
            hit = Hit(first, past, concepts, key)
        if past < len(words) and words[past].key == "(" and not lexicon.phrases.match(key + "("):
            past = _past_aside(words, past)
    return hit


def _describes_next(words: Sequence[Word], past: int) -> bool:
    """As "abdominal" does in "acute abdominal pain". A small word's key ends in a space, and is no noun."""
    return words[past - 1].text.lower() in adjectives() and past < len(words) and words[past].key.isalpha()


def _past_aside(words: Sequence[Word], index: int) -> int:
    """Steps over the abbreviation in "hepatitis B virus (HBV) infection"."""
    if index + 2 < len(words) and words[index + 1].text.isupper():
        for close in range(index + 2, min(index + 2 + _LONGEST_ASIDE, len(words))):
            if words[close].text == ")":
                return close + 1
    return index


def _abbreviation(words: Sequence[Word], first: int, lexicon: Lexicon) -> Hit | None:
    hit, key = None, ""
    for past in range(first + 1, len(words) + 1):
        key += words[past - 1].text
        singular = key.removesuffix("s") if key[-2:-1].isupper() else key
        for form in (singular, key):
            if (concepts := lexicon.abbreviations.get(form, None)) and is_boundary(words, past):
                hit = Hit(first, past, concepts, form, is_abbreviation=True)
        if not lexicon.abbreviations.match(key) or _starts_new_letters(words, past):
            break
    return hit


def _starts_new_letters(words: Sequence[Word], index: int) -> bool:
    """ "A S" is not "AS", though "T2 DM" and "DM II" are "T2DM" and "DMII"."""
    if index == len(words):
        return False
    before, after = words[index - 1], words[index]
    return len(before.text) == len(after.text) == 1 and before.text.isalpha() and after.text.isalpha()
