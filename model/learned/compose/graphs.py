"""The network's stages as `export.py` wrote them, run by onnxruntime, which spares a CPU worker the import of torch.

A graph holds no weights. It takes them as inputs, so one graph serves every checkpoint of its design.
"""

from pathlib import Path
from typing import get_args

import numpy as np
import onnxruntime

from model.learned.compose.batches import Arrays
from model.learned.compose.checkpoint import Checkpoint
from model.learned.compose.design import OPTIONAL_LAYERS, Stage

GRAPHS = Path(__file__).parent / "data" / "graphs"
WEIGHT = "network."  # begins the name of each input that is a weight
WIDTH = "width"  # in a weight's shape, the encoder's


def graph_path(folder: Path, design: str, stage: Stage) -> Path:
    return folder / f"{design}-{stage}.onnx"


class GraphStages:
    def __init__(self, checkpoint: Checkpoint, width: int) -> None:
        stored, design = checkpoint.weights(), checkpoint.provenance.design
        self._sessions = {stage: _session(graph_path(GRAPHS, design, stage)) for stage in get_args(Stage)}
        self._weights: Arrays = {}
        self._inputs = {stage: [each.name for each in it.get_inputs()] for stage, it in self._sessions.items()}
        self._outputs = {stage: [each.name for each in it.get_outputs()] for stage, it in self._sessions.items()}
        for needed in (each for session in self._sessions.values() for each in session.get_inputs()):
            if needed.name.startswith(WEIGHT):
                name = needed.name.removeprefix(WEIGHT)
                shape = tuple(width if size == WIDTH else size for size in needed.shape)
                weight = stored.get(name, np.zeros(shape) if name.startswith(OPTIONAL_LAYERS) else None)
                if weight is None or weight.shape != shape:
                    raise checkpoint.misfit()
                self._weights[needed.name] = weight.astype(np.float32)

    def run(self, stage: Stage, inputs: Arrays) -> Arrays:
        known, names = inputs | self._weights, self._outputs[stage]
        outputs = self._sessions[stage].run(names, {name: known[name] for name in self._inputs[stage]})
        return dict(zip(names, outputs, strict=True))


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # so it starts no thread, which a fork would lose, and sums in one order
    options.enable_mem_pattern = False  # it would keep a plan for each shape of chart
    options.enable_cpu_mem_arena = False  # results are kept for long, and would pin the arena's blocks
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
