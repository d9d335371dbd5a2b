"""Random computations of an index vector from two sizes, and the same in each format's ops."""

import numpy as np

_END = 2**31 - 1


def random_indices(ops, rng, n, k, steps):
    """`n` and `k` are scalars of `ops`, which is an `OnnxOps` or a `TensorFlowOps`."""

    def number():
        return rng.choice([n, k, *map(ops.constant, (0, 1, 1, 2, 3, 5, -1))])

    def leaf():
        length, start = rng.choice([n, n, k]), number()
        match rng.randrange(7):
            case 0:
                table = np.arange(rng.choice([6, 40, 200])) * rng.choice([1, 1, 2]) + rng.choice([0, 2])
                return ops.slice(ops.constant(table), ops.constant(0), length, 1)
            case 1:
                return ops.constant([rng.randrange(9) for _ in range(rng.choice([1, 3, 150]))])
            case 2:
                return ops.fill(length, rng.choice([0, 1, 1, 2]))
            case 3:
                return ops.range(length, ops.constant(0), ops.constant(rng.choice([-1, -2])))
        return ops.range(start, ops.binary("add", start, length), ops.constant(rng.choice([1, 1, 1, 2])))

    def operation():
        return rng.choice(["add", "add", "add", "subtract", "multiply", "minimum", "maximum"])

    def vector_of(matrix):
        if rng.random() < 0.5:
            matrix = ops.transpose(matrix)
        if rng.random() < 0.5:
            return ops.flatten(matrix)
        return ops.gather(matrix, ops.constant(0), rng.randrange(2))

    def changed(x):
        match rng.randrange(13):
            case 0 | 1:
                return ops.binary(operation(), *rng.sample([x, number()], 2))
            case 2:
                return ops.binary(rng.choice(["divide", "modulo"]), x, rng.choice([k, ops.constant(3)]))
            case 3:
                return ops.cumsum(x, rng.random() < 0.3, rng.random() < 0.3)
            case 4:
                start, end, step = rng.choice(
                    [(1, _END, 1), (0, -1, 1), (0, _END, 2), (-1, -_END, -1), (-2, _END, 1)]
                )
                return ops.slice(x, ops.constant(start), ops.constant(end), step)
            case 5:
                return ops.slice(x, *rng.choice([(k, ops.constant(_END)), (ops.constant(0), k)]), 1)
            case 6:
                return ops.concat(rng.sample([x, leaf()], 2), 0)
            case 7:
                return vector_of(
                    ops.binary(operation(), ops.expand(x, 1), ops.expand(rng.choice([x, leaf()]), 0))
                )
            case 8:
                return ops.binary(operation(), x, ops.binary(operation(), x, number()))
            case 9:
                return ops.where_less(x, number(), ops.binary("add", x, number()))
            case 10:
                columns = [ops.expand(each, 1) for each in (x, ops.binary("add", x, number()))]
                return vector_of(ops.concat(rng.sample(columns, 2), 1))
            case 11:
                return ops.gather(rng.choice([ops.constant(np.arange(20)[::-1]), leaf()]), x, 0)
        return ops.tile(ops.narrowed(x))

    indices = leaf()
    for _ in range(steps):
        indices = changed(indices)
    return indices


class OnnxOps:
    def __init__(self, onnx):
        self.nodes, self._onnx = [], onnx

    def op(self, op, *inputs, **attributes):
        self.nodes.append(self._onnx.helper.make_node(op, inputs, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, value):
        return self.op("Constant", value=self._onnx.numpy_helper.from_array(np.array(value, np.int64)))

    def binary(self, name, a, b):
        return self.op(name[:3].title(), a, b)

    def range(self, *bounds):
        return self.op("Range", *bounds)

    def fill(self, length, value):
        filler = self._onnx.numpy_helper.from_array(np.array([value], np.int64))
        return self.op("ConstantOfShape", self.expand(length, 0), value=filler)

    def slice(self, x, start, end, step):
        bounds = self.expand(start, 0), self.expand(end, 0), self.constant([0]), self.constant([step])
        return self.op("Slice", x, *bounds)

    def expand(self, x, axis):
        return self.op("Unsqueeze", x, self.constant([axis]))

    def transpose(self, x):
        return self.op("Transpose", x)

    def flatten(self, x):
        return self.op("Reshape", x, self.constant([-1]))

    def gather(self, x, indices, axis):
        return self.op("Gather", x, indices, axis=axis)

    def cumsum(self, x, exclusive, reverse):
        return self.op("CumSum", x, self.constant(0), exclusive=int(exclusive), reverse=int(reverse))

    def concat(self, parts, axis):
        return self.op("Concat", *parts, axis=axis)

    def where_less(self, x, limit, otherwise):
        return self.op("Where", self.op("Less", x, limit), x, otherwise)

    def tile(self, x):
        return self.op("Tile", x, self.constant([2]))

    def narrowed(self, x):
        return self.op("Cast", self.op("Cast", x, to=6), to=7)


class TensorFlowOps:
    def __init__(self, tf):
        self._tf = tf
        self.range, self.expand, self.transpose, self.concat = (
            tf.range,
            tf.expand_dims,
            tf.transpose,
            tf.concat,
        )

    def constant(self, value):
        return self._tf.constant(value, "int64")

    def binary(self, name, a, b):
        return getattr(self._tf.math, {"divide": "floordiv", "modulo": "floormod"}.get(name, name))(a, b)

    def fill(self, length, value):
        return self._tf.fill([length], self.constant(value))

    def slice(self, x, start, end, step):
        return x[start : end : self.constant(step)]

    def flatten(self, x):
        return self._tf.reshape(x, [-1])

    def gather(self, x, indices, axis):
        return self._tf.gather(x, indices, axis=axis)

    def cumsum(self, x, exclusive, reverse):
        return self._tf.cumsum(x, 0, exclusive, reverse)

    def where_less(self, x, limit, otherwise):
        return self._tf.where(x < limit, x, otherwise)

    def tile(self, x):
        return self._tf.tile(x, [2])

    def narrowed(self, x):
        return self._tf.cast(self._tf.cast(x, "int32"), "int64")
