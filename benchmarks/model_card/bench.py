"""What the tables share: the data, the shipped models, and how a figure is written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agent.training.corpus import Corpus
from agent.training.public import PublicData
from benchmarks import pages
from model.learned.compose.network import Compose, load_network
from model.learned.encoder.encoder import Encoder
from model.learned.models import Models, load_models
from model.learned.profiles import ModelSettings
from model.learned.training.devices import training_device
from model.learned.training.examples import Examples
from model.learned.training.metrics import shown
from model.learned.training.scoring import predict
from model.learned.training.splits import Split
from model.learned.training.trainer import Plan, train
from model.study import Study
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary, load_vocabulary


@dataclass(frozen=True)
class Bench:
    data: PublicData
    steps: int
    seeds: int
    split: Split  # that COMPOSE is measured on

    @property
    def vocabulary(self) -> Vocabulary:
        return load_vocabulary()

    @cached_property
    def models(self) -> Models:
        return load_models(ModelSettings(), self.vocabulary)

    @property
    def encoder(self) -> Encoder:
        return self.models.compose_encoder

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(self.data, self.vocabulary)

    def trained(self, design: str, examples: Examples) -> list[Compose]:
        """One for each seed."""
        plans = (Plan(self.steps, design, seed) for seed in range(self.seeds))
        return [train(examples, self.encoder, plan, device=training_device(ModelSettings())) for plan in plans]

    def shipped(self, examples: Examples) -> np.ndarray:
        return predict(load_network(self.models.checkpoint, self.encoder.width), examples, self.encoder)

    def disease(self, study: Study) -> Concept | None:
        named = (mention.concepts[0] for condition in study.conditions for mention in self.vocabulary.find(condition))
        return next((concept for concept in named if concept.kind == "diagnosis"), None)

    def groups(self, study: Study) -> tuple[str, str]:
        """Its kind of disease and its phase."""
        disease = self.disease(study)
        if disease and "diagnosis:cancer" in disease.ancestors:
            kind = "Cancer"
        elif disease and "diagnosis:genetic disease" in disease.ancestors:  # the nearest we have to the paper's "rare"
            kind = "Genetic disease"
        else:
            kind = "Other chronic disease" if disease and disease.lasts_days is None else "Acute or no disease"
        digits = [character for character in study.phase if character in "1234"]
        return kind, f"Phase {digits[-1]}" if digits else "No phase"


def record_length(visits: int) -> str:
    """The paper's three groups."""
    return "1 visit" if visits <= 1 else "2 or 3 visits" if visits <= 3 else "4 or more visits"


def spread(figures: Sequence[float]) -> str:
    """The mean over seeds, and their standard deviation."""
    return f"{np.mean(figures):.3f} ± {np.std(figures, ddof=1):.3f}" if len(figures) > 1 else shown(figures[0])


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = ([shown(cell) if isinstance(cell, float) else cell for cell in row] for row in rows)
    return pages.markdown(headings, cells)
