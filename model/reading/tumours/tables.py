"""The tab-separated files under data/."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path


def rows(name: str) -> list[dict[str, str]]:
    with (Path(__file__).parent / "data" / f"{name}.tsv").open(encoding="utf-8") as file:
        lines = (line for line in file if not line.startswith("#"))
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


def either(words: Iterable[str]) -> str:
    """A pattern for any of these, the longest first. A space or a hyphen in one stands for either, or for none."""
    ordered = sorted(set(words), key=lambda word: (-len(word), word))
    return "|".join(r"[\s-]?".join(map(re.escape, re.split("[ -]", word))) for word in ordered)


def key(words: str) -> str:
    """What all the spellings that `either` allows have in common."""
    return re.sub(r"[\s-]", "", words).lower()
