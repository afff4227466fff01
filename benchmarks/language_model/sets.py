"""The labelled sets, the third of each that is reported apart, and the recorded answers."""

import hashlib
import json
from datetime import date
from pathlib import Path

AS_OF = {"notes": date(2025, 1, 1), "criteria": date(2024, 1, 15)}
RECORDED = Path(__file__).parent / "recorded"
PARTS = {"all": (False, True), "two thirds": (False,), "set aside": (True,)}


def digest(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


def is_set_aside(patient_or_study: str) -> bool:
    return int(digest(patient_or_study), 16) % 3 == 0


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
