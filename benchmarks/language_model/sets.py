"""The labelled sets and the recorded answers."""

import hashlib
import json
from pathlib import Path

RECORDED = Path(__file__).parent / "recorded"


def digest(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
