"""Builds ONNX models while running them, and checks the analysis against what ran.

    model = Model(opset=17, sizes={"h": [5, 8, 9, 12]})
    x = model.input(["n", 3, "h"])
    y = model.op("MaxPool", x, kernel_shape=[3], strides=[2], pads=[1, 1])
    assert check(model, resolved=[y])["tensors"][y.name]["shape"] == ["n", 3, "(h + 1) // 2"]

A model has a few runs, each with its own sizes for the dynamic axes. Each node runs in onnxruntime as it is
added, alone and with no declared shapes, so the kernel decides and onnxruntime's own inference does not.
A run in which a node fails is dropped. A node that fails in all of them raises `Rejected`, and is not added.
"""

from functools import cached_property
from itertools import count
from random import Random
from typing import NamedTuple

import numpy as np

import analyses
import graph
from tests.oracle import claims, onnx_refusals, onnx_runs, refusals
from tests.oracle.onnx_runs import onnx, onnxruntime, verify

helper = onnx.helper

RUNS = 4
MICROSOFT, NCHWC, ML, LOCAL = "com.microsoft", "com.microsoft.nchwc", "ai.onnx.ml", "local"
NEWEST_OPSET = max(
    schema.since_version
    for schema in onnxruntime.capi._pybind_state.get_all_operator_schema()
    if not schema.domain
)
_MAX_ELEMENTS = 200_000
_CRASH_WHEN_EMPTY = {
    *("Scan", "ConcatFromSequence", "FeatureVectorizer", "MultiHeadAttention", "Unique", "QAttention"),
    *("DynamicQuantizeLSTM", "AttnLSTM", "GreedySearch", "Sampling"),
}


class Rejected(Exception):
    """The node does not run, or a generator found nothing to apply it to."""


class Tensor:
    """A value of the model. `samples` has, for each run, an array, a list, or None (an empty optional).

    `type` is onnxruntime's spelling, such as "tensor(float)" or "seq(tensor(int64))".
    """

    def __init__(self, owner, name, type, samples, initializer=None):
        self.owner, self.name, self.type = owner, name, type
        self.samples, self.initializer = samples, initializer
        self.is_computed, self.operands = False, ()

    @cached_property
    def is_plain(self):
        """Whether it is a tensor, and no optional output that the kernel leaves empty."""
        return self.type.startswith("tensor") and all(value is not None for value in self.samples.values())

    @cached_property
    def dtype(self):
        """Of the tensor, or of the tensors in it."""
        return _dtype_name(onnx.TensorProto.DataType.Value(self.type.split("(")[-1].strip(")").upper()))

    @property
    def shapes(self):
        """Its shape in each run that is left."""
        return [self.samples[run].shape for run in self.owner.runs]

    @property
    def shape(self):
        """Its shape in the first of them."""
        return self.samples[self.owner.runs[0]].shape

    @property
    def rank(self):
        return len(self.shape)

    @property
    def has_one_rank(self):
        return self.is_plain and len(set(map(len, self.shapes))) == 1

    def fixed(self, axis):
        """The size of an axis if it is the same in all runs, else None."""
        sizes = {shape[axis] for shape in self.shapes}
        return sizes.pop() if len(sizes) == 1 else None


class Subgraph(NamedTuple):
    """Given as an attribute. `captures` are the outer tensors that it uses."""

    proto: onnx.GraphProto
    captures: list


