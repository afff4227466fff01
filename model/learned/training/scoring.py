"""How well a COMPOSE network does on labelled pairs."""

from dataclasses import dataclass

import numpy as np
import torch

from model.learned.compose.batches import batch_charts, batch_criteria
from model.learned.compose.network import Compose, as_tensors
from model.learned.encoder.encoder import Encoder
from model.learned.training.examples import Examples
from model.learned.training.labels import MET, NOT_MET, UNLABELLED
from model.learned.training.metrics import auroc, mean, share

_CHUNK = 64


@dataclass(frozen=True, slots=True)
class Figures:
    pairs: int
    accuracy: float
    two_sided: int  # criteria that some patients meet and some do not. The figures below are means over these
    auroc: float
    sensitivity: float  # of those who meet a criterion, the share called met
    specificity: float  # of those who do not, the share not called met


@torch.inference_mode()
def predict(network: Compose, examples: Examples, encoder: Encoder) -> np.ndarray:
    """[criteria, charts, 3]"""
    starts = range(0, len(examples.wordings), _CHUNK)
    batches = (as_tensors(batch_criteria(examples.wordings[at : at + _CHUNK], encoder)) for at in starts)
    criteria = [batch | network.encode_criteria(batch) for batch in batches]
    columns = []
    for at in range(0, len(examples.charts), _CHUNK):
        charts = as_tensors(batch_charts(examples.charts[at : at + _CHUNK], encoder))
        charts |= network.encode_charts(charts)
        columns.append(torch.cat([network.match(rows | charts)["logits"] for rows in criteria]))
    return torch.cat(columns, dim=1).double().softmax(dim=-1).numpy()


def figures(probabilities: np.ndarray, labels: np.ndarray) -> Figures:
    called, known = probabilities.argmax(axis=-1), labels != UNLABELLED
    meets, fails = labels == MET, labels == NOT_MET
    decided = meets | fails
    rows = np.flatnonzero(meets.any(axis=1) & fails.any(axis=1))
    return Figures(
        pairs=int(known.sum()),
        accuracy=share(int((called == labels).sum()), int(known.sum())),
        two_sided=len(rows),
        auroc=mean([auroc(probabilities[row, decided[row], MET], meets[row, decided[row]]) for row in rows]),
        sensitivity=mean([float((called[row, meets[row]] == MET).mean()) for row in rows]),
        specificity=mean([float((called[row, fails[row]] != MET).mean()) for row in rows]),
    )
