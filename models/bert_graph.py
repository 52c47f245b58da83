"""Builds an int8 ONNX graph from a BERT classifier's weights, so that torch is not needed."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

RUNTIME = "com.microsoft"


def classifier(weights: Path, *, layers: int, heads: int) -> bytes:
    """A graph from one unpadded sequence to its logits."""
    graph = _Graph(load_file(weights), heads)
    hidden = graph.embeddings()
    for index in range(layers):
        # The classifier reads only the first token, so the last layer computes only that one.
        hidden = graph.layer(f"bert.encoder.layer.{index}", hidden, first_only=index == layers - 1)
    pooled = graph.node("Tanh", graph.dense("bert.pooler.dense", hidden, exact=True))
    logits = graph.node("Reshape", graph.dense("classifier", pooled, exact=True), graph.integers(1, -1))
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("input_ids", "token_type_ids")
    ]
    output = helper.make_tensor_value_info(logits, TensorProto.FLOAT, [1, "labels"])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "classifier", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], heads: int) -> None:
        self.weights, self.heads = weights, heads
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, list(inputs), [name], **attributes))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(array), name))
        return name

    def integers(self, *values: int) -> str:
        return self.constant(np.array(values, np.int64))

    def head(self, tensor: str, length: str, axis: int) -> str:
        return self.node("Slice", tensor, self.integers(0), length, self.integers(axis))

    def dense(self, name: str, x: str, *, exact: bool = False) -> str:
        weight, bias = self.weights[f"{name}.weight"].T, self.constant(self.weights[f"{name}.bias"])
        if exact:
            return self.node("Add", self.node("MatMul", x, self.constant(weight)), bias)
        # Seven bits, because processors without VNNI overflow on eight.
        scale = (np.abs(weight).max(axis=0) / 63).astype(np.float32)
        integers = self.constant(np.round(weight / scale).astype(np.int8))
        return self.node("DynamicQuantizeMatMul", x, integers, self.constant(scale), "", bias, domain=RUNTIME)

    def normalise(self, name: str, x: str, residual: str) -> str:
        scale, bias = (self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        return self.node("LayerNormalization", self.node("Add", x, residual), scale, bias, epsilon=1e-12)

    def embeddings(self) -> str:
        words, types, positions = (
            self.constant(self.weights[f"bert.embeddings.{table}_embeddings.weight"])
            for table in ("word", "token_type", "position")
        )
        tokens = self.node("Add", self.node("Gather", words, "input_ids"), self.node("Gather", types, "token_type_ids"))
        length = self.node("Shape", "input_ids", start=1)
        return self.normalise("bert.embeddings", tokens, self.head(positions, length, axis=0))

    def layer(self, name: str, x: str, *, first_only: bool) -> str:
        asking = self.head(x, self.integers(1), axis=1) if first_only else x
        attended = self.node(
            "MultiHeadAttention",
            self.dense(f"{name}.attention.self.query", asking),
            self.dense(f"{name}.attention.self.key", x),
            self.dense(f"{name}.attention.self.value", x),
            num_heads=self.heads,
            domain=RUNTIME,
        )
        output = f"{name}.attention.output"
        mixed = self.normalise(output, self.dense(f"{output}.dense", attended), asking)
        widened = self.node("Gelu", self.dense(f"{name}.intermediate.dense", mixed), domain=RUNTIME)
        return self.normalise(f"{name}.output", self.dense(f"{name}.output.dense", widened), mixed)