class Model:
    """`sizes` gives a dynamic axis its size in each run. Others are 1 to 9, or 0 too if `empty`."""

    def __init__(self, opset=NEWEST_OPSET, sizes=(), *, seed=0, empty=False, ml_opset=3):
        self.opset, self.sizes, self.empty = opset, dict(sizes), empty
        self.opsets = {"": opset, MICROSOFT: 1, NCHWC: 1, ML: ml_opset}
        self.rng = Random(seed)
        self._runs = set(range(min(map(len, self.sizes.values()), default=RUNS)))
        self.min_runs = 1
        """A node that would leave fewer runs is rejected."""
        self.parent, self.functions = None, []
        self.inputs, self.nodes, self.tensors, self.captures = [], [], [], {}
        self.steps, self.refused = [], []
        """The random generators that were applied, and those that were not, each with the reason."""
        self._numbers = count()

    @property
    def runs(self):
        """Those in which no node has failed, here or around this body."""
        return sorted(self._runs.intersection(self.parent.runs) if self.parent else self._runs)

    def name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def input(self, shape, dtype="float32", *, values=(0, 3), ranked=True):
        """A graph input. An axis is a number or a name. Its elements are drawn from the range `values`."""
        if self.parent:
            return self.parent.input(shape, dtype, values=values, ranked=ranked)
        shapes = {run: [self._size(axis, run) for axis in shape] for run in self.runs}
        samples = {run: self.random(sizes, dtype, values) for run, sizes in shapes.items()}
        return self._declare(_tensor_type(dtype), samples, shape if ranked else None)

    def fed(self, value, dtype=None):
        """A graph input that always has this value, which the analysis cannot know."""
        if self.parent:
            return self.parent.fed(value, dtype)
        array = _array(value, dtype)
        return self._declare(_tensor_type(array.dtype), dict.fromkeys(self.runs, array), array.shape)

    def mapping(self, value):
        """A graph input that is always this map from integers to floats."""
        if self.parent:
            return self.parent.mapping(value)
        return self._declare("map(int64,tensor(float))", dict.fromkeys(self.runs, value), None)

    def constant(self, value, dtype=None):
        """An initializer. Python's floats become float32, and its integers int64."""
        array, name = _array(value, dtype), self.name("c")
        initializer = onnx.numpy_helper.from_array(array, name)
        self.tensors.append(
            Tensor(self, name, _tensor_type(array.dtype), dict.fromkeys(self.runs, array), initializer)
        )
        return self.tensors[-1]

    def weights(self, shape, dtype="float32", values=(0, 3)):
        """An initializer with random elements."""
        return self.constant(self.random(shape, dtype, values))

    def random(self, shape, dtype="float32", values=(0, 3)):
        numbers = np.random.default_rng(self.rng.getrandbits(32)).uniform(*values, shape)
        if dtype == "string":
            return np.array(numbers.astype(int).astype(str), object)
        return np.array(numbers if "float" in dtype else np.floor(numbers)).astype(dtype)

    def op(self, op, *inputs, outputs=1, domain="", **attributes):
        """Add a node, and return its output, or a list of them if `outputs` is not 1.

        An input is a `Tensor`, None to omit it, or anything that `constant` takes. An attribute that is None
        is left out, and an array becomes a tensor.
        """
        node, operands = self._node(op, inputs, outputs, domain, attributes)
        ports, results, failure = self._execute(node, operands)
        if not results or len(results) < min(self.min_runs, len(self.runs)):
            raise Rejected(f"{op}: {failure}")
        self._runs = set(results)
        self._append(node, operands)
        made = [
            Tensor(self, port.name, port.type, {run: values[port.name] for run, values in results.items()})
            for port in ports
        ]
        for tensor in made:
            tensor.is_computed, tensor.operands = True, operands
        self.tensors += made
        return made[0] if outputs == 1 else made

    def failing_op(self, op, *inputs, outputs=1, domain="", **attributes):
        """Add a node that onnxruntime must refuse in every run, and return its name for `check_error`."""
        node, operands = self._node(op, inputs, outputs, domain, attributes)
        assert not self._execute(node, operands)[1], f"{op} ran"
        self._append(node, operands)
        return node.name

    def body(self):
        """A branch or a loop's body. It may use the tensors around it, and ends with `subgraph`."""
        body = Model(self.opset, empty=self.empty)
        body.parent, body._runs, body.min_runs = self, set(self.runs), len(self.runs)
        body.rng, body.opsets, body.functions = self.rng, self.opsets, self.functions
        body._numbers = self._numbers
        return body

    def parameter(self, like, shape=None):
        """A body's next input. While it is built, this has the values of `like`, a tensor or constant."""
        if isinstance(like, Tensor):
            return self._declare(like.type, like.samples, shape)
        array = _array(like, None)
        return self._declare(_tensor_type(array.dtype), dict.fromkeys(self.runs, array), shape)

    def subgraph(self, *results, ranked=False):
        """With `ranked`, the results' ranks are declared, which Scan's kernel needs."""
        copies = [self.op("Identity", result) for result in results]
        return Subgraph(self._graph(copies, ranked), list(self.captures.values()))

    def function(self, *results):
        """Make this body a local function. Returns its name, and what it uses from outside, as arguments."""
        body, captures = self.subgraph(*results)
        constants = [helper.make_node("Constant", [], [data.name], value=data) for data in body.initializer]
        inputs, outputs = [x.name for x in (*body.input, *captures)], [x.name for x in body.output]
        self.opsets[LOCAL] = 1
        nodes = [*constants, *body.node]
        self.functions.append(helper.make_function(LOCAL, body.name, inputs, outputs, nodes, self._imports()))
        return body.name, captures

    def proto(self, results=None, ranked=False):
        """The model. Its outputs are every node's unless `results` are given."""
        produced = {name for node in self.nodes for name in node.output}
        results = results or [tensor for tensor in self.tensors if tensor.name in produced]
        return self._model(self._graph(results, ranked))

    def feeds(self, runs, more=()):
        """For each run, the values of the graph's inputs and of some more tensors."""
        declared = {value.name for value in self.inputs}
        fed = [*(tensor for tensor in self.tensors if tensor.name in declared), *more]
        return {run: {tensor.name: tensor.samples[run] for tensor in fed} for run in runs}

    def values(self, runs):
        """For each run, the value of each tensor, as it was computed node by node."""
        return {run: {x.name: x.samples[run] for x in self.tensors if x.is_plain} for run in runs}

    def assumptions(self):
        """An axis that is 0 in some run is assumed to be at least 0."""
        used = {dim.dim_param for value in self.inputs for dim in value.type.tensor_type.shape.dim}
        return [f"{name} >= 0" for name, sizes in self.sizes.items() if 0 in sizes and name in used]

    def _size(self, axis, run):
        if isinstance(axis, str) and axis not in self.sizes:
            choices = [0, 0] * self.empty + [1, *range(1, 10)]
            self.sizes[axis] = [self.rng.choice(choices) for _ in range(max(self.runs) + 1)]
        return self.sizes[axis][run] if isinstance(axis, str) else axis

    def _declare(self, type, samples, shape):
        self.tensors.append(Tensor(self, self.name("x"), type, samples))
        self.inputs.append(_value_info(self.tensors[-1], shape))
        return self.tensors[-1]

    def _node(self, op, inputs, outputs, domain, attributes):
        inputs = [x if x is None or isinstance(x, Tensor) else self.constant(x) for x in inputs]
        while inputs and inputs[-1] is None:
            inputs.pop()
        name = self.name(op)
        if op.startswith(("Random", "Bernoulli", "Multinomial")):  # so that two sessions can be compared
            attributes = {"seed": 1.0} | attributes
        results = [f"{name}_{port}" for port in range(outputs)]
        node = helper.make_node(op, [x.name if x else "" for x in inputs], results, name, domain=domain)
        for key, value in attributes.items():
            if isinstance(value, Subgraph):
                inputs += value.captures
            if value is not None:
                node.attribute.append(_attribute(key, value))
        return node, list({x.name: x for x in inputs if x}.values())

    def _append(self, node, operands):
        self.nodes.append(node)
        self.captures |= {x.name: x for x in operands if x.owner is not self}

    def _execute(self, node, operands):
        fed = [x for x in operands if not x.initializer]
        # A loop with no trips gives its outputs the ranks that onnxruntime can infer in the whole model.
        ranked = [x for x in fed if _has_loop(node) and x.has_one_rank]
        alone = helper.make_graph(
            [node],
            "node",
            [_value_info(x, [None] * x.rank if x in ranked else None) for x in fed],
            [onnx.ValueInfoProto(name=name) for name in node.output],
            [x.initializer for x in operands if x.initializer],
        )
        feeds = {run: {x.name: x.samples[run] for x in fed} for run in self.runs}
        if node.op_type in _CRASH_WHEN_EMPTY or node.domain == NCHWC:
            feeds = {run: given for run, given in feeds.items() if 0 not in _counts(given.values())}
        ports, results, failure = onnx_runs.run(self._model(alone), feeds)
        small = {run: x for run, x in results.items() if max(_counts(x.values()), default=0) <= _MAX_ELEMENTS}
        return ports, small, failure or "its operands are empty, or its results too large"

    def _graph(self, results, ranked=False):
        initializers = [tensor.initializer for tensor in self.tensors if tensor.initializer]
        outputs = [_value_info(x, [None] * x.rank if ranked and x.has_one_rank else None) for x in results]
        return helper.make_graph(self.nodes, self.name("graph"), self.inputs, outputs, initializers)

    def _model(self, body):
        return helper.make_model(body, opset_imports=self._imports(), functions=self.functions, ir_version=10)

    def _imports(self):
        return [helper.make_opsetid(*opset) for opset in self.opsets.items()]


