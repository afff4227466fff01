"""Text as words, each with a key that is the same however the word is spelled.

A phrase's key is its words' keys run together, so "breast feeding", "breast-feeding" and "breastfeeding" are equal.
"""

import re
import unicodedata
from functools import cache, lru_cache
from typing import NamedTuple

from model.terminology.datafiles import read_rows, values, word_list

_DASH = r"\-\u00ad\u2010-\u2013"
_WORD = re.compile(
    rf"""
    (?P<letters>[^\W\d_]+)(?:['’](?:s|S)\b)?
    | \d+
    | \n\s*[\n{_DASH}] | \s[{_DASH}]+\s      # a blank line, a bullet or a dash ends a phrase
    | [^\w\s{_DASH}'’®™]
    """,
    re.VERBOSE,
)
# "Headache" and "abuse" lose their last letter too, or they would differ from their plurals.
_ENDING = re.compile(r"(?<=...)(?:(?<=ch|sh|ss|us|ox)es?|(?<![sui])s|(?<=logic)al)$")
_GREEK_PLURAL = re.compile(r"(?<=...)(?<!d)oses$")  # "thromboses", but not "overdoses"
_BRITISH = re.compile(r"[ao](?=e[a-z])|(?<=..o)u(?=r(?:al)?$)")
_SPELLINGS = (("sulph", "sulf"), ("leuc", "leuk"), ("isation", "ization"), ("ised", "ized"), ("ising", "izing"))


class Word(NamedTuple):
    start: int
    end: int
    text: str  # as written, less a possessive
    key: str


def split_words(text: str) -> list[Word]:
    """Runs of letters, runs of digits and marks. "PD1" and "PD-1" are the same two words."""
    return [
        Word(found.start(), found.end(), word := found["letters"] or found[0], word_key(word))
        for found in _WORD.finditer(text)
    ]


def phrase_key(phrase: str) -> str:
    return "".join([word_key(found["letters"] or found[0]) for found in _WORD.finditer(phrase)])


def abbreviation_key(abbreviation: str) -> str:
    return "".join([found["letters"] or found[0] for found in _WORD.finditer(abbreviation)])


@lru_cache(maxsize=200_000)
def word_key(word: str) -> str:
    if not word.isalnum():
        return word.strip() if len(word) == 1 else ";"
    stem = _stem(word)
    return _equivalents().get(word.lower(), _equivalents().get(stem, stem))


def _stem(word: str) -> str:
    word = word.lower()
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    word = _GREEK_PLURAL.sub("osis", word)
    word = word[:-3] + "y" if len(word) > 5 and word.endswith("ies") else _ENDING.sub("", word)
    for british, american in _SPELLINGS:
        word = word.replace(british, american)
    return _BRITISH.sub("", word) if len(word) > 4 else word


@cache
def _equivalents() -> dict[str, str]:
    same = {other: _stem(row["word"]) for row in read_rows("same_words") for other in values(row["same"])}
    # A space keeps a small word apart from the next one: "a typical" is not "atypical".
    return same | {word: f"{word} " for word in word_list("small")} | {"the": ""}
