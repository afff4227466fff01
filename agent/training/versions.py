"""Which COMPOSE checkpoint a site uses: the shipped one until another is promoted, and each promotion can be undone.

`models/` holds only the one in use, and reaches the workers through the store. `trained/` holds every checkpoint that
was trained on this machine, and the order in which they were promoted.
"""

from dataclasses import replace
from pathlib import Path

from agent.settings import Settings
from agent.store.database import Store
from agent.store.site_files import share_folder
from model.errors import InputError
from model.learned.compose.checkpoint import SHIPPED, Checkpoint
from model.learned.encoder.cache import Encoders
from model.learned.encoder.files import write_whole
from model.learned.profiles import ModelSettings


def models_in_use(settings: Settings) -> ModelSettings:
    """The settings to load the models with. A checkpoint that the settings name wins over a promoted one."""
    if settings.models.checkpoint or not _promoted(settings).is_file():
        return settings.models
    return replace(settings.models, checkpoint=_promoted(settings))


def checkpoint_in_use(settings: Settings) -> Checkpoint:
    return Checkpoint.read(models_in_use(settings).checkpoint or SHIPPED)


def trained_folder(settings: Settings) -> Path:
    return settings.home / "trained"


def trained_checkpoints(settings: Settings) -> dict[str, Path]:
    """By version, oldest first."""
    paths = sorted(trained_folder(settings).glob("*.safetensors"), key=lambda path: path.stat().st_mtime)
    return {path.stem: path for path in paths}


def promote(settings: Settings, store: Store, version: str) -> Checkpoint:
    history = _history(settings)
    return _use(settings, store, history if history[-1:] == [version] else [*history, version])


def undo(settings: Settings, store: Store) -> Checkpoint:
    if not (history := _history(settings)):
        raise InputError("No model has been promoted on this machine, so there is nothing to undo.")
    return _use(settings, store, history[:-1])


def _use(settings: Settings, store: Store, history: list[str]) -> Checkpoint:
    if settings.models.checkpoint:
        raise InputError("The setting models.checkpoint names the model to use. Remove it first.")
    if not history:
        _promoted(settings).unlink(missing_ok=True)
    elif path := trained_checkpoints(settings).get(history[-1]):
        Checkpoint.read(path).encoder(Encoders(settings.models))  # refuse it now, not in tonight's run
        write_whole(_promoted(settings), path.read_bytes())
    else:
        raise InputError(f"No model {history[-1]} was trained here. `trialsieve models list` shows those that were.")
    share_folder(store, _promoted(settings).parent)
    write_whole(_history_file(settings), "\n".join(history).encode())
    return checkpoint_in_use(settings)


def _promoted(settings: Settings) -> Path:
    return settings.home / "models" / "compose.safetensors"


def _history_file(settings: Settings) -> Path:
    return trained_folder(settings) / "promoted.txt"


def _history(settings: Settings) -> list[str]:
    return _history_file(settings).read_text().split() if _history_file(settings).is_file() else []
