"""Asks the trained model what a passage shows, of a name or of a criterion, each distinct question once."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open

from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import EncoderFiles
from model.learned.profiles import ModelSettings
from model.memory.remembered import Remembered
from model.screening import Says, Verdict

SHIPPED = Path(__file__).parent / "data" / "weights"
ADAPTER = SHIPPED.with_name("criteria") / "adapter.safetensors"
HEAD = "says"

Chances = Mapping[Says, float]


class _Task:
    """Its weights are loaded at the first question."""

    def __init__(self, files: EncoderFiles, settings: ModelSettings, answers: int) -> None:
        self.encoder = Encoder(files, settings)
        self.chances = Remembered(f"{HEAD} {self.encoder.version}", self._work_out, np.float64, (answers,))

    def _work_out(self, questions: list[str]) -> np.ndarray:
        weight, bias = self._head
        odds = np.exp([weight @ states[0] + bias for states in self.encoder.tokens(questions)])
        return odds / odds.sum(axis=1, keepdims=True)

    @cached_property
    def _head(self) -> tuple[np.ndarray, np.ndarray]:
        """[answers, width] and [answers]"""
        files = self.encoder.files
        with files.loading(), safe_open(files.adapter or files.weights, "np") as weights:
            weight, bias = (weights.get_tensor(f"{HEAD}.{part}").astype(np.float64) for part in ("weight", "bias"))
        return weight, bias


class SecondReader:
    def __init__(self, settings: ModelSettings, folder: Path = SHIPPED, adapter: Path = ADAPTER) -> None:
        self._names = _Task(EncoderFiles("second reader", folder), settings, len(Says))
        self._criteria = _Task(EncoderFiles("second reader", folder, adapter), settings, len(Verdict))

    @property
    def version(self) -> str:
        """Of its weights and their adapter together."""
        return self._criteria.encoder.version

    def ask(self, question: str) -> Chances:
        """About a name."""
        return dict(zip(Says, self._names.chances([question])[0].tolist(), strict=True))

    def judge(self, questions: Sequence[str]) -> np.ndarray:
        """About criteria. [questions, verdicts]"""
        return self._criteria.chances(questions)

    def forget(self) -> None:
        self._names.chances.forget()
        self._criteria.chances.forget()
