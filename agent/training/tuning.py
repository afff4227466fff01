"""`trialsieve train encoder` from its files to its figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.training.sentences import read_entailments, read_similarities
from model.errors import InputError
from model.learned.encoder.files import find_encoder
from model.learned.profiles import ModelSettings
from model.learned.training.devices import training_device
from model.learned.training.encoder import BATCH, EncoderTuning
from model.learned.training.trainer import OnStep

EPOCHS = 2


@dataclass(frozen=True, slots=True)
class Tuning:
    base: str
    sts: Path
    nli: Path | None
    tests: Sequence[Path]
    steps: int | None  # of each stage; None for EPOCHS passes
    seed: int = 0


def tune_encoder(
    tuning: Tuning, output: Path, settings: ModelSettings, on_step: OnStep
) -> dict[Path, tuple[float, float]]:
    """Writes the tuned encoder, and returns each test file's correlation before and after."""
    if output.exists() and (output.is_file() or any(output.iterdir())):
        raise InputError(f"{output} is already in use. Name a new or empty folder.")
    similarities = read_similarities(tuning.sts)
    entailments = read_entailments(tuning.nli) if tuning.nli else []
    tests = {path: read_similarities(path) for path in tuning.tests}
    model = EncoderTuning(
        find_encoder(tuning.base, settings.folder), device=training_device(settings), seed=tuning.seed
    )
    before = {path: model.correlation(pairs) for path, pairs in tests.items()}
    for fit, pairs in ((model.fit_similarity, similarities), (model.fit_entailment, entailments)):
        if pairs:
            fit(pairs, steps=tuning.steps or EPOCHS * math.ceil(len(pairs) / BATCH), on_step=on_step)
    model.save(output)
    return {path: (before[path], model.correlation(pairs)) for path, pairs in tests.items()}
