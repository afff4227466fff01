"""Trees of this package's dataclasses as bytes, such as a plan. MessagePack cannot tell the kinds of their nodes.

Loading can build nothing but those dataclasses, enums, dates and arrays, so a store cannot make a process run its code.
"""

import io
import pickle
import zlib
from collections.abc import Callable
from dataclasses import is_dataclass
from datetime import date
from enum import Enum
from typing import Any, TypeVar

import numpy as np

from model.memory.remembered import for_studies, recalled
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

T = TypeVar("T")


def dumps(value: object, vocabulary: Vocabulary) -> bytes:
    file = io.BytesIO()
    _Pickler(file, vocabulary).dump(value)
    return file.getvalue()


def loads(content: bytes, vocabulary: Vocabulary) -> Any:
    return _Unpickler(io.BytesIO(content), vocabulary).load()


def of_study(name: str, text: str, work: Callable[[], T], vocabulary: Vocabulary) -> T:
    """What `work` makes of a study's `text`, from the store if it is there."""
    with for_studies():
        found = recalled(name, [text], lambda _: [zlib.compress(dumps(work(), vocabulary), level=1)])
    return loads(zlib.decompress(found[text]), vocabulary)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, vocabulary: Vocabulary) -> None:
        super().__init__(file, protocol=5)
        self._vocabulary = vocabulary

    def persistent_id(self, value: object) -> object:
        if isinstance(value, Concept) and self._vocabulary.get(value.id) is value:
            return value.id
        return (value.dtype.str, value.shape, value.tobytes()) if isinstance(value, np.ndarray) else None

    def reducer_override(self, value: object) -> Any:
        """Some Pythons would call `getattr` for an enum's member."""
        return (type(value), (value.value,)) if isinstance(value, Enum) else NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, vocabulary: Vocabulary) -> None:
        super().__init__(file)
        self._vocabulary = vocabulary

    def persistent_load(self, id: Any) -> object:
        if isinstance(id, str):
            return self._vocabulary[id]
        dtype, shape, content = id
        return np.frombuffer(content, dtype).reshape(shape).copy()

    def find_class(self, module: str, name: str) -> type:
        if (module, name) == ("datetime", "date"):
            return date
        found = super().find_class(module, name) if module.startswith("model.") and "." not in name else None
        if isinstance(found, type) and found.__module__ == module and (is_dataclass(found) or issubclass(found, Enum)):
            return found
        raise pickle.UnpicklingError(f"{module}.{name} is not among the things that a store may hold.")
