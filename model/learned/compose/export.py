"""Traces the torch network into the graphs that `graphs.py` runs. `make weights` does this for the shipped ones."""

import io
import warnings
from pathlib import Path
from typing import get_args

import onnx
import torch
from torch import Tensor, nn

from model.learned.compose.batches import batch_charts, batch_criteria
from model.learned.compose.design import DESIGNS, Stage
from model.learned.compose.graphs import WEIGHT, WIDTH, graph_path
from model.learned.compose.network import Compose, as_tensors
from model.learned.compose.records import collect_records
from model.learned.compose.wording import read_wordings
from model.learned.encoder.encoder import Encoder
from model.learned.encoder.files import write_whole
from model.terminology.vocabulary import Vocabulary


class _OneStage(nn.Module):
    def __init__(self, network: Compose, stage: Stage, names: list[str]) -> None:
        super().__init__()
        self.network, self.stage, self.names = network, stage, names

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.network.stage(self.stage, dict(zip(self.names, inputs, strict=True))).values())


def export_graphs(folder: Path, encoder: Encoder, vocabulary: Vocabulary) -> None:
    """`encoder` only makes the example that is traced: the graphs serve an encoder of any width."""
    criteria = batch_criteria(read_wordings(["gout"], encoder, vocabulary), encoder)
    example = as_tensors(criteria | batch_charts([collect_records([], None, None, vocabulary)], encoder))
    for design in DESIGNS:
        network, known = Compose(design, encoder.width).eval(), dict(example)
        narrow = {WEIGHT + name: weight.shape for name, weight in Compose(design, 1).state_dict().items()}
        for stage in get_args(Stage):
            with torch.no_grad():
                outputs = network.stage(stage, known)
            graph = _traced(_OneStage(network, stage, list(known)), tuple(known.values()), list(outputs))
            for weight in (each for each in graph.graph.input if each.name in narrow):
                for size, other in zip(weight.type.tensor_type.shape.dim, narrow[weight.name], strict=True):
                    if size.dim_value != other:
                        size.dim_param = WIDTH
            for output in graph.graph.output:
                output.type.tensor_type.ClearField("shape")
            write_whole(graph_path(folder, design, stage), graph.SerializeToString())
            known |= outputs


def _traced(stage: _OneStage, inputs: tuple[Tensor, ...], outputs: list[str]) -> onnx.ModelProto:
    content = io.BytesIO()
    free = {
        name: {axis: f"{name}_{axis}" for axis in range(tensor.ndim)}
        for name, tensor in zip(stage.names, inputs, strict=True)
    }
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # its successor needs another package
        torch.onnx.export(
            stage,
            inputs,
            content,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=20,
            export_params=False,
            do_constant_folding=False,
            input_names=stage.names,
            output_names=outputs,
            dynamic_axes=free,
        )
    return onnx.load_from_string(content.getvalue())
