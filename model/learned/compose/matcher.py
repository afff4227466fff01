"""A trained COMPOSE at work on one chart and one study at a time, so that no result depends on another patient."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from model.learned.compose.batches import Arrays, batch_charts, batch_criteria
from model.learned.compose.checkpoint import Checkpoint
from model.learned.compose.design import Stage
from model.learned.compose.records import Records
from model.learned.compose.wording import read_wordings
from model.learned.encoder.encoder import Encoder
from model.screening import ComposeSignal
from model.terminology.vocabulary import Vocabulary

CITED_NAMES = 3
LEAST_CITED = 0.05  # attention below this is no reason to point at a record

# Of each batch, what the match reads again. The rest is large, and is dropped once it is encoded.
_KEPT_OF_CRITERIA = ("phrase_runs", "terms", "term_runs")
_KEPT_OF_CHART = ("sentences", "names", "traits")


class Stages(Protocol):
    def run(self, stage: Stage, inputs: Arrays) -> Arrays: ...


@dataclass(frozen=True, slots=True, eq=False)
class CriteriaSide:
    arrays: Arrays


@dataclass(frozen=True, slots=True, eq=False)
class ChartSide:
    records: Records
    arrays: Arrays


class Matcher:
    """The network runs where its encoder does: in torch on a GPU, and as its exported graphs on a CPU."""

    def __init__(self, checkpoint: Checkpoint, encoder: Encoder, vocabulary: Vocabulary) -> None:
        self.stages = _stages(checkpoint, encoder)
        self._encoder = encoder
        self._vocabulary = vocabulary

    def encode_criteria(self, texts: Sequence[str]) -> CriteriaSide:
        """Eq. 1 to 3, and the criterion's share of eq. 8 and 10."""
        batch = batch_criteria(read_wordings(texts, self._encoder, self._vocabulary), self._encoder)
        return CriteriaSide(self.stages.run("criteria", batch) | {name: batch[name] for name in _KEPT_OF_CRITERIA})

    def encode_chart(self, records: Records) -> ChartSide:
        """Eq. 4 to 7."""
        batch = batch_charts([records], self._encoder, stored=True)
        return ChartSide(records, self.stages.run("charts", batch) | {name: batch[name] for name in _KEPT_OF_CHART})

    def signals(self, criteria: CriteriaSide, chart: ChartSide) -> list[ComposeSignal]:
        """Eq. 8 to 10."""
        match = {name: array[:, 0] for name, array in self.stages.run("match", criteria.arrays | chart.arrays).items()}
        logits = match["logits"].astype(np.float64)
        verdicts = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)).tolist()
        cited: list[tuple[tuple[str, float], ...]] = [()] * len(logits)
        if (attention := match.get("name_attention")) is not None:
            for row in np.flatnonzero(attention.max(axis=1) >= LEAST_CITED).tolist():
                cited[row] = _cite(attention[row], chart.records.resources)
        slot_attention = match["slot_attention"].tolist()
        return [
            ComposeSignal(met, not_met, unknown, tuple(slots), records)
            for (met, not_met, unknown), slots, records in zip(verdicts, slot_attention, cited, strict=True)
        ]


def _stages(checkpoint: Checkpoint, encoder: Encoder) -> Stages:
    if encoder.device != "cpu":
        from model.learned.compose.network import TorchStages

        return TorchStages(checkpoint, encoder.width, "cuda")
    from model.learned.compose.graphs import GraphStages

    return GraphStages(checkpoint, encoder.width)


def _cite(attention: np.ndarray, resources: Sequence[str]) -> tuple[tuple[str, float], ...]:
    names = np.flatnonzero(attention >= LEAST_CITED)
    weighed = sorted(zip(attention[names].tolist(), names.tolist(), strict=True), reverse=True)
    totals: dict[str, float] = {}
    for weight, name in weighed[:CITED_NAMES]:
        totals[resources[name]] = totals.get(resources[name], 0) + weight
    return tuple(sorted(totals.items(), key=lambda total: -total[1]))
