"""Trains the phrase classifier on Chia's entities (Kury et al. 2020, CC BY 4.0)."""

import json
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor, nn

from model.chart import Kind
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import write_whole
from model.learned.phrase_ranker.classifier import CLASSES, MARKS, spelling_marks
from model.learned.training.splits import Split
from model.terminology.vocabulary import Vocabulary

EPOCHS = 8
BATCH = 128
HIDDEN = 256
NAME_WEIGHT = 0.4
SPELLING_WEIGHT = 0.5

Loss = Callable[[Tensor, Tensor], Tensor]  # of the logits for some rows


@dataclass(frozen=True, slots=True)
class Entity:
    trial: str
    text: str
    kind: Kind


def split_entities(entities: Iterable[Entity]) -> dict[Split, dict[str, Kind]]:
    """By trial. A phrase that several splits have is kept only in the first."""
    votes: dict[Split, dict[str, Counter[Kind]]] = {split: defaultdict(Counter) for split in Split}
    for entity in entities:
        votes[Split.of(entity.trial)][" ".join(entity.text.lower().split())][entity.kind] += 1
    phrases: dict[Split, dict[str, Kind]] = {}
    seen: set[str] = set()
    for split in Split:
        phrases[split] = {text: kinds.most_common(1)[0][0] for text, kinds in votes[split].items() if text not in seen}
        seen.update(phrases[split])
    return phrases


def vocabulary_phrases(vocabulary: Vocabulary, *, without: Container[str]) -> dict[str, Kind]:
    """More to learn from than Chia alone, but none of the phrases that it is tested on."""
    names = (
        (" ".join(name.lower().split()), concept.kind)
        for concept in vocabulary
        for name in vocabulary.names(concept)[:3]
    )
    return {name: kind for name, kind in names if name not in without}


def train_classifier(
    phrases: Mapping[str, Kind], names: Mapping[str, Kind], encoder: Encoder, path: Path, *, data: str, seed: int
) -> None:
    """`names` are the vocabulary's, and count for less than `phrases`."""
    torch.manual_seed(seed)
    texts = [*phrases, *names]
    labels = torch.tensor([CLASSES.index(kind) for kind in (*phrases.values(), *names.values())])
    shares = torch.tensor([1.0] * len(phrases) + [NAME_WEIGHT] * len(names))

    def loss(logits: Tensor, rows: Tensor) -> Tensor:
        return (nn.functional.cross_entropy(logits, labels[rows], reduction="none") * shares[rows]).mean()

    weights = _fit_meaning(torch.tensor(encoder.pooled(texts)).flatten(1), loss)
    weights["spelling"] = SPELLING_WEIGHT * _fit_spelling(texts, loss)
    halves = {name: tensor.numpy().astype(np.float16) for name, tensor in weights.items()}
    provenance = {"encoder": encoder.files.name, "encoder_fingerprint": encoder.files.fingerprint, "data": data}
    write_whole(path, save(halves, {"provenance": json.dumps(provenance)}))


def _fit_meaning(features: Tensor, loss: Loss) -> dict[str, Tensor]:
    mean, spread = features.mean(dim=0), features.std(dim=0) + 0.01  # some of BERT's dimensions never vary
    features = (features - mean) / spread
    hidden, output = nn.Linear(features.shape[1], HIDDEN), nn.Linear(HIDDEN, len(CLASSES))
    network = nn.Sequential(
        OrderedDict(noise=nn.Dropout(0.2), hidden=hidden, relu=nn.ReLU(), drop=nn.Dropout(), output=output)
    )
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    for epoch in range(EPOCHS):
        optimizer.param_groups[0]["lr"] = 2e-3 * (1 - epoch / EPOCHS)
        for rows in torch.randperm(len(features)).split(BATCH):
            optimizer.zero_grad()
            loss(network(features[rows]), rows).backward()
            optimizer.step()
    with torch.no_grad():  # fold the standardisation into the first layer
        hidden.weight.div_(spread)
        hidden.bias.sub_(hidden.weight @ mean)
    return network.state_dict()


def _fit_spelling(texts: Sequence[str], loss: Loss) -> Tensor:
    """[MARKS, classes]. Fitted on its own: together, the encoder's half would leave it nothing to learn."""
    marks = [torch.tensor(spelling_marks(text)) for text in texts]
    lengths = torch.tensor([len(each) for each in marks])
    table = torch.zeros(MARKS, len(CLASSES), requires_grad=True)
    optimizer = torch.optim.Adagrad([table], lr=0.3)
    for _ in range(EPOCHS):
        for rows in torch.randperm(len(texts)).split(BATCH):
            optimizer.zero_grad()
            starts = lengths[rows].cumsum(dim=0) - lengths[rows]
            sums = nn.functional.embedding_bag(torch.cat([marks[row] for row in rows]), table, starts, mode="sum")
            loss(sums / lengths[rows, None].sqrt(), rows).backward()
            optimizer.step()
    return table.detach()
