"""The criterion's side (eq. 2, 3): convolutions of four widths over BERT's tokens, then a highway layer."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from model.learned.compose.design import KERNELS

CHANNELS = 128
_GAP = max(KERNELS) // 2


class _Convolutions(nn.Module):
    """Runs over all criteria as one sequence, with enough zeros between them that none sees the next."""

    size = CHANNELS * len(KERNELS)

    def forward(self, tokens: Tensor, lengths: Sequence[int]) -> Tensor:
        """[all tokens, width] to [all tokens, size]"""
        real = torch.tensor(
            [place < length for length in lengths for place in range(length + _GAP)], device=tokens.device
        )
        sequence = tokens.new_zeros(len(real), tokens.shape[1])
        sequence[real] = tokens
        return self.convolve(sequence.T, real).T[real]

    def convolve(self, sequence: Tensor, real: Tensor) -> Tensor:
        """[width, places] to [size, places]"""
        raise NotImplementedError


class Highway(_Convolutions):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.kernels = nn.ModuleList(nn.Conv1d(width, CHANNELS, kernel, padding="same") for kernel in KERNELS)
        self.highway = nn.Conv1d(self.size, 2 * self.size, 3, padding="same")

    def convolve(self, sequence: Tensor, real: Tensor) -> Tensor:
        x = torch.cat([kernel(sequence) for kernel in self.kernels]) * real
        gate, transformed = self.highway(x).chunk(2)
        return torch.lerp(x, transformed, gate.sigmoid())


class PlainCnn(_Convolutions):
    """The paper's ablation: three ordinary layers."""

    def __init__(self, width: int) -> None:
        super().__init__()
        sizes = [(width, CHANNELS), (CHANNELS, CHANNELS), (CHANNELS, self.size)]
        self.layers = nn.ModuleList(nn.Conv1d(*size, 3, padding="same") for size in sizes)

    def convolve(self, sequence: Tensor, real: Tensor) -> Tensor:
        for layer in self.layers:
            sequence = layer(sequence).relu() * real
        return sequence


class BertAlone(nn.Module):
    """The paper's baseline: the tokens as they are."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.size = width

    def forward(self, tokens: Tensor, lengths: Sequence[int]) -> Tensor:
        return tokens
