"""Asks the trained model what a passage shows, each distinct question once."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open

from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import EncoderFiles
from model.learned.profiles import ModelSettings
from model.memory.remembered import Remembered
from model.screening import Says

SHIPPED = Path(__file__).parent / "data" / "weights"
HEAD = "says"

Chances = Mapping[Says, float]


class SecondReader:
    """Its weights are loaded at the first question, which a chart without notes never asks."""

    def __init__(self, settings: ModelSettings, folder: Path = SHIPPED) -> None:
        self.encoder = Encoder(EncoderFiles("second reader", folder), settings)
        self._chances = Remembered(f"{HEAD} {self.version}", self._work_out, np.float64, (len(Says),))

    @property
    def version(self) -> str:
        return self.encoder.version

    def forget(self) -> None:
        self._chances.forget()

    def ask(self, question: str) -> Chances:
        return dict(zip(Says, self._chances([question])[0].tolist(), strict=True))

    def _work_out(self, questions: list[str]) -> np.ndarray:
        weight, bias = self._head
        odds = np.exp([weight @ states[0] + bias for states in self.encoder.tokens(questions)])
        return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def _head(self) -> tuple[np.ndarray, np.ndarray]:
        """[answers, width] and [answers]"""
        with self.encoder.files.loading(), safe_open(self.encoder.files.weights, "np") as weights:
            weight, bias = (weights.get_tensor(f"{HEAD}.{part}").astype(np.float64) for part in ("weight", "bias"))
        return weight, bias
