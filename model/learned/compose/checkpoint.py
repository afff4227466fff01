"""COMPOSE's weights in a safetensors file that says what they were trained on. Reading that needs no torch."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save

from model.errors import InputError
from model.learned.compose.design import DESIGNS
from model.learned.compose.records import PATH_SCHEME
from model.learned.encoder.cache import Encoders
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import write_whole

SHIPPED = Path(__file__).parent / "data" / "compose.safetensors"


@dataclass(frozen=True, slots=True)
class Provenance:
    design: str
    encoder: str
    encoder_fingerprint: str
    data: str  # what it was trained on, in words and counts
    tables: str  # the vocabulary's tables that day. The network reads names, so these may grow without retraining
    vocabulary_version: str = PATH_SCHEME
    calibrator: str = ""  # the second reader's, as JSON, if it was fitted to a site's own verdicts


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    provenance: Provenance

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                provenance = Provenance(**json.loads(file.metadata()["provenance"]))
        except (OSError, SafetensorError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{path} is missing or is no COMPOSE checkpoint. Name one that `trialsieve train` made."
            ) from None
        if provenance.vocabulary_version != PATH_SCHEME or provenance.design not in DESIGNS:
            raise InputError(
                f"The checkpoint {path} ({provenance.design}, vocabulary version {provenance.vocabulary_version}) does "
                f"not fit this release (vocabulary version {PATH_SCHEME}). Train it again, or use the shipped one."
            )
        return cls(path, provenance)

    @classmethod
    def write(cls, path: Path, weights: dict[str, np.ndarray], provenance: Provenance) -> Self:
        halves = {name: array.astype(np.float16) for name, array in weights.items()}
        write_whole(path, save(halves, {"provenance": json.dumps(asdict(provenance))}))
        return cls(path, provenance)

    @cached_property
    def version(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:12]

    def encoder(self, encoders: Encoders) -> Encoder:
        name, fingerprint = self.provenance.encoder, self.provenance.encoder_fingerprint
        return encoders.trained_with(name, fingerprint, needed_by=f"The checkpoint {self.path}")

    def weights(self) -> dict[str, np.ndarray]:
        return load_file(self.path)

    def misfit(self) -> InputError:
        return InputError(f"The weights in {self.path} do not fit this release's network. Train it again.")
