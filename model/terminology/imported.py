"""The codes that a site imported, kept as one compressed file so that it is easy to hand to workers."""

import gzip
import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from model.errors import InputError
from model.terminology.codes import code_system

FILE_NAME = "codes.json.gz"


class SiteCode(NamedTuple):
    name: str
    concepts: tuple[str, ...]  # ids


def site_key(system: str, code: str) -> str:
    return f"{code_system(system) or system.strip()}|{code.strip()}"


def write_site(folder: Path, codes: Mapping[str, SiteCode]) -> None:
    """The same codes give the same bytes, and no reader sees half a file."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{FILE_NAME}.part"
    draft.write_bytes(gzip.compress(json.dumps(codes, sort_keys=True).encode(), compresslevel=6, mtime=0))
    draft.replace(folder / FILE_NAME)


def read_site(path: Path) -> tuple[dict[str, SiteCode], str]:
    """The codes by site_key, and a digest of them."""
    try:
        content = gzip.decompress(path.read_bytes())
        codes = {key: SiteCode(name, tuple(ids)) for key, (name, ids) in json.loads(content).items()}
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Run `trialsieve vocabulary import` again.") from None
    return codes, hashlib.sha256(content).hexdigest()
