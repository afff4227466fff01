"""Whether the models run on a GPU."""

import ctypes
import logging
import os
import sys
from functools import cache

from model.errors import InputError
from model.learned.profiles import ModelSettings

log = logging.getLogger(__name__)


def expects_gpu(settings: ModelSettings) -> bool:
    """By the settings, the cards that are named, or the machine's driver. It starts no CUDA, so a fork may follow."""
    if settings.device != "auto":
        return settings.device == "cuda"
    cards = os.environ.get("CUDA_VISIBLE_DEVICES")
    return _has_driver() if cards is None else cards not in ("", "-1")


def uses_gpu(settings: ModelSettings) -> bool:
    if not expects_gpu(settings):
        return False
    if _has_driver():  # importing torch takes seconds
        import torch

        if torch.cuda.is_available():
            return True
    if settings.device == "cuda":
        raise InputError("models.device is cuda, but torch finds no GPU. Install its CUDA build, or set it to cpu.")
    _warn_once()
    return False


@cache
def _warn_once() -> None:
    log.warning(
        "torch cannot use this machine's GPU, so the models run on the CPU. Check the driver, "
        "and that torch is a CUDA build. Or set models.device to cpu."
    )


def _has_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True
