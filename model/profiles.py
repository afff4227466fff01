"""Which models to run, and where."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from model.errors import InputError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True, slots=True)
class Profile:
    encoder: str  # the phrase ranker's
    training_encoder: str  # what a site's own COMPOSE is trained on; a checkpoint always runs on the one it names
    notice: str = ""


PROFILES = {
    "compact": Profile(MINILM, MINILM),
    "biobert": Profile(
        "pritamdeka/BioBERT-mnli-snli-scinli-scitail-mednli-stsb",
        "emilyalsentzer/Bio_ClinicalBERT",
        notice="The biobert profile's tuned weights are for non-commercial use only (CC BY-NC 3.0). "
        "To make your own, run `trialsieve train encoder` and set models.encoder to its output.",
    ),
}


@dataclass(frozen=True, slots=True)
class ModelSettings:
    profile: str = "compact"
    encoder: str = ""  # a hub id or a folder, in place of the profile's
    checkpoint: Path | None = None  # COMPOSE's weights, in place of the shipped ones
    folder: Path | None = None  # filled by `trialsieve models fetch`, for a machine with no internet
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: int = 0  # for the encoder and a one-off screen; 0 follows OMP_NUM_THREADS, or else uses every core

    @property
    def chosen(self) -> Profile:
        if self.profile not in PROFILES:
            raise InputError(f"Unknown profile {self.profile!r}: use {' or '.join(PROFILES)}.")
        profile = PROFILES[self.profile]
        return Profile(self.encoder, profile.training_encoder) if self.encoder else profile
