"""Random nests of TensorFlow's loops, conditionals and calls, whose products count themselves as they run."""

from random import Random

import numpy as np

import analyses
import graph
from analyses.cost import CostRules
from tests.analyses.cost.onnx_traces import contradictions
from tests.oracle.tensorflow_harness import control_flow
from tests.oracle.tensorflow_runs import PLAIN, tf, v1

_COUNTERS_ARE_FREE = CostRules()
_COUNTERS_ARE_FREE.update({"PyFunc": lambda call: 0})


class Program:
    """Its inputs are `x`, of shape (n, 3), `y`, of shape (m,), and the number `data`."""

    def __init__(self, seed):
        self._rng, self._counts, self._graph = Random(seed), [], tf.Graph()
        with self._graph.as_default(), control_flow(functional=seed % 2):
            x, y = v1.placeholder(tf.float32, [None, 3], "x"), v1.placeholder(tf.float32, [None], "y")
            numbers = [tf.shape(x)[0], tf.shape(y)[0], v1.placeholder(tf.int32, [], "data")]
            self._result = self._step(self._step(x, numbers, 0), numbers, 0)

    def faults(self):
        """The cost, and each of its claims that a run contradicts."""
        shapes = analyses.infer_shapes(graph.from_proto(self._graph.as_graph_def()))
        cost, found = analyses.estimate_cost(shapes, rules=_COUNTERS_ARE_FREE), []
        with v1.Session(graph=self._graph, config=PLAIN) as session:
            for n, m, data in ((1, 4, 0), (2, 2, 3), (3, 1, 1), (5, 3, 2)):
                self._counts.clear()
                session.run(self._result, {"x:0": np.zeros((n, 3)), "y:0": np.zeros(m), "data:0": data})
                found += contradictions(cost, "macs", sum(self._counts), {"x_0": n, "y_0": m})
        return cost, found

    def _step(self, x, numbers, depth):
        nests = [self._loop, self._loop, self._conditional, self._case, self._call] * (depth < 3)
        return self._rng.choice([self._product] * (1 + 2 * depth) + nests)(x, numbers, depth + 1)

    def _number(self, numbers):
        rng = self._rng
        return rng.choice([*numbers, *numbers[:2], tf.constant(rng.randrange(4)), rng.choice(numbers) - 2])

    def _product(self, x, numbers, depth):
        rows = self._rng.choice([x, x, x, x[: self._number(numbers)], x[self._number(numbers) :]])
        product = tf.matmul(rows, tf.ones((3, self._rng.randint(1, 9))))
        counted = tf.numpy_function(lambda array: self._counts.append(3 * array.size), [product], [])
        with tf.control_dependencies([] if counted is None else tf.nest.flatten(counted)):
            return tf.identity(x)

    def _loop(self, x, numbers, depth):
        rng, limit, other = self._rng, self._number(numbers), self._number(numbers)
        start, stride = rng.choice([0, 0, 1, self._number(numbers)]), rng.choice([1, 1, 2])
        form, grows, tests_hard = rng.randrange(6), rng.random() < 0.1, rng.random() < 0.2

        def test(i, x):
            with tf.control_dependencies(
                [self._product(x, numbers, depth)] * tests_hard if tests_hard else []
            ):
                i = tf.identity(i)
            if form < 2:
                return tf.logical_and(i < limit, other > (1, i)[form])
            return i <= limit if form == 2 else i < limit

        def body(i, x):
            x = self._step(x, [*numbers, i], depth)
            with tf.control_dependencies([x]):
                return i + stride, tf.concat([x, x[:1]], 0) if grows else x

        shapes = (tf.TensorShape([]), tf.TensorShape([None, 3]))
        return tf.while_loop(test, body, (start, x), shapes, maximum_iterations=rng.choice([None, None, 2]))[
            1
        ]

    def _branch(self, x, numbers, depth):
        return lambda: self._step(x, numbers, depth) if self._rng.random() < 0.8 else tf.identity(x)

    def _conditional(self, x, numbers, depth):
        compare = self._rng.choice([tf.less, tf.equal, tf.greater_equal])
        flag = compare(self._number(numbers), self._number(numbers))
        return tf.cond(flag, *[self._branch(x, numbers, depth)] * 2)

    def _case(self, x, numbers, depth):
        return tf.switch_case(self._number(numbers), [self._branch(x, numbers, depth)] * 3)

    def _call(self, x, numbers, depth):
        signature = [tf.TensorSpec([None, 3]), [tf.TensorSpec([], tf.int32)] * len(numbers)]
        function = tf.function(lambda x, numbers: self._step(x, numbers, depth), signature, autograph=False)
        return function(function(x, numbers), numbers[::-1])
