"""What a random op generator draws from.

Each public function of a module `tensorflow_ops_<family>.py` is a generator. It takes a `Draw`,
adds an op or a few, and returns their outputs. It need not always be valid: the fuzzer takes back a step that
TensorFlow refuses. It must not make TensorFlow abort.

    python -m tests.oracle.fuzz tensorflow --graphs 300 --only <family or generator>
"""

import operator
from contextlib import contextmanager
from random import Random

import numpy as np

from tests.oracle.tensorflow_harness import random_array, tf, v1

RUNS = 4
"""How many runs, each with other sizes, a graph gets."""

_ODD_NAMES = (
    "0",
    "2",
    "7.5",
    "None",
    "True",
    "min",
    "max",
    "lambda",
    "n0",
    "x_0",
    "a-b",
    "a.b",
    "a/0",
    "a>b",
)
_ODD_AXES = (*_ODD_NAMES, "-2", "batch size", "é", "2 *", "f(x)")
_UNNAMED_AXES = ("", "?", "None", "-1")


def _lifted(function):
    return lambda a, b: varying(map(function, sizes_of(a), sizes_of(b)))


def _both_ways(function):
    return _lifted(function), _lifted(lambda a, b: function(b, a))


class Varying:
    """A dynamic axis: its size in each run. It takes `+ - * // %`, with numbers and with its like."""

    def __init__(self, sizes):
        self.sizes = sizes

    __add__, __radd__ = _both_ways(operator.add)
    __sub__, __rsub__ = _both_ways(operator.sub)
    __mul__, __rmul__ = _both_ways(operator.mul)
    __floordiv__, __rfloordiv__ = _both_ways(operator.floordiv)
    __mod__, __rmod__ = _both_ways(operator.mod)


def varying(sizes):
    """An axis with these sizes: a number if they are all the same."""
    sizes = tuple(sizes)
    return sizes[0] if len(set(sizes)) == 1 else Varying(sizes)


def sizes_of(axis):
    """An axis's size in each run."""
    return axis.sizes if isinstance(axis, Varying) else (axis,) * RUNS


