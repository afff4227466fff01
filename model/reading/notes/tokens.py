"""Words and punctuation marks, spelled the way that the cue and heading tables are matched."""

import re
from typing import NamedTuple

_TOKEN = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+(?:['’][^\W_]+)?|(?P<hyphen>(?<=\w)[-‐‑](?=\w))|\S")
_SPELLINGS = {"cannot": "not", "–": "-", "—": "-", "&": "and"}


class Token(NamedTuple):
    word: str  # in lower case
    start: int
    end: int


def tokenize(text: str) -> list[Token]:
    """A hyphen inside a word only parts it, so "rule-out" is "rule out". "Doesn't" is "not"."""
    return [Token(_spell(match[0]), *match.span()) for match in _TOKEN.finditer(text) if not match["hyphen"]]


def words_of(text: str) -> tuple[str, ...]:
    return tuple(token.word for token in tokenize(text))


def word_set(text: str) -> frozenset[str]:
    return frozenset(words_of(text))


def _spell(written: str) -> str:
    word = written.lower().replace("’", "'")
    return "not" if word.endswith("n't") else _SPELLINGS.get(word, word.removesuffix("'s"))
