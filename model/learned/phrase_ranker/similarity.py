"""Steps 3 and 4 of the phrase ranker (Dhayne and Kilany, 2019): each criterion phrase's nearest phrase of its class."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from model.learned.encoder.encoder import Encoder
from model.learned.phrase_ranker.calibration import Calibration
from model.learned.phrase_ranker.classes import phrase_classes
from model.learned.phrase_ranker.classifier import CLASSES, PhraseClassifier
from model.learned.phrase_ranker.phrases import ChartPhrase, criterion_phrases, spelled_out
from model.memory.remembered import Remembered, key_of
from model.memory.version import code_digest
from model.screening import Evidence, PhraseSignal
from model.terminology.vocabulary import Vocabulary

_APART = -2.0  # below any cosine
_GRID = 2**11


@dataclass(frozen=True, slots=True, eq=False)
class CriteriaPhrases:
    vectors: np.ndarray  # [phrases, width]
    classes: np.ndarray  # [phrases]
    bounds: tuple[tuple[int, int], ...]  # each criterion's rows


@dataclass(frozen=True, eq=False)
class ChartPhrases:
    texts: tuple[str, ...]
    vectors: np.ndarray  # [phrases, width]
    classes: np.ndarray  # [phrases]
    affirmed: np.ndarray  # [phrases]
    evidence: tuple[Evidence, ...]


class Ranker:
    def __init__(self, encoder: Encoder, classifier: PhraseClassifier, vocabulary: Vocabulary) -> None:
        self.encoder, self.classifier, self.vocabulary = encoder, classifier, vocabulary
        name = (
            f"phrase {_GRID} {encoder.version} {classifier.version} {classifier.encoder.version} {vocabulary.version}"
            f" {code_digest()}"
        )
        self._phrases = Remembered(name, self._rows, np.int16, (encoder.width + 1,))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors on a grid so coarse that every sum of their products is exact in 24 bits.

        A cosine is then the same in any order of addition, so on any number of threads and in a matrix of any shape.
        """
        return self._phrases(texts)[:, :-1] * np.float32(1 / _GRID)

    def embed_afresh(self, texts: Sequence[str]) -> np.ndarray:
        """As `embed`, with nothing stored."""
        return self._on_grid([spelled_out(text, self.vocabulary) for text in texts]) / _GRID

    def classify(self, texts: Sequence[str]) -> np.ndarray:
        return phrase_classes(texts, lambda names: self._phrases(names)[:, -1], self.vocabulary)

    def keys_of(self, texts: Iterable[str]) -> list[bytes]:
        """Under which their vectors are stored."""
        return [key_of(self._phrases.name, text) for text in texts]

    def forget(self) -> None:
        self._phrases.forget()

    def _rows(self, texts: list[str]) -> np.ndarray:
        """Each vector, and then the classifier's guess, which a stored vector would be too coarse to give."""
        spelled = [spelled_out(text, self.vocabulary) for text in texts]
        return np.column_stack([self._on_grid(spelled), self.classifier.classify(spelled)])

    def _on_grid(self, texts: Sequence[str]) -> np.ndarray:
        return np.rint(self.encoder.sentences(texts) * _GRID)

    def encode_criteria(self, texts: Sequence[str]) -> CriteriaPhrases:
        groups = [criterion_phrases(text) for text in texts]
        phrases = [phrase for group in groups for phrase in group]
        bounds = tuple(pairwise(accumulate(map(len, groups), initial=0)))
        return CriteriaPhrases(self.embed(phrases), self.classify(phrases), bounds)

    def encode_chart(self, phrases: Sequence[ChartPhrase]) -> ChartPhrases:
        texts = tuple(phrase.text for phrase in phrases)
        vectors = self.embed(texts)
        guesses = iter(self.classify([phrase.text for phrase in phrases if not phrase.kind]))
        return ChartPhrases(
            texts,
            vectors,
            np.array([CLASSES.index(phrase.kind) if phrase.kind else next(guesses) for phrase in phrases]),
            np.array([phrase.affirmed for phrase in phrases], dtype=bool),
            tuple(phrase.evidence for phrase in phrases),
        )


def phrase_signals(chart: ChartPhrases, criteria: CriteriaPhrases, calibration: Calibration) -> list[PhraseSignal]:
    """`cosines` are the paper's s, over all phrases. The similarity and the evidence count affirmed ones only."""
    if not chart.texts:
        return [PhraseSignal(0.0, (None,) * (end - start)) for start, end in criteria.bounds]
    cosines = np.where(criteria.classes[:, None] == chart.classes, criteria.vectors @ chart.vectors.T, _APART)
    published = [None if cosine == _APART else cosine for cosine in cosines.max(axis=1).tolist()]
    cosines[:, ~chart.affirmed] = _APART
    nearest, best = cosines.argmax(axis=1).tolist(), cosines.max(axis=1)
    similarities, bests = calibration(best).tolist(), best.tolist()
    signals = []
    for start, end in criteria.bounds:
        row, s = max(range(start, end), key=bests.__getitem__), tuple(published[start:end])
        found = bests[row] != _APART
        signals.append(
            PhraseSignal(similarities[row], s, chart.evidence[nearest[row]]) if found else PhraseSignal(0.0, s)
        )
    return signals
