"""Trains the phrase classifier on Chia's entities (Kury et al. 2020, CC BY 4.0)."""

import json
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from torch import nn

from model.chart import Kind
from model.encoder.encoder import Encoder
from model.encoder.files import write_whole
from model.ranker.classifier import CLASSES
from model.terminology.vocabulary import Vocabulary
from model.training.splits import Split

EPOCHS = 12
HIDDEN = 256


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


def train_classifier(phrases: Mapping[str, Kind], encoder: Encoder, path: Path, *, data: str, seed: int) -> None:
    torch.manual_seed(seed)
    features = torch.tensor(encoder.pooled(list(phrases))).flatten(1)
    labels = torch.tensor([CLASSES.index(kind) for kind in phrases.values()])
    mean, spread = features.mean(dim=0), features.std(dim=0) + 0.01  # some of BERT's dimensions never vary
    features = (features - mean) / spread
    hidden, output = nn.Linear(features.shape[1], HIDDEN), nn.Linear(HIDDEN, len(CLASSES))
    network = nn.Sequential(
        OrderedDict(noise=nn.Dropout(0.2), hidden=hidden, relu=nn.ReLU(), drop=nn.Dropout(), output=output)
    )
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    for epoch in range(EPOCHS):
        optimizer.param_groups[0]["lr"] = 2e-3 * (1 - epoch / EPOCHS)
        for rows in torch.randperm(len(labels)).split(128):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(features[rows]), labels[rows]).backward()
            optimizer.step()
    with torch.no_grad():  # fold the standardisation into the first layer
        hidden.weight.div_(spread)
        hidden.bias.sub_(hidden.weight @ mean)
    weights = {name: tensor.numpy().astype(np.float16) for name, tensor in network.state_dict().items()}
    provenance = {"encoder": encoder.files.name, "encoder_fingerprint": encoder.files.fingerprint, "data": data}
    write_whole(path, save(weights, {"provenance": json.dumps(provenance)}))
