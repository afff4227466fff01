"""Step 2 of the phrase ranker: whether a phrase names a diagnosis, a drug, a procedure or an observation.

It is one hidden layer over the frozen encoder's vectors, which the ranker has worked out anyway, and a linear model of
the phrase's spelling, which knows "-ectomy" and "-mab" in words that the encoder does not.
"""

import hashlib
import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from model.chart import Kind
from model.learned.encoder.cache import Encoders

CLASSES = (Kind.DIAGNOSIS, Kind.DRUG, Kind.PROCEDURE, Kind.OBSERVATION)
SHIPPED = Path(__file__).parent / "data" / "classifier.safetensors"
MARKS = 2**16


def spelling_marks(phrase: str) -> list[int]:
    """Hashes of its words, of their runs of four letters, and of how it begins and ends."""
    words = re.findall(r"\w+", phrase.lower()) or [""]
    marks = [f"{words[0]}<", f">{words[-1]}", f">>{words[-1][-3:]}", f">>{words[-1][-5:]}"]
    for word in words:
        edged = f"<{word}>"
        marks += [f" {word} ", *[edged[at : at + 4] for at in range(len(edged) - 3)]]
    return [zlib.crc32(mark.encode()) % MARKS for mark in marks]


class PhraseClassifier:
    def __init__(self, encoders: Encoders, path: Path = SHIPPED) -> None:
        with safe_open(path, "numpy") as file:
            trained = json.loads(file.metadata()["provenance"])
        self.encoder = encoders.trained_with(
            trained["encoder"], trained["encoder_fingerprint"], needed_by="The phrase classifier"
        )
        self.version = hashlib.sha256(path.read_bytes()).hexdigest()[:12]
        self._weights = {name: array.astype(np.float32) for name, array in load_file(path).items()}

    def classify(self, phrases: Sequence[str]) -> np.ndarray:
        """Indexes into CLASSES."""
        weights = self._weights
        features = self.encoder.pooled(phrases).reshape(len(phrases), 2 * self.encoder.width)
        hidden = np.maximum(features @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
        logits = hidden @ weights["output.weight"].T + weights["output.bias"]
        for row, marks in zip(logits, map(spelling_marks, phrases), strict=True):
            row += weights["spelling"].take(marks, axis=0).sum(axis=0) / len(marks) ** 0.5
        return logits.argmax(axis=1)
