"""A file that appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from model.errors import InputError


@contextmanager
def output_file(path: Path) -> Iterator[TextIO]:
    """Opened at once, so that a bad path is known before the work. Only its owner can read a new file."""
    in_place = path.exists() and not path.is_file()  # a pipe or a device must not be replaced
    try:
        if in_place:
            descriptor, draft = os.open(path, os.O_WRONLY), ""
        else:
            descriptor, draft = tempfile.mkstemp(dir=path.resolve().parent, prefix=f".{path.name}.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Name a file in a folder that exists.") from None
    try:
        with open(descriptor, "w", encoding="utf-8", newline="") as file:
            yield file
        if draft:
            os.replace(draft, path.resolve())
    finally:
        if draft:
            Path(draft).unlink(missing_ok=True)
