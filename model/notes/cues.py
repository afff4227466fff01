"""Words that change the meaning of their neighbours. data/cues.tsv lists them and explains each kind."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from model.notes.tables import read_table
from model.notes.tokens import words_of


class Effect(StrEnum):
    NEGATED = "negated"
    NEGATIVE_TEST = "negative_test"
    DECLINED = "declined"
    DOUBTED = "doubted"
    PLANNED = "planned"
    ORDERED = "ordered"
    HYPOTHETICAL = "hypothetical"
    SOUGHT = "sought"
    CONSIDERED = "considered"
    RELATIVE = "relative"
    OTHER_PERSON = "other_person"
    HISTORICAL = "historical"
    ENDED = "ended"
    ALLERGY = "allergy"
    MEDICATION = "medication"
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
    table, longest = _table()
    first = 0
    while first < len(words):
        ends = range(min(len(words), first + longest.get(words[first], 0)), first, -1)
        after = next((end for end in ends if tuple(words[first:end]) in table), first + 1)
        if not all(index in named for index in range(first, after)):
            yield from (Hit(cue, first, after) for cue in table.get(tuple(words[first:after]), ()))
        first = after


@cache
def _table() -> tuple[dict[tuple[str, ...], list[Cue]], dict[str, int]]:
    """The cues by their words, and the most words in a cue by its first word."""
    table: dict[tuple[str, ...], list[Cue]] = {}
    for effect, written, *scope in read_table("cues.tsv"):
        cue = Cue(written, Effect(effect))
        if scope:
            cue = Cue(written, cue.effect, Direction(scope[0]), Reach(scope[1]))
        table.setdefault(words_of(written), []).append(cue)
    return table, {words[0]: len(words) for words in sorted(table, key=len)}