def analyse(model, **options):
    """The report, in its JSON form."""
    options = {"assume": model.assumptions()} | options
    return analyses.infer_shapes(graph.from_proto(model.proto()), **options).to_json()


def check(model, resolved=(), **options):
    """Assert that there is no fault, on other shapes too, and that `resolved` are. Returns the report."""
    feeds, values = model.feeds(model.runs), model.values(model.runs)
    report, found = verify(model.proto(), feeds, values, assume=model.assumptions(), **options)
    found += refusals.faults(onnx_refusals.verdicts(model))
    assert not found, "\n".join(found[:20])
    for tensor in [resolved] if isinstance(resolved, Tensor) else resolved:
        assert claims.is_resolved(report, tensor.name), (tensor.name, report["tensors"][tensor.name])
    return report


def check_error(model, node, code=None):
    """Assert that the only error is at this node, which `failing_op` added."""
    diagnostics = analyse(model)["diagnostics"]
    errors = [(entry["node"], entry["code"]) for entry in diagnostics if entry["severity"] == "error"]
    assert [(name, code and found) for name, found in errors] == [(node, code)], diagnostics


def element_type(dtype):
    """The number that attributes such as Cast's `to` take."""
    return helper.np_dtype_to_tensor_dtype(np.dtype(object if dtype == "string" else dtype))


