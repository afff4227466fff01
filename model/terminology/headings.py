"""A name written as an index lists it, head first: "Carcinoma, Non-Small-Cell Lung", "Spinal stenosis lumbar".

Only a whole text is read so. Inside a sentence the same words are a list.
"""

from collections.abc import Sequence
from itertools import permutations

from model.chart import Kind
from model.terminology.lexicon import Concepts, Lexicon
from model.terminology.words import Word

_MOST_WORDS = 12
_MOST_PARTS = 4


def heading(words: Sequence[Word], lexicon: Lexicon) -> Concepts:
    if not 2 <= len(words) <= _MOST_WORDS:
        return ()
    keys = [word.key for word in words]
    parts = "".join(keys).split(",")
    if len(parts) > _MOST_PARTS:
        return ()
    if len(parts) > 1:
        found = (lexicon.phrases.get("".join(order), ()) for order in permutations(reversed(parts)))
        return next(filter(None, found), ())
    if parts[0] in lexicon.phrases:
        return ()
    turned = lexicon.phrases.get("".join((keys[-1], *keys[:-1])), ())
    return tuple(concept for concept in turned if concept.kind is Kind.DIAGNOSIS)
