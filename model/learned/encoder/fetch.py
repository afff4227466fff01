"""Copies encoders into a folder, for a machine that cannot reach the model hub."""

import shutil
from pathlib import Path

from model.errors import TrialsieveError
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import OTHER_FILES, EncoderFiles, cache_folder, find_encoder
from model.learned.phrase_ranker.calibration import load_calibration
from model.learned.profiles import ModelSettings


def copy_files(files: EncoderFiles, folder: Path, *, weights: bool) -> None:
    try:
        for name in (*OTHER_FILES, files.weights.name) if weights else OTHER_FILES:
            if (files.folder / name).is_file():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(files.folder / name, folder / name)
    except OSError as error:
        raise TrialsieveError(
            f"Cannot write to {folder}: {error.strerror}. Name a writable folder with room."
        ) from None


def fetch_encoder(name: str, folder: Path) -> None:
    """With what is worked out at first use, so that the folder can be mounted read-only."""
    files = find_encoder(name)
    if not Path(name).expanduser().is_dir():
        copy_files(files, folder / name, weights=True)
    load_calibration(Encoder(files, ModelSettings(folder=folder, device="cpu")), cache_folder(folder))
