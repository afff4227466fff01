"""Trains the phrase classifier on Chia's entities (Kury et al. 2020, CC BY 4.0)."""

import json
import zlib
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Mapping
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

EPOCHS = 12
HIDDEN = 256


@dataclass(frozen=True, slots=True)
class Entity:
    trial: str
    text: str
    kind: Kind


def split_entities(entities: Iterable[Entity]) -> tuple[dict[str, Kind], dict[str, Kind], dict[str, Kind]]:
    """Training, validation and test phrases, 70:10:20 by trial. No phrase is in two of them."""
    votes: list[dict[str, Counter[Kind]]] = [defaultdict(Counter) for _ in range(3)]
    for entity in entities:
        tenth = zlib.crc32(entity.trial.encode()) % 10
        votes[(tenth >= 7) + (tenth >= 8)][" ".join(entity.text.lower().split())][entity.kind] += 1
    training, validation, test = ({text: kinds.most_common(1)[0][0] for text, kinds in part.items()} for part in votes)
    validation = {text: kind for text, kind in validation.items() if text not in training}
    seen = training | validation
    return training, validation, {text: kind for text, kind in test.items() if text not in seen}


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
        hidden.weight /= spread
        hidden.bias -= hidden.weight @ mean
    weights = {name: tensor.numpy().astype(np.float16) for name, tensor in network.state_dict().items()}
    provenance = {"encoder": encoder.files.name, "encoder_fingerprint": encoder.files.fingerprint, "data": data}
    write_whole(path, save(weights, {"provenance": json.dumps(provenance)}))
