"""The encoder as an ONNX graph.

It returns the first token's vector at chosen layers: the caller moves the mask to the front, and
attention does not mind, as positions are in the input. Or it returns a readout of every token.
DeBERTa's attention needs the tokens in their order, so it always has a readout.
Nothing in the graph mixes rows of a batch, so a pair's answer never depends on its neighbours.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from explicitate.core.messages import Advance
from explicitate.encoders.checkpoint import LONGEST_ROW, Array, Checkpoint, Linear

WEIGHTS = "encoder.weights"

# A few channels of a transformer are huge, and would leave no integer levels for the others.
# Rotating each block of channels by a Hadamard matrix spreads them out, and needs no sample text.
_BLOCK = 16
# CPUs without VNNI add two neighbouring products in 16 bits, which limits the sum of two weights.
_TWO_WEIGHTS = 126
_PAGE = 4096
_FUSED = "com.microsoft"


def write_graph(
    checkpoint: Checkpoint,
    layers: Sequence[int],
    readout: Linear | None,
    path: Path,
    advance: Advance,
    *,
    int8: bool,
) -> None:
    """Write a graph from `embedded` (rows, tokens, width) to `vectors`, and its weights."""
    with path.with_name(WEIGHTS).open("wb") as weights:
        graph = _Builder(checkpoint, weights, int8).build(layers, readout, advance)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    path.write_bytes(model.SerializeToString())


def _rotation() -> Array:
    matrix: Array = np.ones((1, 1))
    while len(matrix) < _BLOCK:
        matrix = np.kron([[1, 1], [1, -1]], matrix)
    return matrix / np.sqrt(_BLOCK)


def _weight_scales(weight: Array) -> Array:
    """For each output."""
    largest = np.abs(weight).max(axis=0)
    two = np.maximum(np.abs(weight[::2] + weight[1::2]).max(axis=0), largest)
    return np.asarray(two / _TWO_WEIGHTS + 1e-20)


class _Builder:
    def __init__(self, checkpoint: Checkpoint, weights: BinaryIO, int8: bool) -> None:
        self._checkpoint, self._weights, self._int8 = checkpoint, weights, int8
        self._width: int = checkpoint.config["hidden_size"]
        self._heads: int = checkpoint.config["num_attention_heads"]
        self._epsilon = float(checkpoint.config["layer_norm_eps"])
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def build(self, layers: Sequence[int], readout: Linear | None, advance: Advance) -> Any:
        states = self._norm("embedded", "embeddings")
        kept = []
        for layer in range(1, max(layers) + 1):
            last = layer == max(layers) and not readout
            states = self._layer(states, layer - 1, last=last)
            if layer in layers:
                kept.append(states if readout else self._first_token(states))
            advance(1)
        if readout:
            product = self._op(
                "MatMul", self._op("Concat", *kept, axis=2), self._constant(readout.weight)
            )
            kept = [self._op("Add", product, self._constant(readout.bias))]
        self._nodes.append(helper.make_node("Concat", kept, ["vectors"], axis=1))
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", *sizes])]
            for name, sizes in (
                ("embedded", ["tokens", self._width]),
                ("vectors", ["kept", "size"]),
            )
        ]
        return helper.make_graph(self._nodes, "encoder", *ends, initializer=self._constants)

    def _layer(self, states: str, number: int, *, last: bool) -> str:
        name = f"encoder.layer.{number}"
        linear, sizes = self._checkpoint.linear, self._checkpoint.input_sizes
        query, key, value = (
            linear(f"{name}.attention.self.{part}") for part in ("query", "key", "value")
        )
        seen = sizes(f"{name}.attention.self.query")
        if last:
            # Only the mask is read after this layer, so the other tokens just lend their keys.
            keys, values = self._products(states, key, value, sizes=seen)
            states = self._first_token(states)
            [queries] = self._products(states, query, sizes=seen)
        else:
            queries, keys, values = self._products(states, query, key, value, sizes=seen)
        biases = self._constant(np.concatenate([query.bias, key.bias, value.bias]))
        inputs = [queries, keys, values, biases]
        settings: dict[str, float] = {"num_heads": self._heads}
        if self._checkpoint.relative:
            settings["scale"] = scale = (3 * self._width / self._heads) ** -0.5
            of_keys, of_queries = (scale * table for table in self._checkpoint.distances(number))
            onward = self._by_distance(queries, query.bias, of_keys)
            back = self._by_distance(keys, key.bias, of_queries[::-1])
            inputs += ["", self._op("Add", onward, self._op("Transpose", back, perm=[0, 1, 3, 2]))]
        attended = self._op("MultiHeadAttention", *inputs, domain=_FUSED, **settings)
        states = self._add_and_norm(attended, states, f"{name}.attention.output")
        widen = linear(f"{name}.intermediate.dense")
        [wide] = self._products(states, widen, sizes=sizes(f"{name}.intermediate.dense"))
        wide = self._op("BiasGelu", wide, self._constant(widen.bias), domain=_FUSED)
        return self._add_and_norm(wide, states, f"{name}.output")

    def _by_distance(self, vectors: str, bias: Array, table: Array) -> str:
        """For each two tokens of a row, the first one's vector times that of their distance."""
        length = self._op("Shape", vectors, start=1, end=2)
        by_head = table.reshape(len(table), self._heads, -1).transpose(1, 0, 2)
        first = self._op("Sub", self._constant([LONGEST_ROW]), length)
        end = self._op("Add", self._constant([LONGEST_ROW + 1]), length)
        near = self._op("Slice", self._constant(by_head, "f2"), first, end, self._constant([1]))
        near = self._op("Cast", near, to=TensorProto.FLOAT)
        vectors = self._op("Add", vectors, self._constant(bias))
        vectors = self._op("Reshape", vectors, self._constant([0, 0, self._heads, -1]))
        vectors = self._op("Transpose", vectors, perm=[0, 2, 1, 3])
        products = self._op("FusedMatMul", vectors, near, transB=1, domain=_FUSED)
        # Each token's products begin one column earlier: they are every second line of this shape.
        shape = self._op("Concat", self._constant([0, 0, -1]), length, axis=0)
        every_second = map(self._constant, ([1], [2 * LONGEST_ROW], [2], [2]))
        return self._op("Slice", self._op("Reshape", products, shape), *every_second)

    def _add_and_norm(self, inputs: str, residual: str, name: str) -> str:
        dense = self._checkpoint.linear(f"{name}.dense")
        sizes = self._checkpoint.input_sizes(f"{name}.dense")
        [product] = self._products(inputs, dense, sizes=sizes, normed=False)
        # These three steps are faster on a CPU than the fused SkipLayerNormalization.
        shifted = self._op("Add", product, self._constant(dense.bias))
        return self._norm(self._op("Add", shifted, residual), name)

    def _norm(self, inputs: str, name: str) -> str:
        gain, shift = map(self._constant, self._checkpoint.norm(name))
        return self._op("LayerNormalization", inputs, gain, shift, epsilon=self._epsilon)

    def _products(
        self, inputs: str, *linears: Linear, sizes: Array | None, normed: bool = True
    ) -> list[str]:
        """`inputs` times each weight, without the bias, which the next step adds.

        Where the usual `sizes` of the inputs are known, they more than halve the rounding error.
        """
        weights = [linear.weight for linear in linears]
        if not self._int8:
            return [self._op("MatMul", inputs, self._constant(weight)) for weight in weights]
        # Sums in float64, so that every machine rounds the weights to the same integers.
        weights = [weight.astype(np.float64) for weight in weights]
        if normed or sizes is not None:
            # After a layer norm, the huge channels are those with the smallest weights.
            size = np.square(np.hstack(weights)).mean(axis=1) ** 0.25 + 1e-9
            if sizes is not None:
                size /= np.sqrt(sizes + np.median(sizes) / 10 + 1e-9)
            inputs = self._op("Mul", inputs, self._constant(size))
            weights = [weight / size[:, None] for weight in weights]
        integers, token_scales = self._quantise_tokens(inputs, channels=len(weights[0]))
        products = []
        for weight in weights:
            blocks = weight.reshape(-1, _BLOCK, weight.shape[1])
            rotated = (_rotation().T @ blocks).reshape(weight.shape)
            scales = _weight_scales(rotated)
            rounded = np.rint(rotated / scales).astype(np.int8)
            constants = map(self._constant, (rounded, 1.0, scales, np.uint8(128)))
            product = self._op("MatMulIntegerToFloat", integers, *constants, domain=_FUSED)
            products.append(self._op("Mul", product, token_scales))
        return products

    def _quantise_tokens(self, inputs: str, channels: int) -> tuple[str, str]:
        """Rotated inputs as bytes, with a scale for each token rather than one for the batch."""
        shape = self._op("Shape", inputs)
        blocks = self._op("Reshape", inputs, self._constant([-1, _BLOCK]))
        rotated = self._op("MatMul", blocks, self._constant(_rotation()))
        rotated = self._op("Reshape", rotated, self._constant([-1, channels]))
        largest = self._op("ReduceMax", self._op("Abs", rotated), axes=[1], keepdims=0)
        scales = self._op(
            "Div", self._op("Max", largest, self._constant(1e-9)), self._constant(127.0)
        )
        zeros = self._op("Expand", self._constant(np.uint8(128)), self._op("Shape", scales))
        integers = self._op("QuantizeLinear", rotated, scales, zeros, axis=0)
        rows = self._op("Slice", shape, self._constant([0]), self._constant([2]))
        per_token = self._op("Concat", rows, self._constant([1]), axis=0)
        return self._op("Reshape", integers, shape), self._op("Reshape", scales, per_token)

    def _first_token(self, states: str) -> str:
        return self._op("Gather", states, self._constant([0]), axis=1)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], name=name, **attributes))
        return name

    def _constant(self, value: object, floats: str = "f4") -> str:
        array = np.asarray(value)
        array = array.astype(floats) if array.dtype.kind == "f" else array
        name = f"constant_{len(self._constants)}"
        if array.nbytes < 16 * _PAGE:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        # Large weights go straight to disk, so that the whole encoder is never in memory.
        self._weights.write(bytes(-self._weights.tell() % _PAGE))
        place = {"location": WEIGHTS, "offset": self._weights.tell(), "length": array.nbytes}
        self._weights.write(array.tobytes())
        self._constants.append(
            TensorProto(
                name=name,
                dims=array.shape,
                data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                data_location=TensorProto.EXTERNAL,
                external_data=[{"key": key, "value": str(item)} for key, item in place.items()],
            )
        )
        return name
