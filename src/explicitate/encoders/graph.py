"""The encoder as an ONNX graph.

Rows of tokens come end to end, so that rows of any lengths share a product, with no padding. Only
attention takes them apart, so a row's answer never depends on its neighbours. The graph returns
the vectors of the wanted tokens at chosen layers, or an adapter's readout of them.
"""

from collections.abc import Sequence
from itertools import count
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
    """Write the graph and its weights.

    It takes `embedded` (1, tokens, width), the places of the `wanted` tokens, and `groups`: the
    start, the end and the rows' length of each stretch of equally long rows.
    """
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


def _value(name: str, *shape: int | str | None, kind: int = TensorProto.FLOAT) -> Any:
    return helper.make_tensor_value_info(name, kind, shape)


class _Builder:
    def __init__(self, checkpoint: Checkpoint, weights: BinaryIO, int8: bool) -> None:
        self._checkpoint, self._weights, self._int8 = checkpoint, weights, int8
        self._width: int = checkpoint.config["hidden_size"]
        self._heads: int = checkpoint.config["num_attention_heads"]
        self._epsilon = float(checkpoint.config["layer_norm_eps"])
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._numbers = count()

    def build(self, layers: Sequence[int], readout: Linear | None, advance: Advance) -> Any:
        states = self._norm("embedded", "embeddings")
        kept = []
        for layer in range(1, max(layers) + 1):
            last = layer == max(layers)
            states = self._layer(states, layer - 1, last=last)
            if layer in layers:
                kept.append(states if last else self._wanted(states))
            advance(1)
        vectors = self._op("Concat", *kept, axis=2)
        if readout:
            product = self._op("MatMul", vectors, self._constant(readout.weight))
            vectors = self._op("Add", product, self._constant(readout.bias))
        inputs = [
            _value("embedded", 1, "tokens", self._width),
            _value("wanted", "kept", kind=TensorProto.INT64),
            _value("groups", "groups", 3, kind=TensorProto.INT64),
        ]
        outputs = [_value(vectors, 1, "kept", "size")]
        return helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants)

    def _layer(self, states: str, number: int, *, last: bool) -> str:
        name = f"encoder.layer.{number}"
        linear, sizes = self._checkpoint.linear, self._checkpoint.input_sizes
        three = [linear(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        products = self._products(states, *three, sizes=sizes(f"{name}.attention.self.query"))
        attended = self._attention_by_group(products, three, number)
        if last:
            states, attended = self._wanted(states), self._wanted(attended)
        states = self._add_and_norm(attended, states, f"{name}.attention.output")
        widen = linear(f"{name}.intermediate.dense")
        [wide] = self._products(states, widen, sizes=sizes(f"{name}.intermediate.dense"))
        wide = self._op("BiasGelu", wide, self._constant(widen.bias), domain=_FUSED)
        return self._add_and_norm(wide, states, f"{name}.output")

    def _attention_by_group(self, products: list[str], three: Sequence[Linear], layer: int) -> str:
        """A loop that gives attention each group of the products as (rows, tokens, width)."""
        outer, self._nodes = self._nodes, []
        turn, going, done = (f"loop_{next(self._numbers)}" for _ in range(3))
        group = self._op("Gather", "groups", turn)
        start, end, length = (self._op("Gather", group, self._constant([n])) for n in range(3))
        rows, width = self._constant([-1]), self._constant([self._width])
        shape = self._op("Concat", rows, length, width, axis=0)
        parts = (self._op("Slice", each, start, end, self._constant([1])) for each in products)
        result = self._attention([self._op("Reshape", part, shape) for part in parts], three, layer)
        result = self._op("Reshape", result, self._constant([1, -1, self._width]))
        joined, again = self._op("Concat", done, result, axis=1), self._op("Identity", going)
        inputs = [_value(turn, kind=TensorProto.INT64), _value(going, kind=TensorProto.BOOL)]
        body = helper.make_graph(
            self._nodes,
            turn,
            [*inputs, _value(done, 1, None, self._width)],
            [_value(again, kind=TensorProto.BOOL), _value(joined, 1, None, self._width)],
        )
        self._nodes = outer
        turns = self._op("Gather", self._op("Shape", "groups"), self._constant(0))
        return self._op("Loop", turns, "", self._constant(np.zeros((1, 0, self._width))), body=body)

    def _attention(self, products: list[str], three: Sequence[Linear], layer: int) -> str:
        inputs = [*products, self._constant(np.concatenate([each.bias for each in three]))]
        settings: dict[str, float] = {"num_heads": self._heads}
        if self._checkpoint.relative:
            settings["scale"] = scale = (3 * self._width / self._heads) ** -0.5
            of_keys, of_queries = (scale * table for table in self._checkpoint.distances(layer))
            onward = self._by_distance(products[0], three[0].bias, of_keys)
            back = self._by_distance(products[1], three[1].bias, of_queries[::-1])
            inputs += ["", self._op("Add", onward, self._op("Transpose", back, perm=[0, 1, 3, 2]))]
        return self._op("MultiHeadAttention", *inputs, domain=_FUSED, **settings)

    def _by_distance(self, vectors: str, bias: Array, table: Array) -> str:
        """For each two tokens of a row, the first one's vector times that of their distance."""
        length = self._op("Shape", vectors, start=1, end=2)
        by_head = table.reshape(len(table), self._heads, -1).transpose(1, 2, 0)
        first = self._op("Sub", self._constant([LONGEST_ROW]), length)
        end = self._op("Add", self._constant([LONGEST_ROW + 1]), length)
        near = self._op("Slice", self._constant(by_head, "f2"), first, end, self._constant([2]))
        near = self._op("Cast", near, to=TensorProto.FLOAT)
        vectors = self._op("Add", vectors, self._constant(bias))
        vectors = self._op("Reshape", vectors, self._constant([0, 0, self._heads, -1]))
        vectors = self._op("Transpose", vectors, perm=[0, 2, 1, 3])
        products = self._op("MatMul", vectors, near)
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

    def _wanted(self, states: str) -> str:
        return self._op("Gather", states, "wanted", axis=1)

    def _op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"{kind}_{next(self._numbers)}"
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
