"""Short runs of words that each say one thing: what the phrase ranker compares."""

import re
from collections.abc import Iterator

from model.reading.notes.finding import Span
from model.reading.notes.sentences import split_sentences
from model.reading.notes.tokens import word_set

_LONGEST_PHRASE = 16  # words

_BREAK = re.compile(
    r"\[\*\*.{0,80}?\*\*\]|[;()]|,(?!\d)|\b(?P<joiner>and/or|and|or|nor)\b(?![-/])"
    r"|\b(?:but|however|although|who|which|whose|because|while|whereas)\b"
    r"|(?<!ing )(?<!ent )(?<!ed )(?<!ts )\bwith\b"  # "treated with" and "consistent with" need what follows
    r"|(?=\b(?:without|s/p|status post)\b)",
    re.IGNORECASE,
)
_WORDS = re.compile(rf"\S+(?:\s+\S+){{0,{_LONGEST_PHRASE - 1}}}")
_EDGES = " .:!#*_|-–—\"'“”"
_WORD = re.compile(r"[^\W\d_]{2,}")
# Alone these say nothing. The last row is the tags that SNOMED puts after a name.
_EMPTY = word_set(
    "a also an are as at be eg etc for has he her his ie in is it of on other patient she the to was were "
    "disorder finding procedure regime situation therapy"
)


def split_phrases(text: str) -> tuple[Span, ...]:
    """The phrases of a note or a criterion, in order. None crosses the end of a sentence."""
    return tuple(
        Span(sentence.start + phrase.start, sentence.start + phrase.end)
        for sentence in split_sentences(text)
        for phrase in phrases_of(sentence.of(text))
    )


def phrases_of(sentence: str) -> Iterator[Span]:
    for part in _parts(sentence):
        for run in _WORDS.finditer(sentence, part.start, part.end):
            if any(word.lower() not in _EMPTY for word in _WORD.findall(run[0])):
                words = run[0].strip(_EDGES).strip()
                start = run.start() + run[0].index(words)
                yield Span(start, start + len(words))


def _parts(sentence: str) -> Iterator[Span]:
    start = 0
    for match in _BREAK.finditer(sentence):
        if match["joiner"] and len(sentence[start : match.start()].split()) == 1:
            continue  # "head and neck cancer"
        yield Span(start, match.start())
        start = match.end()
    yield Span(start, len(sentence))
