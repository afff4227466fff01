"""What the tables share: the data, the models that are measured, and how a figure is written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from agent.training.corpus import Corpus
from agent.training.public import PublicData, read_folder
from benchmarks import pages
from model.learned.compose.network import load_network
from model.learned.encoder.encoder import Encoder
from model.learned.models import Models
from model.learned.training.examples import Examples
from model.learned.training.metrics import shown
from model.learned.training.scoring import predict
from model.learned.training.splits import Split
from model.reading.chart import Reading
from model.terminology.vocabulary import Vocabulary

MIMIC_DATE = date(2215, 1, 1)


@dataclass(frozen=True)
class Bench:
    data: PublicData
    split: Split  # that COMPOSE is measured on
    measured: dict[str, Models]  # by title, the shipped ones first. They differ only in COMPOSE's checkpoint

    @property
    def models(self) -> Models:
        return next(iter(self.measured.values()))

    @property
    def vocabulary(self) -> Vocabulary:
        return self.models.vocabulary

    @property
    def encoder(self) -> Encoder:
        return self.models.compose_encoder

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.data, self.vocabulary)

    @cached_property
    def mimic(self) -> list[Reading]:
        return list(read_folder(self.data.folder / "fhir" / "mimic-demo", self.vocabulary, MIMIC_DATE))

    def predictions(self, examples: Examples) -> dict[str, np.ndarray]:
        return {
            title: predict(load_network(models.checkpoint, self.encoder.width), examples, self.encoder)
            for title, models in self.measured.items()
        }


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([shown(cell) if isinstance(cell, float) else cell for cell in row] for row in rows)
    return pages.markdown(headings, cells)
