"""A decoder with a cache, its sizes computed in the graph as an exporter writes them. Needs `onnx`."""

from itertools import count

import numpy as np
import onnx
from onnx import helper, numpy_helper

WIDTH, HEADS = 32, 4


class _Decoder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self.inputs = [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", "seq", WIDTH])]
        self._numbers = count()

    def op(self, op: str, *inputs: str, **attrs: object) -> str:
        name = f"{op}_{next(self._numbers)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attrs))
        return name

    def integers(self, value: int | list[int]) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.array(value, np.int64)))

    def weight(self, *shape: int) -> str:
        self.weights.append(numpy_helper.from_array(np.zeros(shape, np.float32), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def reshaped(self, x: str, like: str, *sizes: int) -> str:
        """To the first two axes of `like`, then `sizes`."""
        leading = [self.op("Gather", self.op("Shape", like), self.integers(axis)) for axis in (0, 1)]
        parts = [self.op("Unsqueeze", size, self.integers([0])) for size in leading]
        return self.op("Reshape", x, self.op("Concat", *parts, self.integers(list(sizes)), axis=0))

    def heads(self, x: str) -> str:
        split = self.reshaped(self.op("MatMul", x, self.weight(WIDTH, WIDTH)), x, HEADS, WIDTH // HEADS)
        return self.op("Transpose", split, perm=[0, 2, 1, 3])

    def cached(self, x: str) -> str:
        name, shape = f"past{len(self.inputs)}", ["batch", HEADS, "past", WIDTH // HEADS]
        self.inputs.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))
        return self.op("Concat", name, self.heads(x), axis=2)

    def layer(self, x: str) -> str:
        spread = self.op("Sqrt", self.op("ReduceMean", self.op("Mul", x, x), axes=[-1]))
        normal = self.op("Mul", self.op("Div", x, spread), self.weight(WIDTH))
        query, key, value = self.heads(normal), self.cached(normal), self.cached(normal)
        scores = self.op("Softmax", self.op("MatMul", query, self.op("Transpose", key, perm=[0, 1, 3, 2])))
        mixed = self.op("Transpose", self.op("MatMul", scores, value), perm=[0, 2, 1, 3])
        return self.op("Add", x, self.op("MatMul", self.reshaped(mixed, x, -1), self.weight(WIDTH, WIDTH)))


def decoder(layers: int) -> bytes:
    builder, x = _Decoder(), "x"
    for _ in range(layers):
        x = builder.layer(x)
    output = helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None)
    body = helper.make_graph(builder.nodes, "decoder", builder.inputs, [output], builder.weights)
    return helper.make_model(
        body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    ).SerializeToString()
