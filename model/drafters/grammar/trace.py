"""What the grammar did while it read a criterion: the rules that fired, and where it had to guess.

A step that guesses says so with `doubt`, and reads on. `model/drafters/sureness.py` decides what follows from that.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import StrEnum


class Doubt(StrEnum):
    """Why a rule must be checked before it rules anyone out. Each ends the sentence "…, but"."""

    UNREAD = "words of the criterion that are not understood may change that"
    INTRICATE = "the criterion has too many clauses to be read surely"
    REACH = "words later in the criterion's list may be meant of this item too"
    AND = "it is not clear which parts of the criterion must all hold"
    WHO = "the criterion may apply to only some patients"
    PERMISSION = "the criterion allows something that may cover this"
    EXAMPLES = "the criterion's examples may count only as its other words narrow them"
    DEFINITION = "the criterion's definition may not be all that it asks for"
    TEST = "the criterion may name a test only to say how something is found"
    TURNED = "the criterion is an exclusion that denies something, and may be meant the other way round"
    SENSE = "a word of the criterion may mean something else here"


@dataclass(slots=True)
class Trace:
    fired: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)


_CURRENT: ContextVar[Trace] = ContextVar("trace")


@contextmanager
def traced() -> Iterator[Trace]:
    """What happens inside is kept apart from any trace outside."""
    outer = _CURRENT.set(trace := Trace())
    try:
        yield trace
    finally:
        _CURRENT.reset(outer)


def fire(*names: str) -> None:
    _CURRENT.get().fired += names


def doubt(*reasons: Doubt) -> None:
    _CURRENT.get().doubts += reasons
