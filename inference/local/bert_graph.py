"""Builds an int8 ONNX graph from a small BERT's or RoBERTa's weights, so that torch is not needed."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

RUNTIME = "com.microsoft"
HEADS = 12  # in each of our models


def classifier(weights: Path, *, exact: bool = False) -> bytes:
    """A graph from one unpadded sequence to its logits."""
    graph = _Graph(load_file(weights), exact=exact)
    pooler, head = ("classifier.dense", "classifier.out_proj") if graph.is_roberta else ("pooler.dense", "classifier")
    # The classifier reads only the first token, so the last layer computes only that one.
    pooled = graph.node("Tanh", graph.dense(pooler, graph.encoded(first_only=True), exact=True))
    return graph.model(graph.node("Reshape", graph.dense(head, pooled, exact=True), graph.integers(1, -1)), "labels")


def encoder(weights: Path, *, exact: bool = False) -> bytes:
    """A graph from one unpadded sequence to a vector for each token."""
    graph = _Graph(load_file(weights), exact=exact)
    return graph.model(graph.encoded(first_only=False), "tokens", "width")


def pointer(weights: Path) -> bytes:
    """A graph from one unpadded sequence to each token's logits for beginning and for ending the answer."""
    graph = _Graph(load_file(weights), exact=False)
    return graph.model(graph.dense("qa_outputs", graph.encoded(first_only=False), exact=True), "tokens", "ends")


def vocabulary(weights: Path) -> bytes:
    """A graph from tokens to their own vectors, before any layer, and less what all tokens have in common."""
    graph = _Graph(load_file(weights), exact=False)
    words = graph.weights["embeddings.word_embeddings.weight"]
    return graph.model(graph.looked_up(words - words.mean(axis=0)), "tokens", "width")


KINDS: dict[str, Callable[[Path], bytes]] = {kind.__name__: kind for kind in (classifier, encoder, pointer, vocabulary)}


class _Graph:
    def __init__(self, weights: dict[str, NDArray[Any]], *, exact: bool) -> None:
        self.exact = exact  # in 32-bit floats throughout, as the model was published
        self.is_roberta = any(name.startswith("roberta.") for name in weights)
        self.weights = {name.removeprefix("bert.").removeprefix("roberta."): tensor for name, tensor in weights.items()}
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
        if exact or self.exact:
            return self.node("Add", self.node("MatMul", x, self.constant(weight)), bias)
        # Seven bits, because processors without VNNI overflow on eight.
        scale = (np.abs(weight).max(axis=0) / 63).astype(np.float32)
        integers = self.constant(np.round(weight / scale).astype(np.int8))
        return self.node("DynamicQuantizeMatMul", x, integers, self.constant(scale), "", bias, domain=RUNTIME)

    def normalise(self, name: str, x: str, residual: str) -> str:
        scale, bias = (self.constant(self.weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        epsilon = 1e-5 if self.is_roberta else 1e-12
        return self.node("LayerNormalization", self.node("Add", x, residual), scale, bias, epsilon=epsilon)

    def model(self, output: str, *shape: str) -> bytes:
        names = ["input_ids"] if self.is_roberta else ["input_ids", "token_type_ids"]
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in names]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, *shape])]
        model = helper.make_model(
            helper.make_graph(self.nodes, "minilm", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)],
            ir_version=8,
        )
        return bytes(model.SerializeToString())

    def encoded(self, *, first_only: bool) -> str:
        layers = sum(name.endswith("intermediate.dense.bias") for name in self.weights)
        hidden = self.embeddings()
        for index in range(layers):
            hidden = self.layer(f"encoder.layer.{index}", hidden, first_only=first_only and index == layers - 1)
        return hidden

    def embeddings(self) -> str:
        words, types, positions = (
            self.weights[f"embeddings.{table}_embeddings.weight"] for table in ("word", "token_type", "position")
        )
        # RoBERTa has one type of token, and counts positions from 2.
        typed = (
            self.constant(types[0]) if self.is_roberta else self.node("Gather", self.constant(types), "token_type_ids")
        )
        placed = self.head(
            self.constant(positions[2:] if self.is_roberta else positions), self.node("Shape", "input_ids", start=1), 0
        )
        return self.normalise("embeddings", self.node("Add", self.looked_up(words), typed), placed)

    def looked_up(self, words: NDArray[Any]) -> str:
        """The vocabulary is most of a small model's size, so it is kept in eight bits too."""
        if self.exact:
            return self.node("Gather", self.constant(words), "input_ids")
        scale = np.maximum(np.abs(words).max(axis=1, keepdims=True), 1e-9).astype(np.float32) / 127
        rows = self.node("Gather", self.constant(np.round(words / scale).astype(np.int8)), "input_ids")
        scales = self.node("Gather", self.constant(scale), "input_ids")
        return self.node("Mul", self.node("Cast", rows, to=TensorProto.FLOAT), scales)

    def layer(self, name: str, x: str, *, first_only: bool) -> str:
        asking = self.head(x, self.integers(1), axis=1) if first_only else x
        attended = self.node(
            "MultiHeadAttention",
            self.dense(f"{name}.attention.self.query", asking),
            self.dense(f"{name}.attention.self.key", x),
            self.dense(f"{name}.attention.self.value", x),
            num_heads=HEADS,
            domain=RUNTIME,
        )
        output = f"{name}.attention.output"
        mixed = self.normalise(output, self.dense(f"{output}.dense", attended), asking)
        widened = self.node("Gelu", self.dense(f"{name}.intermediate.dense", mixed), domain=RUNTIME)
        return self.normalise(f"{name}.output", self.dense(f"{name}.output.dense", widened), mixed)
