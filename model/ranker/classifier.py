"""Step 2 of the phrase ranker: whether a phrase names a diagnosis, a drug, a procedure or an observation.

It is one hidden layer over the frozen encoder's vectors, which the ranker has worked out anyway.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file

from model.chart import Kind
from model.encoder.shelf import Encoders

CLASSES = (Kind.DIAGNOSIS, Kind.DRUG, Kind.PROCEDURE, Kind.OBSERVATION)
SHIPPED = Path(__file__).parent / "data" / "classifier.safetensors"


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
        return (hidden @ weights["output.weight"].T + weights["output.bias"]).argmax(axis=1)
