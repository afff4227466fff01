"""Runs a BERT on the CPU with ONNX Runtime, in 8 bits, without importing torch."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from model.encoder.files import EncoderFiles, write_whole

PRECISION = "int8.1"  # the number goes up with any change to the graph
BATCH_TOKENS = 256  # enough to keep the multiplier busy, few enough for the activations to stay in its cache


def can_run(files: EncoderFiles) -> bool:
    return files.config.get("model_type") == "bert" and files.config.get("hidden_act") == "gelu"


class Int8Runtime:
    device = "cpu"

    def __init__(self, files: EncoderFiles, *, cache: Path, threads: int) -> None:
        import onnxruntime

        path = cache / f"{files.fingerprint}-{files.skipped_layers}-{PRECISION}.onnx"
        if not path.is_file():
            from model.encoder.graph import convert

            with files.loading():
                write_whole(path, convert(files))
        limit = os.environ.get("OMP_NUM_THREADS", "")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or (int(limit) if limit.isdigit() else 0)
        options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
        options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores free between batches
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._first_token = files.pools_first_token

    def tokens(self, texts: Sequence[list[int]]) -> list[np.ndarray]:
        return [text for states in self._batches(texts) for text in states]

    def pooled(self, texts: Sequence[list[int]]) -> np.ndarray:
        return np.concatenate(
            [
                np.stack([states[:, 0] if self._first_token else states.mean(axis=1), states.max(axis=1)], axis=1)
                for states in self._batches(texts)
            ]
        )

    def _batches(self, texts: Sequence[list[int]]) -> Iterator[np.ndarray]:
        for length, equal in groupby(texts, key=len):
            ids, rows = np.array(list(equal), dtype=np.int64), max(1, BATCH_TOKENS // length)
            for start in range(0, len(ids), rows):
                yield self._session.run(None, {"ids": ids[start : start + rows]})[0]
