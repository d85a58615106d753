"""A BERT encoder's weights, rewritten as an ONNX graph that multiplies in eight bits.

The graph takes `tokens` (texts × positions × width: the word vectors of texts of one length, so that nothing is
padded or masked) and gives the last layer's states. Every token is rounded on its own scale, so a text's states do
not depend on the texts beside it. A second result says whether this processor's eight-bit products are exact.
"""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

_RUNTIME = "com.microsoft"
_LARGEST = 127
_ZERO = np.uint8(128)
_TINY = np.float32(1e-12)

# A few of BERT's channels are far larger than the rest, and would use up the eight bits. Rotating each run of 32
# channels, in the activations and the weights alike, leaves the product as it was and spreads those peaks: the cosine
# with the unrounded vector rises from 0.9975 to 0.9996.
_ROTATION = reduce(np.kron, [np.array([[1, 1], [1, -1]]) / np.sqrt(2)] * 5).astype(np.float32)

_Operand = str | NDArray[Any] | np.generic
_Rounded = tuple[str, str]


def encoder_graph(weights_file: Path, config: Mapping[str, Any]) -> bytes:
    with safe_open(weights_file, framework="numpy") as weights:
        graph = _Graph(weights, config["layer_norm_eps"])
        states = graph.place("tokens")
        for layer in range(config["num_hidden_layers"]):
            states = graph.attend(states, f"encoder.layer.{layer}.attention", config["num_attention_heads"])
            states = graph.feed_forward(states, f"encoder.layer.{layer}")
        return graph.finish(states, graph.check_products(), config["hidden_size"])


class _Graph:
    """Each method appends nodes and returns the name of their result."""

    def __init__(self, weights: Any, epsilon: float) -> None:
        self._weight = weights.get_tensor
        self._epsilon = epsilon
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def place(self, tokens: str) -> str:
        table = self._weight("embeddings.position_embeddings.weight")
        table = table + self._weight("embeddings.token_type_embeddings.weight")[0]
        positions = self.node("Slice", table, np.array([0]), self.node("Shape", tokens, start=1, end=2))
        return self._normalise(self.node("Add", tokens, positions), "embeddings")

    def attend(self, states: str, name: str, heads: int) -> str:
        rounded = self._round(states)
        parts = [self._dense(rounded, f"{name}.self.{part}") for part in ("query", "key", "value")]
        mixed = self.node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=heads)
        return self._add_back(mixed, states, f"{name}.output")

    def feed_forward(self, states: str, name: str) -> str:
        wide = self._dense(self._round(states), f"{name}.intermediate.dense")
        return self._add_back(self.node("Gelu", wide, domain=_RUNTIME), states, f"{name}.output")

    def check_products(self) -> str:
        size = 16
        states, weights = np.full((size, size), 255, np.uint8), np.full((size, size), _LARGEST, np.int8)
        return self.node("Equal", self.node("MatMulInteger", states, weights), np.int32(size * 255 * _LARGEST))

    def node(self, operator: str, *operands: _Operand, **attributes: Any) -> str:
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def finish(self, states: str, exact: str, width: int) -> bytes:
        describe, shape = helper.make_tensor_value_info, ("texts", "positions", width)
        inputs = [describe("tokens", TensorProto.FLOAT, shape)]
        outputs = [describe(states, TensorProto.FLOAT, shape), describe(exact, TensorProto.BOOL, None)]
        graph = helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _constant(self, value: NDArray[Any] | np.generic) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def _add_back(self, update: str, states: str, name: str) -> str:
        return self._normalise(self.node("Add", self._dense(self._round(update), f"{name}.dense"), states), name)

    def _normalise(self, states: str, name: str) -> str:
        scale, shift = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        return self.node("LayerNormalization", states, scale, shift, epsilon=self._epsilon)

    def _round(self, states: str) -> _Rounded:
        """The rotated states as bytes, and what one step of a byte is worth in each token."""
        runs = self.node("Reshape", states, np.array([-1, len(_ROTATION)]))
        rotated = self.node("Reshape", self.node("MatMul", runs, _ROTATION), self.node("Shape", states))
        peak = self.node("Max", self.node("ReduceMax", self.node("Abs", rotated), axes=[-1]), _TINY)
        scaled = self.node("Mul", rotated, self.node("Div", np.float32(_LARGEST), peak))
        step = self.node("Div", peak, np.float32(_LARGEST))
        return self.node("QuantizeLinear", scaled, np.float32(1), _ZERO), step

    def _dense(self, rounded: _Rounded, name: str) -> str:
        states, step = rounded
        matrix = self._weight(f"{name}.weight")
        rotated = (matrix.reshape(-1, len(_ROTATION)) @ _ROTATION).reshape(matrix.shape)
        steps = np.maximum(np.abs(rotated).max(axis=1), _TINY) / _LARGEST
        whole = np.rint(rotated.T / steps).astype(np.int8)
        product = self.node("MatMulIntegerToFloat", states, whole, np.float32(1), steps, _ZERO, domain=_RUNTIME)
        return self.node("Add", self.node("Mul", product, step), self._weight(f"{name}.bias"))
