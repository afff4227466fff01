"""The longest name that starts at each word."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from model.terminology.datafiles import word_list
from model.terminology.lexicon import Concepts, Lexicon
from model.terminology.words import Word

_CANCER = "diagnosis:cancer"
_LONGEST_ASIDE = 4  # words in brackets, as in "(SARS-CoV-2)"


class Hit(NamedTuple):
    """A name that covers words[first:past]."""

    first: int
    past: int
    concepts: Concepts
    abbreviation: str = ""


def scan(words: Sequence[Word], lexicon: Lexicon) -> Iterator[Hit]:
    """Leftmost-longest. Of two that are as long, the abbreviation wins: its case tells eGFR from EGFR."""
    first = 0
    while first < len(words):
        hit = None
        if words[first].key and is_boundary(words, first):
            hit, short = _phrase(words, first, lexicon), _abbreviation(words, first, lexicon)
            if short and (not hit or short.past >= hit.past):
                hit = short
        if hit and not is_reversed(words, hit):
            yield hit
        first = hit.past if hit else first + 1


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
    """Whether the word before makes it something else: "non-diabetic", "benign breast tumor"."""
    before = words[hit.first - 1].key if hit.first else ""
    if before == "benign":
        return any(_CANCER in concept.ancestors for concept in hit.concepts)
    return before in word_list("reversing")


def _phrase(words: Sequence[Word], first: int, lexicon: Lexicon) -> Hit | None:
    hit, key, past = None, "", first
    while past < len(words) and lexicon.phrases.match(key := key + words[past].key):
        past += 1
        if (concepts := lexicon.phrases.get(key, None)) is not None and can_end(words, past):
            hit = Hit(first, past, concepts)
        if not lexicon.phrases.match(key + "("):
            past = _past_aside(words, past)
    return hit


def _past_aside(words: Sequence[Word], index: int) -> int:
    """Steps over the abbreviation in "hepatitis B virus (HBV) infection"."""
    if index + 2 < len(words) and words[index].text == "(" and words[index + 1].text.isupper():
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
                hit = Hit(first, past, concepts, form)
        if not lexicon.abbreviations.match(key) or _starts_new_letters(words, past):
            break
    return hit


def _starts_new_letters(words: Sequence[Word], index: int) -> bool:
    """ "A S" is not "AS", though "T2 DM" and "DM II" are "T2DM" and "DMII"."""
    if index == len(words):
        return False
    before, after = words[index - 1], words[index]
    return len(before.text) == len(after.text) == 1 and before.text.isalpha() and after.text.isalpha()