def _has_loop(node):
    return node.op_type == "Loop" or any(_has_loop(inner) for each in node.attribute for inner in each.g.node)


def _counts(values):
    """The number of elements of each tensor, also of those in sequences."""
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    return [item.size for item in items if isinstance(item, np.ndarray)]


def _dtype_name(number):
    return "string" if number == onnx.TensorProto.STRING else helper.tensor_dtype_to_np_dtype(number).name


def _tensor_type(dtype):
    return f"tensor({onnx.TensorProto.DataType.Name(element_type(dtype)).lower()})"


def _array(value, dtype):
    array = np.asarray(value)
    if dtype == "string" or array.dtype.kind in "SU":
        return array.astype(object)
    if dtype is None and array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
        dtype = "float32" if array.size else "int64"
    return array.astype(dtype or array.dtype)


def _attribute(name, value):
    if isinstance(value, Subgraph):
        return helper.make_attribute(name, value.proto)
    if isinstance(value, np.ndarray):
        return helper.make_attribute(name, onnx.numpy_helper.from_array(value))
    is_empty = isinstance(value, list | tuple) and not value
    return helper.make_attribute(name, value, attr_type=onnx.AttributeProto.INTS if is_empty else None)


def _value_info(tensor, shape=None):
    *wrappers, _ = tensor.type.split("(")
    if wrappers[0] == "map":
        values = helper.make_tensor_type_proto(element_type(tensor.dtype), [])
        return helper.make_value_info(tensor.name, helper.make_map_type_proto(element_type("int64"), values))
    if "map" in wrappers:
        return onnx.ValueInfoProto(name=tensor.name)
    proto = helper.make_tensor_type_proto(element_type(tensor.dtype), shape)
    for wrapper in reversed(wrappers[:-1]):
        proto = (helper.make_sequence_type_proto if wrapper == "seq" else helper.make_optional_type_proto)(
            proto
        )
    return helper.make_value_info(tensor.name, proto)
