"""The criterion's side (eq. 2, 3): convolutions of four widths over BERT's tokens, then a highway layer."""

import torch
from torch import Tensor, nn

from model.learned.compose.design import KERNELS

CHANNELS = 128
SIZE = CHANNELS * len(KERNELS)


class Highway(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.kernels = nn.ModuleList(nn.Conv1d(width, CHANNELS, kernel, padding=kernel // 2) for kernel in KERNELS)
        self.highway = nn.Conv1d(SIZE, 2 * SIZE, 3, padding=1)

    def forward(self, tokens: Tensor, real: Tensor) -> Tensor:
        """[places, width] to [places, SIZE]"""
        sequence = tokens.T[None].contiguous()
        x = torch.cat([kernel(sequence) for kernel in self.kernels], dim=1) * real
        gate, transformed = self.highway(x).split(SIZE, dim=1)
        return (x + gate.sigmoid() * (transformed - x))[0].T.contiguous()
