"""An encoder's files: found in a folder, in the hub's cache, or downloaded once."""

import hashlib
import json
import logging
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from safetensors.numpy import load_file
from tokenizers import BertWordPieceTokenizer, Tokenizer

from model.errors import InputError, TrialsieveError
from model.learned.profiles import REVISIONS

log = logging.getLogger(__name__)

WEIGHTS = ("model.safetensors", "pytorch_model.bin")  # the first that a model has
POOLING = "1_Pooling/config.json"
OTHER_FILES = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
    "sentence_bert_config.json",
    POOLING,
)
MAX_TOKENS = 256


@dataclass(frozen=True)
class EncoderFiles:
    name: str
    folder: Path
    adapter: Path | None = None  # low-rank changes to its weights (Hu et al. 2021), for a further task

    @property
    def label(self) -> str:
        """The same for a hub id and for a folder that holds a copy."""
        return Path(self.name).name.partition("@")[0]

    @property
    def weights(self) -> Path:
        return next(self.folder / name for name in WEIGHTS if (self.folder / name).is_file())

    @cached_property
    def fingerprint(self) -> str:
        """The same for the same weights, under whatever name or folder."""
        with self.weights.open("rb") as weights:
            digest = hashlib.file_digest(weights, "sha256")
        digest.update(self.adapter.read_bytes() if self.adapter else b"")
        return digest.hexdigest()[:12]

    def changes(self) -> dict[str, np.ndarray]:
        """What the adapter adds to each weight, by the weight's name."""
        parts = (
            {name: each.astype(np.float32) for name, each in load_file(self.adapter).items()} if self.adapter else {}
        )
        layers = (name.removesuffix(".up") for name in parts if name.endswith(".up"))
        return {f"{layer}.weight": parts[f"{layer}.up"] @ parts[f"{layer}.down"] for layer in layers}

    @cached_property
    def config(self) -> dict[str, Any]:
        return self._json("config.json")

    @property
    def skipped_layers(self) -> int:
        """A plain BERT is read at its second-to-last layer: the last one is fitted to guessing masked words."""
        return 0 if (self.folder / POOLING).is_file() else 1

    @property
    def pools_first_token(self) -> bool:
        return bool(self._json(POOLING).get("pooling_mode_cls_token"))

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if (self.folder / "tokenizer.json").is_file():
            with self.loading():
                tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        else:
            # BioBERT and ClinicalBERT do not say that they are cased, but their vocabularies show it.
            vocabulary = self.folder / "vocab.txt"
            cased = "The" in vocabulary.read_text(encoding="utf-8").split()
            lowercase = self._json("tokenizer_config.json").get("do_lower_case", not cased)
            tokenizer = Tokenizer.from_str(BertWordPieceTokenizer(str(vocabulary), lowercase=lowercase).to_str())
        tokenizer.no_padding()
        tokenizer.enable_truncation(
            min(MAX_TOKENS, self._json("sentence_bert_config.json").get("max_seq_length") or MAX_TOKENS)
        )
        return tokenizer

    @contextmanager
    def loading(self) -> Iterator[None]:
        try:
            yield
        except TrialsieveError:
            raise
        except Exception as error:  # each of the four libraries that read these files has errors of its own
            raise TrialsieveError(
                f"The encoder in {self.folder} cannot be loaded ({type(error).__name__}): it is damaged, or is no "
                "BERT-like model. Delete the folder, and download or copy it again."
            ) from None

    def _json(self, name: str) -> dict[str, Any]:
        path = self.folder / name
        with self.loading():
            return json.loads(path.read_bytes()) if path.is_file() else {}


def find_encoder(name: str, fetched: Path | None = None) -> EncoderFiles:
    """`name` is a folder, a hub id or "id@commit". With a folder of `fetched` models, the hub is never asked."""
    if Path(name).expanduser().is_dir():
        folder = Path(name).expanduser()
    elif fetched:
        folder = fetched / name
    else:
        folder = _from_hub(name)
    if not _is_complete(folder):
        raise InputError(
            f"{folder} holds no encoder: it needs config.json, {' or '.join(WEIGHTS)}, and tokenizer.json or "
            "vocab.txt. Correct the models setting, or fill the folder with `trialsieve models fetch`."
        )
    return EncoderFiles(name, folder)


def cache_folder(fetched: Path | None = None) -> Path:
    """For what is worked out once from a model's files. It holds no patient data."""
    return (fetched or platformdirs.user_cache_path("trialsieve")) / "converted"


def write_whole(path: Path, content: bytes) -> None:
    """Another process sees all of the file or none of it."""
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(content)
        os.replace(partial, path)
    except OSError as error:
        raise TrialsieveError(f"Cannot write {path}: {error.strerror}. Make that folder writable.") from None


def _is_complete(folder: Path) -> bool:
    needs = (("config.json",), WEIGHTS, ("tokenizer.json", "vocab.txt"))
    return all(any((folder / name).is_file() for name in names) for names in needs)


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    repository, _, asked = name.partition("@")
    revision = asked or REVISIONS.get(repository)
    try:
        cached = try_to_load_from_cache(repository, "config.json", revision=revision)
        if isinstance(cached, str) and _is_complete(Path(cached).parent):
            return Path(cached).parent
        # The weights come last, so that a download that was cut short never looks complete.
        folder = Path(snapshot_download(repository, revision=revision, allow_patterns=list(OTHER_FILES)))
        for weights in WEIGHTS:
            if not _is_complete(folder):
                snapshot_download(repository, revision=folder.name, allow_patterns=[weights])
        if not revision:
            log.warning("Fetched the hub's latest. To get the same elsewhere, name it %s@%s.", name, folder.name)
        return folder
    except Exception as error:  # the hub's client lets the errors of its own HTTP library through
        raise TrialsieveError(
            f"The model {name} is not a folder here, and cannot be downloaded ({type(error).__name__}). Check its "
            "name and the connection to the model hub; or run `trialsieve models fetch FOLDER` on a connected "
            "machine, copy the folder here and set models.folder."
        ) from None
