"""What a model makes of a text is worked out once: it is looked for in this process, and then in the site's store.

Its key is a digest of the text and of the model's version, so an entry can be missing, but never out of date.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt

_BYTES_HELD = 150_000_000  # by each model, in a process
_OVERHEAD = 200  # bytes that Python needs for an entry
_AT_A_TIME = 2000  # texts, so that a long chart needs no more working memory than a short one


@dataclass(frozen=True, slots=True)
class Memory:
    """A store's entries, and the new ones that it is to keep."""

    recall: Callable[[Sequence[bytes]], Mapping[bytes, bytes]]
    new: dict[bytes, bytes]  # made from the chart in hand, so they go when it goes
    new_of_studies: dict[bytes, bytes]


_memory = ContextVar[Memory | None]("memory", default=None)


@contextmanager
def using(memory: Memory | None) -> Iterator[None]:
    """Outside of this, nothing is looked up in a store or left for one."""
    token = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(token)


@contextmanager
def for_studies() -> Iterator[None]:
    """For work on a study's words alone, which belongs to no patient."""
    memory = _memory.get()
    with using(memory and replace(memory, new=memory.new_of_studies)):
        yield


def key_of(name: str, text: str) -> bytes:
    return hashlib.blake2b(f"{name}\0{text}".encode(errors="surrogatepass"), digest_size=16).digest()


def recalled(name: str, texts: Sequence[str], work: Callable[[list[str]], Sequence[bytes]]) -> dict[str, bytes]:
    """By text. `name` says what `work` does, with its version, and `work` gets the texts that the store lacks."""
    if not (memory := _memory.get()):
        return dict(zip(texts, work(list(texts)), strict=True))
    keys = {text: key_of(name, text) for text in texts}
    stored = memory.recall(list(keys.values()))
    found = {text: stored[key] for text, key in keys.items() if key in stored}
    if missing := [text for text in keys if text not in found]:
        found.update(zip(missing, work(missing), strict=True))
        memory.new.update((keys[text], found[text]) for text in missing)
    return found


class Remembered:
    """A function from texts to an array [texts, *shape]. A text's row must not depend on the texts beside it."""

    def __init__(
        self, name: str, work: Callable[[list[str]], np.ndarray], dtype: npt.DTypeLike, shape: tuple[int, ...]
    ) -> None:
        self.name, self._work, self._shape = name, work, shape
        self._dtype = np.dtype(dtype).newbyteorder("<")
        self._capacity = _BYTES_HELD // (self._dtype.itemsize * int(np.prod(shape)) + _OVERHEAD)
        self._held: dict[str, bytes] = {}

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        """The array is read-only."""
        if len(self._held) > self._capacity:
            self.forget()
        held = self._held  # another thread may put a new one in its place
        new = [text for text in dict.fromkeys(texts) if text not in held]
        for start in range(0, len(new), _AT_A_TIME):
            held.update(recalled(self.name, new[start : start + _AT_A_TIME], self._rows))
        return np.frombuffer(b"".join(map(held.__getitem__, texts)), self._dtype).reshape(len(texts), *self._shape)

    def forget(self) -> None:
        """In this process."""
        self._held = {}

    def _rows(self, texts: list[str]) -> list[bytes]:
        return [row.tobytes() for row in self._work(texts).astype(self._dtype)]
