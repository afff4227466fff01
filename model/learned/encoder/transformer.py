"""Runs any encoder with transformers: in half precision on a GPU, in full precision on a CPU.

Floating-point sums depend on the shape of the batch. So a text is always run in a batch whose shape follows from its
own length alone, filled up with empty rows if need be.
"""

import logging
import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import torch
import transformers

from model.errors import TrialsieveError
from model.learned.encoder.files import EncoderFiles

GPU_BATCH_TOKENS = 8192
LENGTH_STEP = 8

log = logging.getLogger(__name__)


def load_transformer(files: EncoderFiles) -> transformers.PreTrainedModel:
    transformers.logging.set_verbosity_error()  # it lists the masked-word head, which we have no use for
    transformers.logging.disable_progress_bar()
    with files.loading():
        transformer = transformers.AutoModel.from_pretrained(files.folder, local_files_only=True, dtype=torch.float32)
        for name, change in files.changes().items():
            transformer.get_parameter(name).data += torch.from_numpy(change)
    return transformer


def token_states(
    transformer: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor, skipped_layers: int
) -> torch.Tensor:
    """[texts, tokens, width]"""
    return transformer(ids, attention_mask=mask, output_hidden_states=True).hidden_states[-1 - skipped_layers]


def sentence_vectors(states: torch.Tensor, mask: torch.Tensor, *, first_token: bool) -> torch.Tensor:
    """[texts, width]"""
    return states[:, 0] if first_token else (states * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


class TransformerRuntime:
    def __init__(self, files: EncoderFiles, *, gpu: bool) -> None:
        if not gpu:
            torch.set_num_threads(1)  # sums that are split over threads differ in their last bit
        self._files = files
        self._device = torch.device("cuda", torch.cuda.current_device()) if gpu else torch.device("cpu")
        self.device = f"{self._device} ({torch.cuda.get_device_name()})" if gpu else "cpu"
        self.batch_tokens = GPU_BATCH_TOKENS if gpu else 1
        self.transformer = load_transformer(files).to(self._device, torch.float16 if gpu else torch.float32).eval()

    def tokens(self, texts: Sequence[list[int]]) -> list[np.ndarray]:
        return [
            text[real].cpu().numpy()
            for states, mask in self._batches(texts)
            for text, real in zip(states, mask, strict=True)
        ]

    def pooled(self, texts: Sequence[list[int]]) -> np.ndarray:
        first_token = self._files.pools_first_token
        pooled = []
        for states, mask in self._batches(texts):
            peaks = states.masked_fill(~mask[..., None], -math.inf).amax(dim=1)
            pooled.append(torch.stack([sentence_vectors(states, mask, first_token=first_token), peaks], dim=1))
        return torch.cat(pooled).cpu().numpy()

    def _batches(self, texts: Sequence[list[int]]) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        for length, group in groupby(texts, key=lambda text: math.ceil(len(text) / LENGTH_STEP) * LENGTH_STEP):
            waiting = list(group)
            while waiting:
                rows = max(1, self.batch_tokens // length)
                try:
                    yield self._run(waiting[:rows], rows, length)
                    del waiting[:rows]
                except torch.OutOfMemoryError:
                    self._halve(rows, length)

    def _run(self, texts: list[list[int]], rows: int, length: int) -> tuple[torch.Tensor, torch.Tensor]:
        padded = np.full((rows, length), self._files.config.get("pad_token_id") or 0, dtype=np.int64)
        lengths = np.ones((rows, 1), dtype=np.int64)
        for row, text in enumerate(texts):
            padded[row, : len(text)], lengths[row] = text, len(text)
        ids, mask = (torch.from_numpy(array).to(self._device) for array in (padded, np.arange(length) < lengths))
        with torch.no_grad():
            states = token_states(self.transformer, ids, mask, self._files.skipped_layers)
        return states[: len(texts)].float(), mask[: len(texts)]

    def _halve(self, rows: int, length: int) -> None:
        if rows == 1:
            raise TrialsieveError(
                "The GPU has too little free memory for one phrase. Free some, or set models.device to cpu."
            ) from None
        self.batch_tokens = rows // 2 * length
        log.warning("Out of GPU memory: the batch is now %d tokens", self.batch_tokens)
