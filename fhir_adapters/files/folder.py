"""The files of a source, and whether they have changed."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from fhir_adapters.files.reader import LINE_SUFFIXES, is_named
from fhir_adapters.files.stream import refuse_large
from model import chart


def files_in(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    for folder, subfolders, names in os.walk(path, onerror=_fail):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if not name.startswith(".") and is_named(Path(name), ".json", *LINE_SUFFIXES):
                yield Path(folder, name)


def digest_of(path: Path) -> str:
    """Of the files' names and bytes, and of the code that reads them. A copy may keep an old date and size."""
    code = [*sorted(Path(__file__).parents[1].rglob("*.py")), Path(chart.__file__)]
    whole = hashlib.sha256()
    for file in (*files_in(path), *code):
        refuse_large(file)
        with file.open("rb") as content:
            whole.update(os.fsencode(file) + hashlib.file_digest(content, "sha256").digest())
    return whole.hexdigest()


def _fail(error: OSError) -> None:
    raise error
