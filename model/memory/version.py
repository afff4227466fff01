"""The version of this package's own work."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def code_digest() -> str:
    """Changes with any code or table of `model`, so that an upgrade reads and screens every chart again."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.parent.rglob("*.*")):
        if path.suffix in (".py", ".json", ".toml", ".tsv"):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
