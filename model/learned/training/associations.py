"""Trains COMPOSE's associations on criteria and single names, before the rest of the network meets whole charts.

These few layers are cheap, so they can see each labelled criterion many times.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import dropout, softplus

from model.learned.compose.associations import Associations
from model.learned.compose.batches import batch_tokens
from model.learned.compose.network import as_tensors
from model.learned.compose.wording import Wording
from model.learned.encoder.encoder import Encoder

THRESHOLD = 4  # the association at which a name is as likely to show a criterion as not
LEARNING_RATE = 2e-3
DROPOUT = 0.15
CRITERIA_A_STEP = 64
OTHER_NAMES_A_STEP = 256
MISS_WEIGHT = 0.1  # a name that shows a criterion, or nearly does, counts for this share of all the names that do not


@dataclass(frozen=True, slots=True)
class Lesson:
    """Each set holds concept ids. A name that is under none of them does not show the criterion."""

    wording: Wording
    shown_by: frozenset[str] = frozenset()
    near_misses: frozenset[str] = frozenset()
    unlabelled: frozenset[str] = frozenset()  # what the criterion names, which the cosines find without help


def train_associations(
    lessons: Sequence[Lesson], names: Mapping[str, frozenset[str]], encoder: Encoder, *, steps: int, seed: int
) -> Associations:
    """`names` gives the ids that each name of a record falls under."""
    torch.manual_seed(seed)
    random, layers = np.random.default_rng(seed), Associations(encoder.width)
    optimizer = torch.optim.AdamW(layers.parameters(), weight_decay=0.1, fused=True)
    vectors = torch.tensor(encoder.sentences(list(names)))
    under = _Under(list(names.values()))
    for step in range(steps):
        drawn = [lessons[row] for row in random.choice(len(lessons), CRITERIA_A_STEP)]
        columns = {*random.choice(len(names), OTHER_NAMES_A_STEP).tolist()}
        for lesson in drawn:
            columns.update(under.draw(lesson.shown_by, 6, random), under.draw(lesson.near_misses, 2, random))
        chosen = sorted(columns)
        shows = under.table([lesson.shown_by for lesson in drawn], chosen)
        others = ~shows & ~under.table([lesson.unlabelled for lesson in drawn], chosen)
        near = others & under.table([lesson.near_misses for lesson in drawn], chosen)

        batch = as_tensors(batch_tokens([lesson.wording for lesson in drawn]))
        asks = layers.asks(dropout(batch["tokens"], DROPOUT), batch["token_runs"])
        logits = asks @ layers.answers(dropout(vectors[chosen], DROPOUT)).T - THRESHOLD  # [criteria, names]
        wrong = softplus(logits)
        loss = _mean(wrong, others) + MISS_WEIGHT * (2 * _mean(wrong - logits, shows) + _mean(wrong, near) / 2)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(1, (step + 1) / 20, 2 * (1 - step / steps))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return layers


class _Under:
    """Which names are under which ids."""

    def __init__(self, held: Sequence[frozenset[str]]) -> None:
        self._count = len(held)
        self._names: dict[str, list[int]] = {}
        self._rows: dict[frozenset[str], np.ndarray] = {}
        for column, ids in enumerate(held):
            for id in ids:
                self._names.setdefault(id, []).append(column)

    def draw(self, ids: frozenset[str], count: int, random: np.random.Generator) -> list[int]:
        """An id first and then a name, so that a wide class does not crowd out a single record."""
        known = [self._names[id] for id in sorted(ids) if id in self._names]
        picks = random.random((count if known else 0, 2)).tolist()
        return [(names := known[int(first * len(known))])[int(second * len(names))] for first, second in picks]

    def table(self, sets: Sequence[frozenset[str]], columns: list[int]) -> torch.Tensor:
        for ids in sets:
            if ids not in self._rows:
                self._rows[ids] = np.zeros(self._count, dtype=bool)
                self._rows[ids][[column for id in ids for column in self._names.get(id, ())]] = True
        return torch.from_numpy(np.stack([self._rows[ids] for ids in sets])[:, columns])


def _mean(losses: torch.Tensor, chosen: torch.Tensor) -> torch.Tensor:
    """Over each criterion's chosen names, and then over the criteria."""
    return ((losses * chosen).sum(dim=1) / chosen.sum(dim=1).clamp(min=1)).mean()
