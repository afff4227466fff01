"""COMPOSE (Gao, Xiao, Glass and Sun, KDD 2020): a criterion attends to a patient's memory (eq. 8 to 10).

The two sides are encoded apart and only meet in `match`, so a study or a chart is encoded once, and a block of
criteria by charts costs little more than its rows and columns.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from model.learned.compose.batches import ChartBatch, CriteriaBatch
from model.learned.compose.checkpoint import Checkpoint
from model.learned.compose.codes import CodeRead, Probes
from model.learned.compose.criterion import BertAlone, Highway, PlainCnn
from model.learned.compose.design import DESIGNS, SLOT_SIZE, Design
from model.learned.compose.memory import SLOTS, CodeLstm, Memory
from model.learned.compose.records import DEMOGRAPHICS

_CRITERION_LAYERS: dict[str, type[Highway | PlainCnn | BertAlone]] = {
    "highway": Highway,
    "cnn": PlainCnn,
    "bert": BertAlone,
}


@dataclass(frozen=True)
class CriterionSide:
    queries: Tensor  # [criteria, SLOT_SIZE]: eq. 8's MLP(e)
    halves: Tensor  # [criteria, SLOT_SIZE]: e's share of the first layer of eq. 10's MLP
    probes: Probes | None


@dataclass(frozen=True)
class PatientSide:
    slots: Tensor  # [charts, slots, SLOT_SIZE]
    halves: Tensor  # [charts, SLOT_SIZE]: the demographics' share of that layer
    keys: Tensor | None  # [texts, width]
    batch: ChartBatch


@dataclass(frozen=True)
class Match:
    """Each is [criteria, charts, ...]."""

    logits: Tensor  # met, not met, unknown
    queries: Tensor
    retrieved: Tensor  # eq. 9
    slot_attention: Tensor
    name_attention: Tensor | None


class Compose(nn.Module):
    def __init__(self, design: Design, width: int) -> None:
        super().__init__()
        self.design = design
        self.criterion = _CRITERION_LAYERS[design.criterion](width)
        self.patient = CodeLstm(SLOTS if design.attends else 1) if design.patient == "lstm" else Memory(width)
        size = self.criterion.size
        self.query = nn.Sequential(nn.Linear(size, SLOT_SIZE), nn.ReLU(), nn.Linear(SLOT_SIZE, SLOT_SIZE))
        self.criterion_half = nn.Linear(size, SLOT_SIZE)
        self.demographics = nn.Sequential(
            nn.Linear(DEMOGRAPHICS, SLOT_SIZE), nn.ReLU(), nn.Linear(SLOT_SIZE, SLOT_SIZE)
        )
        self.verdict = nn.Linear(2 * SLOT_SIZE, 3)
        self.codes = CodeRead(width, size) if design.reads_codes else None

    def encode_criteria(self, batch: CriteriaBatch) -> CriterionSide:
        features = self.criterion(batch.tokens, batch.lengths)
        embeddings = torch.stack([criterion.amax(dim=0) for criterion in features.split(batch.lengths)])
        probes = self.codes.probes(batch, features, embeddings) if self.codes else None
        return CriterionSide(self.query(embeddings), self.criterion_half(embeddings), probes)

    def encode_charts(self, batch: ChartBatch) -> PatientSide:
        if self.design.patient == "unseen":
            nothing = batch.demographics.new_zeros(len(batch.demographics), SLOT_SIZE)
            return PatientSide(nothing[:, None], nothing, None, batch)
        slots, halves = self.patient(batch), self.demographics(batch.demographics)
        keys = self.codes.keys(batch.sentences) if self.codes else None
        return PatientSide(slots, halves if self.design.attends else halves + slots[:, 0], keys, batch)

    def match(self, criteria: CriterionSide, patients: PatientSide) -> Match:
        slot_attention = torch.einsum("cd,psd->cps", criteria.queries, patients.slots).softmax(dim=-1)
        retrieved = torch.einsum("cps,psd->cpd", slot_attention, patients.slots)
        joined = (criteria.halves[:, None] + patients.halves).relu()
        logits, name_attention = self.verdict(torch.cat([retrieved, joined], dim=-1)), None
        if self.codes:
            # The test for the same term needs every digit, and products this narrow are slower in bfloat16.
            with torch.autocast(logits.device.type, enabled=False):
                found, name_attention = self.codes(criteria.probes, patients.batch, patients.keys)
            logits = logits + found
        return Match(logits, criteria.queries[:, None], retrieved, slot_attention, name_attention)

    def forward(self, criteria: CriteriaBatch, charts: ChartBatch) -> Match:
        return self.match(self.encode_criteria(criteria), self.encode_charts(charts))


def load_network(checkpoint: Checkpoint, width: int) -> Compose:
    network = Compose(DESIGNS[checkpoint.provenance.design], width)
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in checkpoint.weights().items()})
    except RuntimeError:
        raise checkpoint.misfit() from None
    return network.eval()
