"""Turns an encoder's cosines into the chance that two phrases say the same thing.

Each encoder has its own scale: plain BERT puts unrelated phrases at 0.8, and MiniLM at 0.1. So each is fitted once, at
first use, to the same model-written pairs.
"""

import csv
import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from model.errors import TrialsieveError
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import write_whole

PAIRS = Path(__file__).parent / "data" / "calibration.tsv"


@dataclass(frozen=True, slots=True)
class Calibration:
    slope: float
    midpoint: float

    def __call__(self, cosines: np.ndarray) -> np.ndarray:
        return (1 + np.tanh(self.slope * (cosines - self.midpoint) / 2)) / 2


def pairs_version() -> str:
    return hashlib.sha256(PAIRS.read_bytes()).hexdigest()[:12]


def load_calibration(encoder: Encoder, cache: Path) -> Calibration:
    path = cache / f"{encoder.version}-{pairs_version()}.json"
    if path.is_file():
        return Calibration(**json.loads(path.read_bytes()))
    lines = (line for line in PAIRS.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    rows = list(csv.DictReader(lines, delimiter="\t"))
    criteria, same, other = (encoder.sentences([row[name] for row in rows]) for name in ("criterion", "same", "other"))
    # A criterion is compared with a whole chart, so the cosine to beat is that of the nearest wrong phrase.
    calibration = fit_calibration(same=(criteria * same).sum(axis=1), other=(criteria @ other.T).max(axis=1))
    with suppress(TrialsieveError):  # in a read-only folder it is only worked out again, which takes a second
        write_whole(path, json.dumps(asdict(calibration)).encode())
    return calibration


def fit_calibration(*, same: np.ndarray, other: np.ndarray) -> Calibration:
    """Two normal distributions of one variance, whose odds are a logistic curve: no fitting loop, and no overshoot."""
    variance = (same.var() + other.var()) / 2
    return Calibration(float((same.mean() - other.mean()) / variance), float((same.mean() + other.mean()) / 2))
