"""COMPOSE's loss (eq. 11 to 13)."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy

from model.learned.compose.codes import Tensors
from model.learned.training.labels import MET, NOT_MET

MARGIN = 0.3


def compose_loss(match: Tensors, labels: Tensor) -> Tensor:
    """`labels` are [criteria, charts]. The paper pulls inclusions and pushes exclusions; we pull what is met."""
    truth = (labels[..., None] == torch.arange(3, device=labels.device)).float()  # all zero for an unlabelled pair
    probabilities = match["logits"].softmax(dim=-1).clamp(1e-6, 1 - 1e-6)
    losses = binary_cross_entropy(probabilities, truth, reduction="none").sum(dim=-1)
    cosines = torch.cosine_similarity(match["queries"][:, None], match["retrieved"], dim=-1)
    losses = losses + truth[..., MET] * (1 - cosines) + truth[..., NOT_MET] * (cosines - MARGIN).relu()
    # A criterion's rare label counts for more, or "not met" would nearly always do.
    weights = (truth / truth.sum(dim=1, keepdim=True).clamp(min=1).sqrt()).sum(dim=-1)
    return (losses * weights).sum() / weights.sum().clamp(min=1)
