"""Our addition to COMPOSE: a read over the chart's individual names, beside the twelve slots.

A slot pools a whole chart into one vector, and forgets most of it. Here the criterion attends to each name of each
record and of its ancestors. The attention starts from BERT's own cosines, so it works on words that training never
showed it; and it says which record to cite.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from model.learned.compose.batches import ChartBatch, CriteriaBatch
from model.learned.compose.design import GAIN, LEAST_LIKENESS, NOTHING, SAME_TERM
from model.learned.compose.records import TRAITS

_PADDING = -1e4
_READOUT = 2 + TRAITS


@dataclass(frozen=True)
class Probes:
    queries: Tensor  # [criteria, width]
    phrases: Tensor  # [all phrases, width]
    phrase_owners: Tensor
    terms: Tensor  # [all terms, width]
    term_owners: Tensor
    trait_weights: Tensor  # [criteria, TRAITS]
    verdict_weights: Tensor  # [criteria, 3, _READOUT]: this is where a negated criterion turns the finding round


class CodeRead(nn.Module):
    def __init__(self, width: int, criterion_size: int) -> None:
        super().__init__()
        self.salience = nn.Linear(criterion_size, 1)
        self.shift = nn.Sequential(nn.Linear(width, 256), nn.GELU("tanh"), _zeroed(nn.Linear(256, width, bias=False)))
        self.likeness = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), _zeroed(nn.Linear(16, 1)))
        self.trait_weights = _zeroed(nn.Linear(criterion_size, TRAITS))
        self.verdict_weights = _zeroed(nn.Linear(criterion_size, 3 * _READOUT))
        with torch.no_grad():  # start from: to find it is to meet it
            self.verdict_weights.bias.view(3, _READOUT)[:, 0] = torch.tensor([1.0, -1.0, 0.0])

    def keys(self, sentences: Tensor) -> Tensor:
        """Moves unit vectors, so that synonyms can come closer and near misses part."""
        return normalize(sentences + self.shift(sentences), dim=-1)

    def probes(self, batch: CriteriaBatch, features: Tensor, embeddings: Tensor) -> Probes:
        """`features` are the highway's, [all tokens, size], and `embeddings` their maxima, [criteria, size]."""
        parts = zip(self.salience(features).split(batch.lengths), batch.tokens.split(batch.lengths), strict=True)
        queries = torch.stack([(salience.softmax(dim=0) * tokens).sum(dim=0) for salience, tokens in parts])
        return Probes(
            self.keys(normalize(queries, dim=-1)),
            self.keys(batch.phrases),
            batch.phrase_owners,
            batch.terms,
            batch.term_owners,
            self.trait_weights(embeddings).float(),
            self.verdict_weights(embeddings).float().unflatten(1, (3, _READOUT)),
        )

    def forward(self, probes: Probes, charts: ChartBatch, keys: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [criteria, charts, 3], and attention [criteria, charts, names] that sums to the belief in a find."""
        logits = self._likeness(probes, charts, keys)[:, charts.names]
        logits = logits + torch.einsum("ct,pnt->cpn", probes.trait_weights, charts.traits)
        logits = logits.masked_fill(~charts.traits.any(dim=-1), _PADDING)
        attention = logits.softmax(dim=-1)
        strength = (attention * logits).sum(dim=-1, keepdim=True).clamp(min=NOTHING)
        attention = attention * strength.sigmoid()
        traits = torch.einsum("cpn,pnt->cpt", attention, charts.traits)
        readout = torch.cat([2 * (strength / 4).tanh(), strength.sigmoid(), traits], dim=-1)
        return torch.einsum("cvr,cpr->cpv", probes.verdict_weights, readout), attention

    def _likeness(self, probes: Probes, charts: ChartBatch, keys: Tensor) -> Tensor:
        """[criteria, texts]"""

        def best(cosines: Tensor, owners: Tensor) -> Tensor:
            return cosines.new_zeros(query.shape).scatter_reduce(0, owners[:, None].expand_as(cosines), cosines, "amax")

        query = probes.queries @ keys.T
        phrase = best(probes.phrases @ keys.T, probes.phrase_owners)
        term = best(probes.terms @ charts.sentences.T, probes.term_owners)
        same_term = (term - SAME_TERM).relu() / (1 - SAME_TERM)
        learned = self.likeness(torch.stack([query, phrase, term, same_term], dim=-1)).squeeze(-1)
        return GAIN * (query + phrase - LEAST_LIKENESS + same_term / 2 + learned)


def _zeroed(layer: nn.Linear) -> nn.Linear:
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer
