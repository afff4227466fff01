"""Text to vectors, each distinct text once."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Protocol

import numpy as np

from model.learned.encoder import int8
from model.learned.encoder.files import EncoderFiles, cache_folder
from model.learned.encoder.gpu import uses_gpu
from model.learned.profiles import ModelSettings
from model.memory.remembered import Remembered

CACHE_BYTES = 200_000_000
MAX_CHARACTERS = 4000  # more than the tokens that are read, so that a huge line costs no more than a long one


class Runtime(Protocol):
    """Takes texts as token ids, shortest first."""

    device: str

    def tokens(self, texts: Sequence[list[int]]) -> list[np.ndarray]: ...

    def pooled(self, texts: Sequence[list[int]]) -> np.ndarray: ...


class Encoder:
    """Its weights are loaded at the first text, so that its version is cheap to ask for."""

    def __init__(self, files: EncoderFiles, settings: ModelSettings) -> None:
        self.files = files
        with files.loading():
            self.width: int = files.config["hidden_size"]
        self.precision = "fp16" if uses_gpu(settings) else int8.PRECISION if int8.can_run(files) else "fp32"
        self._settings = settings
        self._cache: OrderedDict[str, np.ndarray] = OrderedDict()
        self._capacity = CACHE_BYTES // (2 * 4 * self.width)
        self._lock = threading.Lock()
        # As `pooled`, and kept in the site's store. That is worth its size for the names that many charts share.
        self.stored = Remembered(f"pooled {self.version}", self.pooled, np.float32, (2, self.width))

    @property
    def version(self) -> str:
        return f"{self.files.fingerprint}-{self.precision}"

    @cached_property
    def runtime(self) -> Runtime:
        if self.precision == int8.PRECISION:
            return int8.Int8Runtime(
                self.files, cache=cache_folder(self._settings.folder), threads=self._settings.threads
            )
        from model.learned.encoder.transformer import TransformerRuntime

        return TransformerRuntime(self.files, gpu=self.precision == "fp16")

    @property
    def device(self) -> str:
        return self.runtime.device if self.precision == "fp16" else "cpu"

    def sentences(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, width], of unit length."""
        return self.pooled(texts)[:, 0].copy()

    def pooled(self, texts: Sequence[str]) -> np.ndarray:
        """[texts, 2, width]: each text's sentence vector, and the maximum over its tokens (COMPOSE's eq. 5)."""
        with self._lock:
            new = [text for text in dict.fromkeys(texts) if text not in self._cache]
            if new:
                for text, (sentence, peaks) in zip(new, self._run(self.runtime.pooled, new), strict=True):
                    self._cache[text] = np.stack([sentence / np.linalg.norm(sentence), peaks])
            pooled = np.empty((len(texts), 2, self.width), dtype=np.float32)
            for row, text in enumerate(texts):
                pooled[row] = self._cache[text]
                self._cache.move_to_end(text)
            while len(self._cache) > self._capacity:
                self._cache.popitem(last=False)
            return pooled

    def tokens(self, texts: Sequence[str]) -> list[np.ndarray]:
        """[tokens, width] for each text. These are not kept."""
        return self._run(self.runtime.tokens, texts)

    def forget(self) -> None:
        self.stored.forget()
        with self._lock:
            self._cache.clear()

    def _run(self, run: Callable[[list[list[int]]], Iterable[np.ndarray]], texts: Sequence[str]) -> list[np.ndarray]:
        readable = (text[:MAX_CHARACTERS].encode(errors="replace").decode() for text in texts)  # no lone surrogates
        ids = [self.files.tokenizer.encode(text).ids for text in readable]
        order = sorted(range(len(ids)), key=lambda index: len(ids[index]))
        results = dict(zip(order, run([ids[index] for index in order]), strict=True))
        return [results[index] for index in range(len(ids))]
