"""A phrase's class: the vocabulary's, where the phrase is one of its names, and else the classifier's guess.

The classifier learned from bare names. It is little better than chance on an abbreviation that it has not met, and
"History of" before one makes it an observation. A wrongly classed phrase never meets the records that it is about.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from model.learned.phrase_ranker.classifier import CLASSES
from model.reading.caches import once_a_text
from model.terminology.vocabulary import Vocabulary

_LEAD_IN = re.compile(
    r"\A(?:(?:\w+ ){0,4}?(?:history|hx|diagnosis|evidence|presence) of "
    r"|(?:h/o|s/p|status post|prior|previous|known|current|recent|active|any) )+",
    re.IGNORECASE,
)


def phrase_classes(
    phrases: Sequence[str], guess: Callable[[list[str]], np.ndarray], vocabulary: Vocabulary
) -> np.ndarray:
    """Indexes into CLASSES."""
    named = [_named(phrase, vocabulary) for phrase in phrases]
    guesses = iter(guess([name for name, known in named if known is None]))
    return np.array([next(guesses) if known is None else known for _, known in named], dtype=int)


@once_a_text
def _named(phrase: str, vocabulary: Vocabulary) -> tuple[str, int | None]:
    """Without its lead-in, and its class if the vocabulary gives it just one."""
    name = _LEAD_IN.sub("", phrase)
    kinds = {concept.kind for concept in vocabulary.named(name)}
    return name, CLASSES.index(kinds.pop()) if len(kinds) == 1 else None
