"""The second reader's lessons on criteria. All are model-labelled: real criteria against public notes, and against
passages that were written for them. A label points to its criterion by the study's id and a digest of the text."""

import csv
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from agent.training.public import PublicData
from model.errors import InputError
from model.learned.retrieval import stems
from model.learned.second_reader.criteria import passage_question, silence_question
from model.learned.second_reader.passages import sentence_under_heading
from model.learned.second_reader.reader import ADAPTER
from model.learned.training.second_reader import Lesson
from model.learned.training.splits import Split
from model.reading.notes.finding import Span
from model.reading.notes.sentences import split_sentences
from model.screening import Verdict
from model.study import Criterion, Section, Study
from model.terminology.vocabulary import Vocabulary

LABELS = ADAPTER.with_name("labels.tsv")
WRITTEN = ADAPTER.with_name("written.tsv")

_CLEARED = "cleared"  # the note is silent, and that is in the patient's favour
# The chance that a label also gives a lesson on its second passage, on an uncited one, and on silence.
_SECOND, _UNCITED, _UNCITED_IF_DECIDED, _SILENCE = 0.35, 0.7, 0.3, 0.6
_NEAREST = 3


@dataclass(frozen=True, slots=True)
class Label:
    note: str
    study: Study
    criterion: Criterion
    verdict: Verdict
    evidence: tuple[Span, ...]  # the best first. Of an unknown verdict: what bears on it


class LabelledCriteria:
    def __init__(self, data: PublicData, vocabulary: Vocabulary) -> None:
        self.notes, self._vocabulary = data.notes(), vocabulary
        self._studies = {study.id: study for study in (*data.more_studies(), *data.registry())}

    def labels(self, split: Split) -> list[Label]:
        """Notes are split by their id."""
        return [label for label in self._labels if Split.of(label.note) == split]

    def lessons(self, seed: int) -> list[Lesson]:
        chance, by_note = Random(seed), defaultdict(list)
        for label in self.labels(Split.TRAINING):
            by_note[label.note].append(label)
        noted = (each for note, labels in by_note.items() for each in self._of_note(self.notes[note], labels, chance))
        written = (
            self._lesson(self._criterion(row), row["passage"], Verdict(row["verdict"])) for row in _rows(WRITTEN)
        )
        return list(dict.fromkeys([*noted, *written]))

    def _of_note(self, text: str, labels: Sequence[Label], chance: Random) -> Iterator[Lesson]:
        words = {span: stems(span.of(text)) for span in split_sentences(text)}
        for label in labels:
            criterion, asked = label.criterion, stems(label.criterion.text)
            taught = dict.fromkeys(label.evidence[: 1 + (chance.random() < _SECOND)], label.verdict)
            # An uncited sentence may well repeat a cited one, so few are taken where the note decides.
            is_decided = label.evidence and label.verdict != Verdict.UNKNOWN
            uncited = [span for span in words if span not in label.evidence and len(words[span]) > 1]
            if uncited and chance.random() < (_UNCITED_IF_DECIDED if is_decided else _UNCITED):
                chance.shuffle(uncited)
                uncited.sort(key=lambda span: -len(words[span] & asked))
                taught[chance.choice(uncited[:_NEAREST])] = Verdict.UNKNOWN
            for span, verdict in taught.items():
                yield self._lesson(criterion, sentence_under_heading(text, span.start, span.end), verdict)
            if not label.evidence and chance.random() < _SILENCE:
                yield Lesson(silence_question(criterion.text, criterion.section), frozenset({label.verdict}))

    def _lesson(self, criterion: Criterion, passage: str, verdict: Verdict) -> Lesson:
        return Lesson(passage_question(criterion.text, passage, self._vocabulary), frozenset({verdict}))

    @cached_property
    def _labels(self) -> list[Label]:
        return [self._label(row) for row in _rows(LABELS)]

    def _label(self, row: Mapping[str, str]) -> Label:
        criterion = self._criterion(row)
        favourable = Verdict.MET if criterion.section == Section.INCLUSION else Verdict.NOT_MET
        verdict = favourable if row["verdict"] == _CLEARED else Verdict(row["verdict"])
        spans = tuple(Span(*map(int, each.split("-"))) for each in row["evidence"].split())
        return Label(row["note"], self._studies[row["study"]], criterion, verdict, spans)

    def _criterion(self, row: Mapping[str, str]) -> Criterion:
        study = self._studies.get(row["study"])
        for criterion in study.criteria if study else ():
            if hashlib.sha256(criterion.text.encode()).hexdigest().startswith(row["criterion"]):
                return criterion
        raise InputError(f"{row['study']} has no criterion with the digest {row['criterion']}, where a label points.")


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
