"""A phrase's class: the vocabulary's, where the phrase is one of its names, and else the classifier's guess.

The classifier learned from bare names. It is little better than chance on an abbreviation that it has not met, and
"History of" before one makes it an observation. A wrongly classed phrase never meets the records that it is about.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from model.learned.phrase_ranker.classifier import CLASSES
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
    names = [_LEAD_IN.sub("", phrase) for phrase in phrases]
    kinds = [{concept.kind for concept in vocabulary.named(name)} for name in names]
    guesses = iter(guess([name for name, known in zip(names, kinds, strict=True) if len(known) != 1]))
    return np.array([CLASSES.index(known.pop()) if len(known) == 1 else next(guesses) for known in kinds], dtype=int)
