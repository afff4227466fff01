"""The manual's examples are read as it says."""

import re
from pathlib import Path

from tests.model.drafters.grammar.reading import parsed

PAGE = Path(__file__).parents[4] / "docs" / "criteria.md"


def test_examples(vocabulary):
    section = PAGE.read_text(encoding="utf-8").split("\n## ")[1]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line[:2] == "| "]
    examples = {row[1]: row[2] for row in rows[1:] if len(row) == 3}
    assert len(examples) > 10
    assert {text: parsed(f"+ {text}", vocabulary).in_words for text in examples} == examples


def test_examples_of_doubts(vocabulary):
    rows = re.findall(
        r"^\| `(\w+)`: .* \| (As an inclusion: )?(\S.*) \|$", PAGE.read_text(encoding="utf-8"), re.MULTILINE
    )
    assert len(rows) > 8
    for name, is_inclusion, text in rows:
        assert f"doubt:{name}" in parsed(f"{'+' if is_inclusion else '-'} {text}", vocabulary).fired, text
