"""The examples of the page on cancer are read as it says."""

from pathlib import Path

from tests.model.drafters.grammar.reading import parsed

PAGE = Path(__file__).parents[4] / "docs" / "cancer.md"


def test_examples(vocabulary):
    section = PAGE.read_text(encoding="utf-8").split("\n## ")[2]
    examples = dict(line.strip("| ").split(" | ") for line in section.splitlines() if line[:2] == "| ")
    del examples["A protocol says"]
    assert len(examples) > 5
    assert {text: parsed(f"+ {text}", vocabulary).in_words for text in examples} == examples
