"""What COMPOSE sees of a criterion: BERT's vectors for its tokens (eq. 1), its phrases, and the terms that it names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from model.learned.compose.records import KINDS
from model.learned.encoder.encoder import Encoder
from model.learned.phrase_ranker.phrases import criterion_phrases
from model.terminology.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True, eq=False)
class Wording:
    tokens: np.ndarray  # [tokens, width]
    phrases: tuple[str, ...]
    terms: tuple[str, ...]  # the vocabulary's names for what it mentions: "T2DM" spelled out, a brand's ingredient


def read_wordings(texts: Sequence[str], encoder: Encoder, vocabulary: Vocabulary) -> list[Wording]:
    def terms(text: str) -> tuple[str, ...]:
        concepts = (mention.concepts[0] for mention in vocabulary.find(text))
        return tuple(dict.fromkeys(concept.name for concept in concepts if concept.kind in KINDS))

    return [
        Wording(tokens.astype(np.float16), criterion_phrases(text), terms(text))
        for text, tokens in zip(texts, encoder.tokens(texts), strict=True)
    ]
