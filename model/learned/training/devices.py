"""Where training runs, and in what precision."""

import torch

from model.learned.encoder.gpu import uses_gpu
from model.learned.profiles import ModelSettings


def training_device(settings: ModelSettings) -> torch.device:
    return torch.device("cuda" if uses_gpu(settings) else "cpu")


def fast_precision(device: torch.device) -> torch.autocast:
    """Products in bfloat16 on a CPU that has instructions for them, where that nearly halves the time of a step."""
    fast = device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast("cpu", torch.bfloat16, enabled=fast)
