"""The learned models behind one door: COMPOSE, the phrase ranker and the second reader.

A study and a chart are each encoded once, and only when first needed. With a BERT on a CPU, torch is never imported.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from model.learned.compose.checkpoint import SHIPPED, Checkpoint
from model.learned.compose.matcher import ChartSide, CriteriaSide, Matcher
from model.learned.compose.records import chart_records
from model.learned.encoder.cache import Encoders
from model.learned.encoder.files import cache_folder
from model.learned.phrase_ranker.calibration import Calibration, load_calibration, pairs_version
from model.learned.phrase_ranker.classifier import PhraseClassifier
from model.learned.phrase_ranker.phrases import chart_phrases, criterion_phrases
from model.learned.phrase_ranker.similarity import ChartPhrases, CriteriaPhrases, Ranker, phrase_signals
from model.learned.profiles import ModelSettings
from model.learned.second_reader.reader import SecondReader
from model.memory.pickles import of_study
from model.memory.remembered import for_studies
from model.memory.version import code_digest
from model.reading.chart import Reading
from model.reading.meanings import Meanings
from model.screening import ComposeSignal, PhraseSignal
from model.terminology.vocabulary import Vocabulary

_CRITERIA_KEPT = 20_000


class Models:
    def __init__(self, settings: ModelSettings, vocabulary: Vocabulary) -> None:
        self.settings = settings
        self.vocabulary = vocabulary
        self.meanings = Meanings(vocabulary)
        self.checkpoint = Checkpoint.read(settings.checkpoint or SHIPPED)
        self.encoders = Encoders(settings)
        self.ranker = Ranker(self.encoders.named(settings.chosen.encoder), PhraseClassifier(self.encoders), vocabulary)
        self.compose_encoder = self.checkpoint.encoder(self.encoders)
        self.second_reader = SecondReader(settings)
        self.criterion_vectors = lru_cache(_CRITERIA_KEPT)(self._criterion_vectors)

    @cached_property
    def version(self) -> str:
        """Changes with any weights, and with their precision."""
        encoder, classifier = self.ranker.encoder, self.ranker.classifier
        rest = hashlib.sha256(f"{classifier.version} {classifier.encoder.version} {pairs_version()}".encode())
        return (
            f"compose {self.checkpoint.version} on {self.compose_encoder.version}; "
            f"ranker {rest.hexdigest()[:8]} on {encoder.files.label} {encoder.version}; "
            f"reader {self.second_reader.version}"
        )

    @property
    def device(self) -> str:
        return self.ranker.encoder.device

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.checkpoint, self.compose_encoder, self.vocabulary)

    @cached_property
    def calibration(self) -> Calibration:
        return load_calibration(self.ranker.encoder, cache_folder(self.settings.folder))

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width], of unit length. Their products are exact: see `Ranker.embed`."""
        return self.ranker.embed(texts)

    def _criterion_vectors(self, wording: str) -> np.ndarray:
        """[phrases, width]: each of its phrases, and the whole of it."""
        with for_studies():
            return self.embed(list(dict.fromkeys([*criterion_phrases(wording), wording])))

    def calibrate(self, cosines: np.ndarray) -> np.ndarray:
        """Only these values, from 0 to 1, may meet a threshold: raw cosines differ from one encoder to the next."""
        return self.calibration(cosines)

    def encode_criteria(self, texts: Sequence[str]) -> "EncodedCriteria":
        return EncodedCriteria(tuple(texts), self)

    def encode_chart(self, reading: Reading) -> "EncodedChart":
        return EncodedChart(**vars(self.ranker.encode_chart(chart_phrases(reading))), reading=reading, models=self)

    def compare(self, chart: "EncodedChart", criteria: "EncodedCriteria") -> list[tuple[ComposeSignal, PhraseSignal]]:
        if not criteria.texts:
            return []
        composed = self.matcher.signals(criteria.for_compose, chart.for_compose)
        return list(zip(composed, phrase_signals(chart, criteria.for_ranker, self.calibration), strict=True))

    def forget(self) -> None:
        """Drops every cached phrase, vector and answer from this process."""
        self.meanings.forget()
        self.ranker.forget()
        self.encoders.forget()
        self.second_reader.forget()


@dataclass(frozen=True, eq=False)
class EncodedCriteria:
    texts: tuple[str, ...]
    models: Models

    @cached_property
    def for_ranker(self) -> CriteriaPhrases:
        with for_studies():
            return self.models.ranker.encode_criteria(self.texts)

    @cached_property
    def for_compose(self) -> CriteriaSide:
        models = self.models
        name = f"criteria {code_digest()} {models.vocabulary.version} {models.version}"
        return of_study(name, repr(self.texts), lambda: models.matcher.encode_criteria(self.texts), models.vocabulary)


@dataclass(frozen=True, eq=False)
class EncodedChart(ChartPhrases):
    reading: Reading
    models: Models

    @cached_property
    def for_compose(self) -> ChartSide:
        return self.models.matcher.encode_chart(chart_records(self.reading, self.models.vocabulary))


def load_models(settings: ModelSettings, vocabulary: Vocabulary) -> Models:
    """Finds every model's files, downloading what is missing, and checks that they fit together."""
    return Models(settings, vocabulary)