class Draw:
    """Seeded choices and tensors for one graph. An axis is a number or a `Varying`."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.graph = tf.Graph()
        self.declared = {}
        self.feeds = [{} for _ in range(RUNS)]
        self.pool = []
        """Results of earlier steps, which `tensor` prefers to new placeholders."""
        self.is_odd = self.flag(0.3)
        """Whether nodes and axes get odd names. The graph itself then declares those of the axes."""
        self.hides_ranks = self.flag(0.1)
        """Whether most inputs declare nothing, so that no shape function refuses what a kernel takes."""
        self._spellings = {}
        self._arrays = np.random.default_rng(self.random.getrandbits(32))
        self._shapes = {}
        self._symbols = {}

    def choice(self, *options):
        return self.random.choice(options)

    def integer(self, low, high):
        """Both ends are included."""
        return self.random.randint(low, high)

    def flag(self, chance=0.5):
        return self.random.random() < chance

    def name(self, usual):
        return self.choice(*_ODD_NAMES) if self.is_odd else usual

    def axis(self, low=0, high=5):
        """A fixed or dynamic axis. Where 0 is allowed it is rare, and a dynamic axis has it last."""
        least = min(max(low, 1), high)
        if self.flag():
            return low if self.flag(0.05) else self.integer(least, high)
        sizes = [self.integer(least, high) for _ in range(RUNS - 2)]
        return varying([*sizes, self.choice(least, high), self.choice(low, least, high)])

    def axes(self, rank, low=0, high=5):
        return [self.axis(low, high) for _ in range(rank)]

    def tensor(self, dtype="float32", rank=(0, 4), shape=None):
        """An earlier result or a new placeholder, with any elements. `rank` is a number or (least, most)."""
        least, most = (rank, rank) if isinstance(rank, int) else rank
        wanted = shape is not None and [sizes_of(axis) for axis in shape]
        fitting = [
            tensor
            for tensor in self.pool
            if (tensor.dtype == dtype or tf.string not in (tensor.dtype, dtype))
            and (
                least <= len(self.shape(tensor)) <= most
                if shape is None
                else [sizes_of(axis) for axis in self.shape(tensor)] == wanted
            )
        ]
        if fitting and not tf.as_dtype(dtype).is_quantized and self.flag(0.85):
            chosen = self.choice(*fitting[-3:])
            return self.remember(tf.cast(chosen, dtype), self.shape(chosen))
        return self.placeholder(self.axes(self.integer(least, most)) if shape is None else shape, dtype)

    def placeholder(self, shape, dtype="float32", low=0, high=3):
        """A new input with elements from `low` to just below `high`, which may be axes: good for indices."""
        runs = zip(self._concrete(shape), sizes_of(low), sizes_of(high))
        return self.fed([random_array(self._arrays, axes, dtype, *limits) for axes, *limits in runs], dtype)

    def fed(self, arrays, dtype):
        """A new input that is fed these arrays, one in each run. Now and then its rank is not declared."""
        shape = [varying(sizes) for sizes in zip(*map(np.shape, arrays))]
        ranked = self.flag(0.2 if self.hides_ranks else 0.93) or not all(map(np.size, arrays))
        static = [axis if isinstance(axis, int) else None for axis in shape]
        with self.outermost():
            tensor = v1.placeholder(dtype, static if ranked else None, self.name("x"))
        if ranked:
            self.declared[tensor.op.name] = tuple(map(self._declare, shape))
        if ranked and self.is_odd:
            named = tf.TensorShape(static).as_proto()
            for dim, axis in zip(named.dim, self.declared[tensor.op.name]):
                dim.name = self._spelling(axis) if isinstance(axis, str) else ""
            tensor.op._set_attr("shape", v1.AttrValue(shape=named))
        for feed, array in zip(self.feeds, arrays):
            feed[tensor.name] = array
        return self.remember(tensor, shape)

    def shape(self, tensor):
        """The axes of a tensor that was drawn here."""
        return list(self._shapes[tensor.ref()])

    def size(self, axis, dtype="int32"):
        """A scalar with an axis's size: a constant, part of an input's shape, or rarely a fed number."""
        if self.flag(0.08) or (isinstance(axis, Varying) and min(axis.sizes) < 0):
            return self.fed([np.array(size, dtype) for size in sizes_of(axis)], dtype)
        if isinstance(axis, int):
            return tf.constant(axis, dtype)
        return tf.raw_ops.Shape(input=self.placeholder([axis]), out_type=dtype)[0]

    def sizes(self, axes, dtype="int32"):
        """A vector of `size`s, such as a shape."""
        if all(isinstance(axis, int) for axis in axes):
            return self.constant(list(axes), dtype)
        return tf.stack([self.size(axis, dtype) for axis in axes])

    def constant(self, value, dtype="int32"):
        """A constant, which now and then is fed instead, so that its value is not known."""
        return (
            self.fed([np.array(value, dtype)] * RUNS, dtype) if self.flag(0.1) else tf.constant(value, dtype)
        )

    def remember(self, tensor, shape):
        self._shapes[tensor.ref()] = shape
        return tensor

    @contextmanager
    def outermost(self):
        """Add ops outside every function, branch and loop."""
        with self.graph.as_default(), self.graph.control_dependencies(None), self.graph.name_scope(None):
            yield

    def _concrete(self, shape):
        return [[sizes_of(axis)[run] for axis in shape] for run in range(RUNS)]

    def _spelling(self, symbol):
        """A name of the symbol's own, or one that exporters give to any axis."""
        if symbol not in self._spellings:
            free = [name for name in _ODD_AXES if name not in self._spellings.values()]
            self._spellings[symbol] = self.choice(*(free if free and self.flag(0.7) else _UNNAMED_AXES))
        return self._spellings[symbol]

    def _declare(self, axis):
        """Equal axes mostly share a symbol. Where they do not, it is for the analysis to find them equal."""
        if isinstance(axis, int):
            return axis
        name = self._symbols.setdefault(axis.sizes, f"n{len(self._symbols)}")
        return name if self.flag(0.8) else f"{name}_twin"
