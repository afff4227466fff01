"""Writes a BERT's weights as an ONNX graph that multiplies in 8 bits.

The usual dynamic quantisation takes one scale from the whole batch, so a text's vector depends on its neighbours.
Here each token has a scale of its own. The graph takes texts of equal length, so it needs no padding and no mask.
"""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from model.learned.encoder.files import EncoderFiles

# Without VNNI, x86 adds pairs of 8-bit products in 16 bits: 2 × 255 × 64 is the most that cannot overflow.
WEIGHT_RANGE = 64
_CONTRIB = {"BiasGelu", "MatMulIntegerToFloat", "MultiHeadAttention"}


def convert(files: EncoderFiles) -> bytes:
    """A graph from `ids` [texts, tokens] to `states` [texts, tokens, width]."""
    bert = _Bert(files)
    states = bert.embeddings("ids")
    for layer in range(files.config["num_hidden_layers"] - files.skipped_layers):
        states = bert.layer(states, f"encoder.layer.{layer}")
    graph = helper.make_graph(
        [*bert.nodes, helper.make_node("Identity", [states], ["states"])],
        "bert",
        [helper.make_tensor_value_info("ids", TensorProto.INT64, ["texts", "tokens"])],
        [helper.make_tensor_value_info("states", TensorProto.FLOAT, ["texts", "tokens", files.config["hidden_size"]])],
        bert.constants,
    )
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()


def _load(weights: Path) -> dict[str, np.ndarray]:
    if weights.suffix == ".safetensors":
        return load_file(weights)
    import torch  # the biomedical models are published only as its pickles

    return {name: tensor.numpy() for name, tensor in torch.load(weights, map_location="cpu", weights_only=True).items()}


class _Bert:
    def __init__(self, files: EncoderFiles) -> None:
        self.config = files.config
        self.weights = {
            name.removeprefix("bert.").replace(".gamma", ".weight").replace(".beta", ".bias"): array.astype(np.float32)
            for name, array in _load(files.weights).items()
        }
        for name, change in files.changes().items():
            self.weights[name] += change
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._names = map("t{}".format, itertools.count())

    def embeddings(self, ids: str) -> str:
        words = self._op("Gather", self.weights["embeddings.word_embeddings.weight"], ids)
        table = self.weights["embeddings.position_embeddings.weight"]
        table = table + self.weights["embeddings.token_type_embeddings.weight"][0]
        positions = self._op("Slice", table, np.array([0]), self._op("Shape", ids, start=1))
        total = self._op("Add", words, positions)
        return self._op("LayerNormalization", total, *self._pair("embeddings.LayerNorm"), epsilon=self._epsilon)

    def layer(self, states: str, name: str) -> str:
        parts = [self._pair(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        quantised = self._quantise(states)
        projections = [self._multiply(quantised, weight) for weight, _ in parts]
        biases = np.concatenate([bias for _, bias in parts])
        attended = self._op("MultiHeadAttention", *projections, biases, num_heads=self.config["num_attention_heads"])
        states = self._output(attended, states, f"{name}.attention.output")
        weight, bias = self._pair(f"{name}.intermediate.dense")
        inner = self._op("BiasGelu", self._multiply(self._quantise(states), weight), bias)
        return self._output(inner, states, f"{name}.output")

    def _output(self, states: str, skipped: str, name: str) -> str:
        weight, bias = self._pair(f"{name}.dense")
        product = self._multiply(self._quantise(states), weight)
        total = self._op("Add", self._op("Add", product, skipped), bias)
        return self._op("LayerNormalization", total, *self._pair(f"{name}.LayerNorm"), epsilon=self._epsilon)

    def _quantise(self, states: str) -> tuple[str, str]:
        """Each token as bytes, and its largest magnitude."""
        largest = self._op("ReduceMax", self._op("Abs", states), axes=[-1])
        scaled = self._op("Mul", states, self._op("Reciprocal", largest))
        return self._op("QuantizeLinear", scaled, np.float32(1 / 127), np.uint8(128)), largest

    def _multiply(self, quantised: tuple[str, str], weight: np.ndarray) -> str:
        tokens, largest = quantised
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE  # [outputs]
        small = np.rint(weight.T / scales).astype(np.int8)  # [inputs, outputs]
        product = self._op("MatMulIntegerToFloat", tokens, small, np.float32(1 / 127), scales, np.uint8(128))
        return self._op("Mul", product, largest)

    @property
    def _epsilon(self) -> float:
        return self.config.get("layer_norm_eps", 1e-12)

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _op(self, kind: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output, domain = next(self._names), "com.microsoft" if kind in _CONTRIB else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), next(self._names)))
        return self.constants[-1].name
