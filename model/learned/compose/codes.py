"""Our addition to COMPOSE: a read over the chart's individual names, beside the twelve slots.

A slot pools a whole chart into one vector, and forgets most of it. Here the criterion attends to each name of each
record and of its ancestors. The attention starts from BERT's own cosines, so it works on words that training never
showed it; it adds what the criterion is associated with; and it says which record to cite.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from model.learned.compose.associations import Associations, zeroed
from model.learned.compose.criterion import SIZE
from model.learned.compose.records import TRAITS

Tensors = dict[str, Tensor]

GAIN = 8  # cosines differ by tenths, and logits must differ by whole numbers
LEAST_LIKENESS = 1.3  # the sum of two cosines at which, before training, a name is as likely found as not
SAME_TERM = 0.99  # near misses reach a cosine of 0.95, so only the very name passes this
NOTHING = -20.0  # the strength of a find in an empty chart
MOST_TRUST = 2  # the largest weight that a criterion can give to its associations

_PADDING = -1e4
_READOUT = 2 + TRAITS


class CodeRead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.salience = nn.Linear(SIZE, 1)
        self.shift = nn.Sequential(nn.Linear(width, 256), nn.GELU("tanh"), zeroed(nn.Linear(256, width, bias=False)))
        self.likeness = nn.Sequential(nn.Linear(4, 16), nn.ReLU(), zeroed(nn.Linear(16, 1)))
        self.associations = Associations(width).requires_grad_(False)  # they are trained apart, on other labels
        self.trust = zeroed(nn.Linear(SIZE, 1))
        self.trait_weights = zeroed(nn.Linear(SIZE, TRAITS))
        self.verdict_weights = zeroed(nn.Linear(SIZE, 3 * _READOUT))
        with torch.no_grad():  # start from: to find it is to meet it
            self.verdict_weights.bias.view(3, _READOUT)[:, 0] = torch.tensor([1.0, -1.0, 0.0])

    def encode_criteria(self, batch: Tensors, features: Tensor, embeddings: Tensor) -> Tensors:
        """`features` are the highway's, [places, SIZE], and `embeddings` their maxima, [criteria, SIZE]."""
        tokens, runs = batch["tokens"], batch["token_runs"]
        salience = self.salience(features)[runs].squeeze(2).masked_fill(batch["token_padding"], _PADDING)
        probes = (salience.softmax(dim=1)[:, None] @ tokens[runs]).squeeze(1)
        trust = MOST_TRUST * self.trust(embeddings).sigmoid()
        return {
            "probes": self._keys(normalize(probes, dim=1)),  # [criteria, width]
            "phrase_keys": self._keys(batch["phrases"]),  # [phrases, width]
            "asks": trust * self.associations.asks(tokens, runs),  # [criteria, size]
            "trait_weights": self.trait_weights(embeddings),  # [criteria, TRAITS]
            # This is where a negated criterion turns the finding round.
            "verdict_weights": self.verdict_weights(embeddings).reshape(-1, 3, _READOUT),
        }

    def encode_charts(self, batch: Tensors) -> Tensors:
        return {"keys": self._keys(batch["sentences"]), "answers": self.associations.answers(batch["sentences"])}

    def forward(self, sides: Tensors) -> tuple[Tensor, Tensor]:
        """Logits [criteria, charts, 3], and attention [criteria, charts, names] that sums to the belief in a find."""
        traits = sides["traits"]
        logits = self._bearing(sides)[:, sides["names"]] + (traits @ sides["trait_weights"].T).permute(2, 0, 1)
        logits = logits.masked_fill(traits.amax(dim=2) == 0, _PADDING)
        attention = logits.softmax(dim=2)
        strength = (attention * logits).sum(dim=2, keepdim=True).clamp(min=NOTHING)
        attention = attention * strength.sigmoid()
        found = (attention.transpose(0, 1) @ traits).transpose(0, 1)  # [criteria, charts, TRAITS]
        readout = torch.cat([2 * (strength / 4).tanh(), strength.sigmoid(), found], dim=2)
        return readout @ sides["verdict_weights"].transpose(1, 2), attention

    def _keys(self, sentences: Tensor) -> Tensor:
        """Moves unit vectors, so that synonyms can come closer and near misses part."""
        return normalize(sentences + self.shift(sentences), dim=1)

    def _bearing(self, sides: Tensors) -> Tensor:
        """[criteria, texts]: how strongly each name bears on each criterion, as a logit."""
        probe = sides["probes"] @ sides["keys"].T
        phrase = (sides["phrase_keys"] @ sides["keys"].T)[sides["phrase_runs"]].amax(dim=1).relu()
        term = (sides["terms"] @ sides["sentences"].T)[sides["term_runs"]].amax(dim=1).relu()
        same_term = (term - SAME_TERM).relu() / (1 - SAME_TERM)
        learned = self.likeness(torch.stack([probe, phrase, term, same_term], dim=2)).squeeze(2)
        associated = (sides["asks"] @ sides["answers"].T).relu()
        return GAIN * (probe + phrase - LEAST_LIKENESS + same_term / 2 + learned) + associated
