"""Asks the trained model what a passage shows, each distinct question once."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open

from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import EncoderFiles
from model.learned.profiles import ModelSettings
from model.screening import Says

SHIPPED = Path(__file__).parent / "data" / "weights"
HEAD = "says"

_ANSWERS_KEPT = 100_000

Chances = Mapping[Says, float]


class SecondReader:
    """Its weights are loaded at the first question, which a chart without notes never asks."""

    def __init__(self, settings: ModelSettings, folder: Path = SHIPPED) -> None:
        self.encoder = Encoder(EncoderFiles("second reader", folder), settings)
        self.ask = lru_cache(_ANSWERS_KEPT)(self._ask)

    @property
    def version(self) -> str:
        return self.encoder.version

    def forget(self) -> None:
        self.ask.cache_clear()

    def _ask(self, question: str) -> Chances:
        weight, bias = self._head
        odds = np.exp(weight @ self.encoder.tokens([question])[0][0] + bias)
        return dict(zip(Says, (odds / odds.sum()).tolist(), strict=True))

    @cached_property
    def _head(self) -> tuple[np.ndarray, np.ndarray]:
        """[answers, width] and [answers]"""
        with self.encoder.files.loading(), safe_open(self.encoder.files.weights, "np") as weights:
            weight, bias = (weights.get_tensor(f"{HEAD}.{part}").astype(np.float64) for part in ("weight", "bias"))
        return weight, bias
