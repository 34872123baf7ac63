"""Writing a transformer as an ONNX graph with int8 weights.

Weights are only scaled and rounded, one element at a time, so every machine writes the same bytes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from onnx import helper, numpy_helper

from pgreel_extension.runtime.networks import OPERATORS

Floats = NDArray[np.float32]

# Without VNNI, x86 adds two products of 8 bits in a 16-bit sum that saturates. 2 × 255 × 64 still fits.
_LARGEST_WEIGHT = 64


class Affine(NamedTuple):
    """A linear layer (`weight` is outputs × inputs, as PyTorch keeps it), or the scale and shift of a layer norm."""

    weight: Floats
    bias: Floats

    @classmethod
    def named(cls, weights: Mapping[str, Floats], name: str) -> "Affine":
        return cls(weights[f"{name}.weight"], weights[f"{name}.bias"])

    def scaled(self, outputs: Floats) -> "Affine":
        return Affine(self.weight * outputs[:, None], self.bias * outputs)


@dataclass(frozen=True)
class Block:
    """The weights of one pre-norm transformer layer."""

    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    projection: Affine
    mlp_norm: Affine
    widen: Affine
    narrow: Affine


class Graph:
    """A graph under construction. A value is its name; an array given as an operand becomes a constant."""

    def __init__(self, epsilon: float = 1e-6, quantized: bool = True) -> None:
        self._epsilon = epsilon
        self._quantized = quantized
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, dtype: type, shape: Sequence[int | str]) -> str:
        self._inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        )
        return name

    def op(self, operator: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        """Apply one of the operators that the server accepts."""
        result = f"v{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self._nodes.append(helper.make_node(operator, names, [result], domain=OPERATORS[operator], **attributes))
        return result

    def linear(self, x: str, layer: Affine, exact: bool = False) -> str:
        """Multiply in int8, with a scale for each output, unless `exact`."""
        if exact or not self._quantized:
            return self.op("Add", self.op("MatMul", x, layer.weight.T), layer.bias)
        scale = np.maximum(np.abs(layer.weight).max(axis=1), np.float32(1e-12)) / np.float32(_LARGEST_WEIGHT)
        return self.op(
            "DynamicQuantizeMatMul", x, np.rint(layer.weight.T / scale).astype(np.int8), scale, "", layer.bias
        )

    def norm(self, x: str, layer: Affine) -> str:
        return self.op("LayerNormalization", x, *layer, axis=-1, epsilon=self._epsilon)

    def block(self, x: str, block: Block, heads: int, activation: str = "Gelu") -> str:
        """One layer, on batch × tokens × width. `activation` is Gelu, or FastGelu for the tanh form."""
        parts = self._normed_linear(x, block.attention_norm, block.query, block.key, block.value)
        attended = self.op("MultiHeadAttention", *parts, num_heads=heads)
        x = self.op("Add", x, self.linear(attended, block.projection))
        (wide,) = self._normed_linear(x, block.mlp_norm, block.widen)
        return self.op("Add", x, self.linear(self.op(activation, wide), block.narrow))

    def serialize(self, **outputs: str) -> bytes:
        """The model file, with these float values as its named outputs."""
        nodes = [*self._nodes, *(helper.make_node("Identity", [value], [name]) for name, value in outputs.items())]
        results = [helper.make_tensor_value_info(name, 1, None) for name in outputs]
        graph = helper.make_graph(nodes, "pgreel", self._inputs, results, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()

    def _normed_linear(self, x: str, norm: Affine, *layers: Affine) -> list[str]:
        """A norm and the layers that read it.

        All channels of an activation share one int8 step, and a few have a far larger gain than the rest. Moving
        half of each gain, in the geometric sense, into the weights keeps the small channels from rounding away.
        """
        gain = np.sqrt(np.abs(norm.weight) + np.abs(norm.bias) + np.float32(1e-3))
        normed = self.norm(x, Affine(norm.weight / gain, norm.bias / gain))
        return [self.linear(normed, Affine(layer.weight * gain, layer.bias)) for layer in layers]

    def _constant(self, value: ArrayLike) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name
