"""Words that change the meaning of their neighbours. data/cues.tsv lists them and explains each kind."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from model.reading.notes.tables import read_table
from model.reading.notes.tokens import word_set, words_of

_ADVERBS = word_set("also any ever still well yet")


class Effect(StrEnum):
    NEGATED = "negated"
    NEGATIVE_TEST = "negative_test"
    DECLINED = "declined"
    DOUBTED = "doubted"
    PLANNED = "planned"
    ORDERED = "ordered"
    HYPOTHETICAL = "hypothetical"
    THRESHOLD = "threshold"
    SOUGHT = "sought"
    CONSIDERED = "considered"
    ALLUDED = "alluded"
    RELATIVE = "relative"
    OTHER_PERSON = "other_person"
    HISTORICAL = "historical"
    ENDED = "ended"
    ALLERGY = "allergy"
    MEDICATION = "medication"
    VACCINE = "vaccine"
    UNANSWERED = "unanswered"
    # These have no scope of their own: they bound that of others.
    PSEUDO = "pseudo"
    STOP = "stop"
    LINK = "link"
    CLAUSE = "clause"
    QUALIFIER = "qualifier"
    PATIENT = "patient"
    INFORMANT = "informant"


class Direction(StrEnum):
    FORWARD = "forward"
    BACKWARD = "backward"
    VERB = "verb"
    ADJECTIVE = "adjective"
    BOTH = "both"


class Reach(StrEnum):
    SENTENCE = "sentence"  # of a lead-in: through semicolons too
    LIST = "list"
    PHRASE = "phrase"
    WORD = "word"


@dataclass(frozen=True, slots=True)
class Cue:
    words: str
    effect: Effect
    direction: Direction | None = None  # None if it has no scope
    reach: Reach = Reach.LIST


@dataclass(frozen=True, slots=True)
class Hit:
    """A cue at the tokens [first, after) of a sentence."""

    cue: Cue
    first: int
    after: int


def find_cues(words: Sequence[str], named: Container[int] = ()) -> Iterator[Hit]:
    """Leftmost and longest. A cue wholly within `named` tokens is part of a name: "non-small cell lung cancer"."""
    first = 0
    while first < len(words):
        cues, after = _longest(words, first)
        if not all(index in named for index in range(first, after)):
            yield from (Hit(cue, first, after) for cue in cues)
        first = after


def _longest(words: Sequence[str], first: int) -> tuple[Sequence[Cue], int]:
    """An adverb may stand within a cue: "cannot be confidently excluded"."""
    table = _table()
    longest: tuple[Sequence[Cue], int] = ((), first + 1)
    key: tuple[str, ...] = ()
    for index in range(first, len(words)):
        word = words[index]
        if (*key, word) in table:
            key = (*key, word)
            longest = (table[key], index + 1) if table[key] else longest
        elif not key or not (word.endswith("ly") or word in _ADVERBS):
            break
    return longest


@cache
def _table() -> dict[tuple[str, ...], list[Cue]]:
    """The cues by their words. The first words of a cue are keys too, so that a search knows to go on."""
    table: dict[tuple[str, ...], list[Cue]] = {}
    for effect, written, *scope in read_table("cues.tsv"):
        cue = Cue(written, Effect(effect))
        if scope:
            cue = Cue(written, cue.effect, Direction(scope[0]), Reach(scope[1]))
        words = words_of(written)
        for length in range(1, len(words) + 1):
            table.setdefault(words[:length], [])
        table[words].append(cue)
    return table
