"""Where training runs."""

import torch

from model.encoder.encoder import uses_gpu
from model.profiles import ModelSettings


def training_device(settings: ModelSettings) -> torch.device:
    return torch.device("cuda" if uses_gpu(settings) else "cpu")
