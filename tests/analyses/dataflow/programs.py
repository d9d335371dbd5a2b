"""One small language of scalars, conditionals and loops, built and run in TensorFlow and in onnxruntime.

A program is a function of a backend and the inputs. Each `run_*` gives its graph, the names of its inputs and
outputs, and a function that runs it.
"""

import itertools

import numpy as np

import graph

INPUTS = "abcdpq"


class TensorFlow:
    def __init__(self, tf):
        self.tf = tf

    def add(self, x, y):
        return x + y

    def cond(self, selector, then, otherwise):
        return self.tf.cond(selector > 2, then, otherwise)

    def loop(self, limit, state, step):
        tf = self.tf
        return tf.while_loop(lambda i, *_: i < limit, lambda i, *s: [i + 1, *step(*s)], [0.0, *state])[1:]


def run_tensorflow(tf, program, functional):
    v1 = tf.compat.v1
    was_functional = v1.control_flow_v2_enabled()
    (v1.enable_control_flow_v2 if functional else v1.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as built:
            inputs = [v1.placeholder(tf.float32, [], name) for name in INPUTS]
            outputs = [tf.identity(each).name for each in program(TensorFlow(tf), *inputs)]
            setup = v1.global_variables_initializer()
    finally:
        (v1.enable_control_flow_v2 if was_functional else v1.disable_control_flow_v2)()
    config = v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True  # it breaks some of these conditionals
    session = v1.Session(graph=built, config=config)

    def run(values):
        session.run(setup)
        return session.run(outputs, dict(zip(inputs, values)))

    return graph.from_proto(built.as_graph_def()), [each.name for each in inputs], outputs, run


class Onnx:
    def __init__(self, onnx):
        self.helper, self.types = onnx.helper, onnx.TensorProto
        self.nodes = []
        self.names = (f"t{number}" for number in itertools.count())

    def op(self, op, *inputs, outputs=1, **attrs):
        names = [next(self.names) for _ in range(outputs)]
        self.nodes.append(self.helper.make_node(op, inputs, names, **attrs))
        return names[0] if outputs == 1 else names

    def constant(self, value):
        return self.op("Constant", value_float=float(value))

    def add(self, x, y):
        return self.op("Add", x, y)

    def body(self, build, parameter_types=(), result_types=()):
        """A graph whose parameters and results are floats, but for the first ones."""
        outer, self.nodes = self.nodes, []
        parameters = [next(self.names) for _ in parameter_types]
        results = [self.op("Identity", each) for each in build(*parameters)]
        nodes, self.nodes = self.nodes, outer
        kinds = itertools.chain(result_types, itertools.repeat(self.types.FLOAT))
        inputs = [self.helper.make_tensor_value_info(*each, []) for each in zip(parameters, parameter_types)]
        outputs = [self.helper.make_tensor_value_info(*each, []) for each in zip(results, kinds)]
        return self.helper.make_graph(nodes, next(self.names), inputs, outputs)

    def cond(self, selector, then, otherwise):
        branches = {
            "then_branch": self.body(lambda: [then()]),
            "else_branch": self.body(lambda: [otherwise()]),
        }
        return self.op("If", self.op("Greater", selector, self.constant(2)), **branches)

    def loop(self, limit, state, step):
        """It always has a first iteration, so only the body's condition tells of the limit."""

        def build(number, going, count, *carried):
            count = self.add(count, self.constant(1))
            return [self.op("Less", count, limit), count, *step(*carried)]

        types = self.types
        body = self.body(build, [types.INT64, types.BOOL, *[types.FLOAT] * (len(state) + 1)], [types.BOOL])
        yes = self.op("Cast", self.constant(1), to=types.BOOL)
        return self.op("Loop", "", yes, self.constant(0), *state, outputs=len(state) + 1, body=body)[1:]


def run_onnx(onnx, onnxruntime, program):
    backend = Onnx(onnx)
    top = backend.body(lambda *inputs: program(backend, *inputs), [onnx.TensorProto.FLOAT] * len(INPUTS))
    model = onnx.helper.make_model(top, opset_imports=[onnx.helper.make_opsetid("", 18)], ir_version=9)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    inputs, outputs = ([each.name for each in side] for side in (top.input, top.output))

    def run(values):
        return session.run(None, {name: np.array(value, np.float32) for name, value in zip(inputs, values)})

    return graph.from_proto(model), inputs, outputs, run


def random_program(generator):
    """It draws from a seed of its own, so it makes the same choices each time that it is built."""
    seed = generator.random()

    def program(backend, *inputs):
        draw = type(generator)(seed)
        selectors = inputs[4:]

        def value(known, depth):
            x, y, kind = draw.choice(known), draw.choice(known), draw.random() if depth else 0
            if kind < 0.3:
                return backend.add(x, y)
            if kind < 0.65:
                return backend.cond(draw.choice(selectors), *[lambda: value(known, depth - 1)] * 2)
            step = lambda u, v: [value([u, v, draw.choice(known)], depth - 1), backend.add(v, v)]  # noqa: E731
            return draw.choice(backend.loop(draw.choice(selectors), [x, y], step))

        return [value(inputs[:4], 2) for _ in range(4)]

    return program
