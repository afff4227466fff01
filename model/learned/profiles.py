"""Which models to run, and where."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from model.errors import InputError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
TUNED_BIOBERT = "pritamdeka/BioBERT-mnli-snli-scinli-scitail-mednli-stsb"
CLINICAL_BERT = "emilyalsentzer/Bio_ClinicalBERT"
# The commit at which each is fetched, so that a change on the hub changes no result.
REVISIONS = {
    MINILM: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    TUNED_BIOBERT: "82d44689be9cf3c6c6a6f77cc3171c93282873a1",
    CLINICAL_BERT: "d5892b39a4adaed74b92212a44081509db72f87b",
    "dmis-lab/biobert-base-cased-v1.2": "67c9c25b46986521ca33df05d8540da1210b3256",
}


@dataclass(frozen=True, slots=True)
class Profile:
    encoder: str  # the phrase ranker's
    training_encoder: str  # what a site's own COMPOSE is trained on; a checkpoint always runs on the one it names
    notice: str = ""


PROFILES = {
    "compact": Profile(MINILM, MINILM),
    "biobert": Profile(
        TUNED_BIOBERT,
        CLINICAL_BERT,
        notice="The biobert profile's tuned weights are for non-commercial use only (CC BY-NC 3.0). "
        "To make your own, run `trialsieve train encoder` and set models.encoder to its output.",
    ),
}


@dataclass(frozen=True, slots=True)
class ModelSettings:
    profile: str = "compact"
    encoder: str = ""  # a hub id, "id@commit" or a folder, in place of the profile's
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
