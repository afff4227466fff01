"""The patient's side (eq. 4 to 7): a slot for each kind of code and level of its taxonomy, rewritten at each visit."""

import zlib

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from model.learned.compose.batches import ChartBatch
from model.learned.compose.design import SLOT_SIZE
from model.learned.compose.records import KINDS, LEVELS

SLOTS = len(KINDS) * LEVELS


class Memory(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.gates = nn.Linear(width, 2 * SLOT_SIZE)

    def forward(self, charts: ChartBatch) -> Tensor:
        """[charts, SLOTS, SLOT_SIZE]"""
        pooled = embedding_bag(charts.codes, charts.peaks, charts.run_starts, mode="max")
        chart, time, kind = charts.updates.nonzero().unbind(dim=1)
        order = time.argsort(stable=True)
        visits = time.bincount(minlength=1).tolist()
        gates = self.gates(pooled.unflatten(0, (len(time), LEVELS))[order])  # [updates, LEVELS, 2 × SLOT_SIZE]
        memory = pooled.new_zeros(len(charts.updates) * len(KINDS), LEVELS, SLOT_SIZE)
        for rows, visit in zip((chart * len(KINDS) + kind)[order].split(visits), gates.split(visits), strict=True):
            erase, add = visit.chunk(2, dim=-1)
            memory = memory.index_copy(0, rows, memory[rows] * (1 - erase.sigmoid()) + add.tanh())
        return memory.view(-1, SLOTS, SLOT_SIZE)


class CodeLstm(nn.Module):
    """The paper's ablation and baseline: an LSTM over one-hot codes, which knows nothing of what a code means."""

    BUCKETS = 8192  # a code's place is its hash, since no list of all codes exists
    HIDDEN = 512

    def __init__(self, slots: int) -> None:
        super().__init__()
        self.codes = nn.EmbeddingBag(self.BUCKETS, 64, mode="sum")
        self.lstm = nn.LSTM(64, self.HIDDEN, batch_first=True)
        self.slots = nn.Linear(self.HIDDEN, slots * SLOT_SIZE)

    def forward(self, charts: ChartBatch) -> Tensor:
        """[charts, slots, SLOT_SIZE]"""
        places = charts.codes.new_tensor([zlib.crc32(text.encode()) % self.BUCKETS for text in charts.texts])
        leaves = self.codes(places[charts.codes], charts.run_starts)[LEVELS - 1 :: LEVELS]
        visits = leaves.new_zeros(*charts.updates.shape, leaves.shape[1])
        visits[charts.updates] = leaves
        states, _ = self.lstm(visits.sum(dim=2))
        last = (charts.updates.any(dim=2).sum(dim=1) - 1).clamp(min=0)
        return self.slots(states[torch.arange(len(states)), last]).unflatten(1, (-1, SLOT_SIZE))
