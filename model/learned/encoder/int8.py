"""Runs a BERT on the CPU with ONNX Runtime, in 8 bits, without importing torch."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np

from model.learned.encoder.cores import usable_cores
from model.learned.encoder.files import EncoderFiles, write_whole

PRECISION = "int8.2"  # the number goes up with any change to the graph
BATCH_TOKENS = 256  # enough to keep the multiplier busy, few enough for the activations to stay in its cache


def can_run(files: EncoderFiles) -> bool:
    return files.config.get("model_type") == "bert" and files.config.get("hidden_act") == "gelu"


class Int8Runtime:
    """Each thread takes whole batches: the products are too small to gain much from being split between threads."""

    device = "cpu"

    def __init__(self, files: EncoderFiles, *, cache: Path, threads: int) -> None:
        import onnxruntime

        path = cache / f"{files.fingerprint}-{files.skipped_layers}-{PRECISION}.onnx"
        if not path.is_file():
            from model.learned.encoder.graph import convert

            with files.loading():
                write_whole(path, convert(files))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
        # Higher levels fuse each sum with its layer norm, into a kernel that is four times as slow.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        onnxruntime.disable_telemetry_events()  # in case a program loaded it before our package set its switch
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._first_token = files.pools_first_token
        self._threads = threads

    def tokens(self, texts: Sequence[list[int]]) -> list[np.ndarray]:
        return [text for states in self._each_batch(self._states, texts) for text in states]

    def pooled(self, texts: Sequence[list[int]]) -> np.ndarray:
        return np.concatenate(self._each_batch(self._pooled, texts))

    def _states(self, ids: np.ndarray) -> np.ndarray:
        return self._session.run(None, {"ids": ids})[0]

    def _pooled(self, ids: np.ndarray) -> np.ndarray:
        states = self._states(ids)
        return np.stack([states[:, 0] if self._first_token else states.mean(axis=1), states.max(axis=1)], axis=1)

    def _each_batch(self, run: Callable[[np.ndarray], np.ndarray], texts: Sequence[list[int]]) -> list[np.ndarray]:
        batches, threads = list(_batches(texts)), usable_cores(self._threads)
        if min(threads, len(batches)) <= 1:
            return list(map(run, batches))
        with ThreadPoolExecutor(threads) as pool:  # none outlives the call, so that the process can be forked
            return list(pool.map(run, batches))


def _batches(texts: Sequence[list[int]]) -> Iterator[np.ndarray]:
    for length, equal in groupby(texts, key=len):
        ids, rows = np.array(list(equal), dtype=np.int64), max(1, BATCH_TOKENS // length)
        for start in range(0, len(ids), rows):
            yield ids[start : start + rows]
