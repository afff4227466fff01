"""Criteria and charts as the tensors that the network takes. BERT is frozen, so its vectors are inputs (eq. 1, 5)."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from model.learned.compose.records import KINDS, LEVELS, TRAITS, Records
from model.learned.compose.wording import Wording
from model.learned.encoder.encoder import Encoder


@dataclass(frozen=True)
class _Batch:
    def to(self, device: torch.device) -> Self:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return replace(self, **{name: value.to(device) for name, value in values.items() if isinstance(value, Tensor)})


@dataclass(frozen=True)
class CriteriaBatch(_Batch):
    """Criteria differ much in length, so their parts lie end to end, each with the index of its criterion."""

    lengths: tuple[int, ...]
    tokens: Tensor  # [all tokens, width]
    phrases: Tensor  # [all phrases, width]
    phrase_owners: Tensor
    terms: Tensor  # [all terms, width]
    term_owners: Tensor


@dataclass(frozen=True)
class ChartBatch(_Batch):
    texts: tuple[str, ...]  # the distinct names of all the charts
    sentences: Tensor  # [texts, width]
    peaks: Tensor  # [texts, width]
    names: Tensor  # [charts, most names], indexes into `texts`
    traits: Tensor  # [charts, most names, TRAITS], all zero for padding
    updates: Tensor  # [charts, most visits, kinds], whether the visit has codes of the kind
    codes: Tensor  # indexes into `texts`: a run for each level of each update
    run_starts: Tensor  # [updates × LEVELS]
    demographics: Tensor  # [charts, DEMOGRAPHICS]


def batch_criteria(wordings: Sequence[Wording], encoder: Encoder) -> CriteriaBatch:
    def flatten(groups: list[tuple[str, ...]]) -> tuple[Tensor, Tensor]:
        owners = [owner for owner, group in enumerate(groups) for _ in group]
        vectors = encoder.sentences([text for group in groups for text in group])
        return torch.tensor(vectors), torch.tensor(owners, dtype=torch.int64)

    return CriteriaBatch(
        tuple(len(wording.tokens) for wording in wordings),
        torch.from_numpy(np.concatenate([wording.tokens for wording in wordings])).float(),
        *flatten([wording.phrases for wording in wordings]),
        *flatten([wording.terms for wording in wordings]),
    )


def batch_charts(charts: Sequence[Records], encoder: Encoder) -> ChartBatch:
    rows = {"": 0}  # padding points here
    names = np.zeros((len(charts), max(1, *(len(chart.names) for chart in charts))), dtype=np.int64)
    traits = np.zeros((*names.shape, TRAITS), dtype=np.float32)
    updates = np.zeros((len(charts), max(1, *(len(chart.visits) for chart in charts)), len(KINDS)), dtype=bool)
    runs: list[np.ndarray] = []
    for index, chart in enumerate(charts):
        names[index, : len(chart.names)] = [rows.setdefault(name, len(rows)) for name in chart.names]
        traits[index, : len(chart.names)] = chart.traits
        for time, visit in enumerate(chart.visits):
            updates[index, time] = [len(paths) > 0 for paths in visit]
            runs += [names[index, paths[:, level]] for paths in visit if len(paths) for level in range(LEVELS)]
    pooled = encoder.pooled(list(rows))
    return ChartBatch(
        texts=tuple(rows),
        sentences=torch.from_numpy(pooled[:, 0].copy()),
        peaks=torch.from_numpy(pooled[:, 1].copy()),
        names=torch.tensor(names),
        traits=torch.tensor(traits),
        updates=torch.tensor(updates),
        codes=torch.tensor(np.concatenate([np.zeros(0, dtype=np.int64), *runs])),
        run_starts=torch.tensor(np.cumsum([0, *map(len, runs)])[:-1]),
        demographics=torch.tensor(np.stack([chart.demographics for chart in charts])),
    )
