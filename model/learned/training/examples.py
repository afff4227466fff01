"""Labelled pairs of criteria and charts, as a table from which blocks are drawn."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from model.learned.compose.records import Records
from model.learned.compose.wording import Wording
from model.learned.training.labels import UNLABELLED

BLOCK = 40  # criteria a step, each with a chart or two: about 2,000 pairs


@dataclass(frozen=True, slots=True)
class Examples:
    wordings: Sequence[Wording]
    charts: Sequence[Records]
    labels: np.ndarray  # [wordings, charts]
    hard: Sequence[Sequence[int]] = ()  # for each wording, charts that should be shown with it more often

    def part(self, wordings: Sequence[int], charts: Sequence[int]) -> "Examples":
        labels = self.labels[np.ix_(np.array(wordings, dtype=int), np.array(charts, dtype=int))]
        return Examples([self.wordings[row] for row in wordings], [self.charts[column] for column in charts], labels)

    def joined(self, other: "Examples") -> "Examples":
        """With more criteria on the same charts."""
        wordings, labels = [*self.wordings, *other.wordings], np.vstack([self.labels, other.labels])
        return Examples(wordings, self.charts, labels, [*self.hard, *other.hard])

    def digest(self) -> str:
        words = repr([wording.phrases for wording in self.wordings]) + repr([chart.names for chart in self.charts])
        return hashlib.sha256(words.encode() + self.labels.tobytes()).hexdigest()

    def draw(self, random: np.random.Generator) -> "Examples":
        """Most patients do not meet most criteria, so each criterion brings a chart with its rarest label."""
        rows = random.choice(len(self.wordings), min(BLOCK, len(self.wordings)), replace=False).tolist()
        columns = []
        for row in rows:
            labels, counts = np.unique(self.labels[row][self.labels[row] != UNLABELLED], return_counts=True)
            if len(labels):
                label = random.choice(labels, p=(1 / counts) / (1 / counts).sum())
                columns.append(random.choice(np.flatnonzero(self.labels[row] == label)))
            if self.hard and len(self.hard[row]) and random.random() < 0.5:
                columns.append(random.choice(self.hard[row]))
        block = self.part(rows, sorted(set(columns)) or [0])
        # With its terms always spelled out, the network would never learn to read words that the vocabulary lacks.
        return replace(block, wordings=[replace(w, terms=()) if random.random() < 0.5 else w for w in block.wordings])
