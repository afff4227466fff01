"""Text as words, each with a key that is the same however the word is spelled.

A phrase's key is its words' keys run together, so "breast feeding", "breast-feeding" and "breastfeeding" are equal.
"""

import re
import unicodedata
from collections.abc import Mapping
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
    return _key(word.lower(), _equivalents())


def _key(word: str, equivalents: Mapping[str, str]) -> str:
    if word in equivalents:
        return equivalents[word]
    if word.endswith(adjectives()) and (parts := _compound().fullmatch(word)):
        return _stem(parts[1]) + equivalents.get(parts[2], parts[2])  # as "intra-uterine" has, in two words
    stem = _stem(word)
    return equivalents.get(stem, stem)


def _stem(word: str) -> str:
    if not word.isascii():
        word = "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))
    word = _GREEK_PLURAL.sub("osis", word)
    word = word[:-3] + "y" if len(word) > 5 and word.endswith("ies") else _ENDING.sub("", word)
    for british, american in _SPELLINGS:
        word = word.replace(british, american)
    return _BRITISH.sub("", word) if len(word) > 4 else word


@cache
def adjectives() -> tuple[str, ...]:
    """Those that have the key of their noun, as "renal" has that of "kidney"."""
    return tuple(word for row in read_rows("same_words") for word in values(row["adjectives"]))


@cache
def _compound() -> re.Pattern[str]:
    return re.compile(rf"(.{{3,}}?)({'|'.join(adjectives())})")


@cache
def _equivalents() -> dict[str, str]:
    rows = read_rows("same_words")
    nouns = {adjective: _stem(row["word"]) for row in rows for adjective in values(row["adjectives"])}
    same = nouns | {
        other: "".join(_key(word, nouns) for word in row["word"].split())
        for row in rows
        for other in values(row["same"])
    }
    # A space keeps a small word apart from the next one: "a typical" is not "atypical".
    return same | {word: f"{word} " for word in word_list("small")} | dict.fromkeys(word_list("ignored"), "")
