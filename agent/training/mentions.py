"""The second reader's lessons. All are model-labelled: passages written for it, and names in public notes."""

import csv
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.training.lines import read_lines
from agent.training.public import PublicData
from model.errors import InputError
from model.learned.second_reader.passages import passage_around, question
from model.learned.second_reader.reader import SHIPPED
from model.learned.training.second_reader import Lesson
from model.learned.training.splits import Split
from model.screening import Says
from model.terminology.vocabulary import Vocabulary

WRITTEN = SHIPPED.parent / "written"
LABELS = SHIPPED.parent / "labels.tsv"

LETTERS = {"n": Says.NOW, "p": Says.PAST, "a": Says.ABSENT, "x": Says.ALLERGIC, "f": Says.PLANNED, "o": Says.OTHER}
_MARK = re.compile(r"\[\[(?:([a-z]):)?(.+?)(?: = ([^\]]+))?\]\]", re.DOTALL)
_HOLDS = frozenset({Says.NOW, Says.PAST})


@dataclass(frozen=True, slots=True)
class Label:
    """Of a name in a public note, which it points to."""

    note: str
    start: int
    words: str
    concept: str
    says: Says


def read_labels(path: Path = LABELS) -> list[Label]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return [Label(r["note"], int(r["start"]), r["words"], r["concept"], Says(r["says"])) for r in rows]


def lessons_for(split: Split, data: PublicData, vocabulary: Vocabulary) -> list[Lesson]:
    """Notes are split by their id. Some share boilerplate, so a passage that training has is not tested on."""
    notes, labels = data.notes(), read_labels()

    def pointed(part: Split) -> list[Lesson]:
        return [pointed_lesson(label, notes) for label in labels if Split.of(label.note) == part]

    training = [*pointed(Split.TRAINING), *written_lessons(vocabulary), *_public_lessons(data, vocabulary)]
    if split == Split.TRAINING:
        return list(dict.fromkeys(training))
    taught = {lesson.question for lesson in training}
    return [lesson for lesson in dict.fromkeys(pointed(split)) if lesson.question not in taught]


def pointed_lesson(label: Label, notes: Mapping[str, str]) -> Lesson:
    text = notes.get(label.note, "")
    if not text.startswith(label.words, label.start):
        raise InputError(f"{label.note} lacks “{label.words}” at {label.start}, where {LABELS.name} points.")
    passage = passage_around(text, label.start, label.start + len(label.words))
    return Lesson(question(label.concept, passage), frozenset({label.says}))


def written_lessons(vocabulary: Vocabulary, folder: Path = WRITTEN) -> Iterator[Lesson]:
    """A passage a line, with \\n and \\t for breaks and tabs. Marks are as [[p:stroke]] or [[n:8.9 = hemoglobin]]."""
    for path in sorted(folder.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            for letter, asked in _questions(line.replace("\\n", "\n").replace("\\t", "\t"), vocabulary):
                yield Lesson(asked, frozenset({LETTERS[letter]}))


def _public_lessons(data: PublicData, vocabulary: Vocabulary) -> Iterator[Lesson]:
    """These say only whether the patient has or had it."""

    def read(line: dict[str, Any]) -> list[Lesson]:
        if "note" in line and Split.of(line["note"]) != Split.TRAINING:
            return []
        answers = _HOLDS if line["holds"] else frozenset(Says) - _HOLDS
        return [Lesson(asked, answers) for _, asked in _questions(line["text"], vocabulary, line.get("concept"))]

    for lessons in read_lines(data.folder / "text" / "mentions.jsonl.gz", read, needs="JSON with text and holds"):
        yield from lessons


def _questions(marked: str, vocabulary: Vocabulary, concept: str | None = None) -> Iterator[tuple[str, str]]:
    """Each mark's letter, and the question about it. Its concept is the one that the rules would take it for."""
    text = _MARK.sub(r"\2", marked)
    for mark in _MARK.finditer(marked):
        start, words = len(_MARK.sub(r"\2", marked[: mark.start()])), mark[2]
        name = concept or mark[3] or next((each.name for each in vocabulary.named(words)), words)
        yield mark[1], question(name, passage_around(text, start, start + len(words)))
