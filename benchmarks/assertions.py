"""Negation, temporality and experiencer on the NegEx/ConText test kit (Chapman et al.).

    python -m benchmarks.assertions ../shared/data/text/assertions.jsonl

The cues were developed on the sentences with even ids. Those with odd ids are held out.
"""

import argparse
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from model.reading.notes.context import context_at
from model.reading.notes.finding import Assertion, Context, Span

Row = dict[str, str]

# For each property: whether the label says that it holds, and whether we do.
_PROPERTIES: dict[str, tuple[Callable[[Row], bool], Callable[[Context], bool]]] = {
    "negation": (lambda row: row["negation"] == "negated", lambda found: found.assertion is Assertion.NEGATED),
    "historical": (lambda row: row["temporality"] == "historical", lambda found: found.historical),
    "hypothetical": (
        lambda row: row["temporality"] == "not particular",
        lambda found: found.assertion is Assertion.HYPOTHETICAL,
    ),
    "other person": (
        lambda row: row["experiencer"] != "patient",
        lambda found: found.assertion is Assertion.OTHER_PERSON,
    ),
}


@dataclass(frozen=True, slots=True)
class Figures:
    right: int
    found: int
    labelled: int

    @property
    def f1(self) -> float:
        return 2 * self.right / max(1, self.found + self.labelled)


def measure(path: Path) -> dict[str, dict[str, Figures]]:
    """By part ("development", "held out", "all"), then by property."""
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    read = [(row, read_row(row)) for row in rows]
    parts = {"development": (0,), "held out": (1,), "all": (0, 1)}
    return {part: _figures([pair for pair in read if int(pair[0]["id"]) % 2 in ids]) for part, ids in parts.items()}


def read_row(row: Row) -> Context:
    """The kit's capitals only locate the concept: the reader sees lower case. One not found counts as affirmed."""
    words = r"\s+".join(map(re.escape, row["concept"].upper().split()))
    match = re.search(words, row["sentence"]) or re.search(words, row["sentence"], re.IGNORECASE)
    return context_at(row["sentence"].lower(), Span(*match.span()), None) if match else Context()


def _figures(read: Sequence[tuple[Row, Context]]) -> dict[str, Figures]:
    return {
        name: Figures(
            right=sum(labelled(row) and found(context) for row, context in read),
            found=sum(found(context) for _, context in read),
            labelled=sum(labelled(row) for row, _ in read),
        )
        for name, (labelled, found) in _PROPERTIES.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the note reader on labelled sentences.")
    parser.add_argument("sentences", type=Path)
    for part, properties in measure(parser.parse_args().sentences).items():
        for name, each in properties.items():
            counts = f"{each.right} right of {each.found} found and {each.labelled} labelled"
            print(f"{part:12} {name:13} F1 {each.f1:.3f}  {counts}")


if __name__ == "__main__":
    main()
