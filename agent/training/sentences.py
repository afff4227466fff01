"""Reads labelled pairs of sentences, such as STS-B, BIOSSES and MedNLI."""

from pathlib import Path
from typing import Any

from agent.training.lines import read_lines
from model.learned.training.encoder import RELATIONS, TOP_SCORE, SentencePair

_SENTENCES = "JSON with sentence1 and sentence2 (or a and b)"


def read_similarities(path: Path) -> list[SentencePair]:
    def read(line: dict[str, Any]) -> SentencePair:
        if not 0 <= (score := float(line["score"])) <= TOP_SCORE:
            raise ValueError(score)
        return _pair(line, score)

    return read_lines(path, read, needs=f"{_SENTENCES}, and a score from 0 to {TOP_SCORE}")


def read_entailments(path: Path) -> list[SentencePair]:
    def read(line: dict[str, Any]) -> SentencePair | None:
        label = line["gold_label"].strip().lower()
        return None if label == "-" else _pair(line, RELATIONS.index(label))  # "-": its annotators did not agree

    pairs = read_lines(path, read, needs=f"{_SENTENCES}, and a gold_label of {', '.join(RELATIONS)}")
    return [pair for pair in pairs if pair]


def _pair(line: dict[str, Any], label: float) -> SentencePair:
    first, second = ("a", "b") if "a" in line else ("sentence1", "sentence2")
    return SentencePair(line[first].strip(), line[second].strip(), label)
