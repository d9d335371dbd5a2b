"""Random ONNX models before and after a pass, which is onnxruntime's optimiser or a few random edits."""

from copy import deepcopy
from tempfile import NamedTemporaryFile

import numpy as np

from tests.oracle import onnx_fuzz
from tests.oracle.onnx_runs import onnx, onnxruntime, session_for
from tests.oracle.pairs import Pair

helper, numpy_helper = onnx.helper, onnx.numpy_helper


def random_pair(seed, only=()):
    """The steps that made it, and the pair. There is none for a model that takes a sequence or a map."""
    model = onnx_fuzz.build(seed, only, steps=(1, 2, 3, 5)[seed % 4])
    read = {operand.name for tensor in model.tensors for operand in tensor.operands}
    results = [x for x in model.tensors if x.is_computed and x.name not in read]
    feeds = list(model.feeds(model.runs).values())
    if not results or not all(isinstance(value, np.ndarray) for value in feeds[0].values()):
        return [], None
    before, rng = model.proto(results), model.rng
    if isinstance(_runner(before)(feeds[0]), str):  # onnx's inference refuses some models whose nodes run
        return [], None
    after, edits = deepcopy(before), rng.choices(_EDITS, k=rng.choice([1, 1, 1, 2]))
    for edit in edits:
        edit(after, model, rng)
    steps = [*model.steps, *(edit.__name__ for edit in edits)]
    return steps, Pair(before, after, feeds, _runner, {"assume": model.assumptions()})


def _runner(proto):
    try:
        session = session_for(proto.SerializeToString())
    except Exception as error:  # onnxruntime's errors have no narrower base
        refusal = str(error)
        return lambda feed: refusal
    inputs, outputs = (
        [port.name for port in ports] for ports in (session.get_inputs(), session.get_outputs())
    )

    def run(feed):
        try:
            return dict(zip(outputs, map(_type, session.run(outputs, {name: feed[name] for name in inputs}))))
        except Exception as error:
            return " ".join(str(error).split())[-300:]

    return run


def _type(value):
    if isinstance(value, list):
        return list(map(_type, value))
    return (value.dtype.name, value.shape) if isinstance(value, np.ndarray) else type(value).__name__


def _bodies(body):
    yield body
    for attribute in (attribute for node in body.node for attribute in node.attribute if attribute.g.node):
        yield from _bodies(attribute.g)


def _nodes(proto):
    return [node for body in _bodies(proto.graph) for node in body.node]


def _follow(proto, model, rng, wanted, make):
    """Put nodes after a tensor that is `wanted`. `make` gives each one's op, constants and attributes."""
    places = {name: place for place, node in enumerate(proto.graph.node) for name in node.output}
    if not (found := [x for x in model.tensors if x.name in places and x.has_one_rank and wanted(x)]):
        return
    tensor = rng.choice(found)
    place, name = places[tensor.name], model.name("edited")
    outputs = proto.graph.node[place].output
    outputs[list(outputs).index(tensor.name)] = name
    steps = make(tensor)
    for number, (op, operands, attributes) in enumerate(steps, 1):
        constants = [numpy_helper.from_array(np.array(x, np.int64), model.name("c")) for x in operands]
        proto.graph.initializer.extend(constants)
        result = tensor.name if number == len(steps) else model.name("edited")
        node = helper.make_node(
            op, [name, *(c.name for c in constants)], [result], model.name(op), **attributes
        )
        proto.graph.node.insert(place + number, node)
        name = result


def optimise(proto, model, rng):
    levels, options = onnxruntime.GraphOptimizationLevel, onnxruntime.SessionOptions()
    options.graph_optimization_level = rng.choice([levels.ORT_ENABLE_BASIC, levels.ORT_ENABLE_EXTENDED])
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    with NamedTemporaryFile(suffix=".onnx") as file:
        options.optimized_model_filepath = file.name
        try:
            onnxruntime.InferenceSession(proto.SerializeToString(), options)
        except Exception:
            return
        proto.CopyFrom(onnx.load(file.name))


def rename(proto, model, rng):
    for node in _nodes(proto):
        node.name = model.name("node")
    for axis in (axis for x in proto.graph.input for axis in x.type.tensor_type.shape.dim if axis.dim_param):
        axis.dim_param = {"n": "m", "m": "n"}.get(axis.dim_param, axis.dim_param)


def transpose_twice(proto, model, rng):
    _follow(proto, model, rng, lambda x: x.rank, lambda x: [("Transpose", [], {})] * rng.choice([2, 2, 1]))


def change_values(proto, model, rng):
    op = rng.choice(["Identity", "Neg", "Abs"])
    _follow(proto, model, rng, lambda x: x.dtype in ("float32", "int64"), lambda x: [(op, [], {})])


def cast(proto, model, rng):
    to = rng.choice([onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE, onnx.TensorProto.INT64])
    _follow(
        proto, model, rng, lambda x: x.dtype in ("float32", "int64"), lambda x: [("Cast", [], {"to": to})]
    )


def cut(proto, model, rng):
    def make(x):
        ends = {"starts": [0], "ends": [rng.choice([3, 8, 40, 700, 2**62])], "axes": [rng.randrange(x.rank)]}
        return [("Slice", [], ends) if model.opset < 10 else ("Slice", ends.values(), {})]

    _follow(proto, model, rng, lambda x: x.rank, make)


def reshape_as_traced(proto, model, rng):
    def make(x):
        target = [rng.choice([0, 0, size]) for size in x.shape]
        target[rng.randrange(x.rank)] = rng.choice([-1, 0])
        return [("Reshape", [target], {})]

    _follow(proto, model, rng, lambda x: x.rank, make)


def fold_as_traced(proto, model, rng):
    values = {x.name: x.samples[model.runs[0]] for x in model.tensors if x.is_plain and x.dtype == "int64"}
    if found := [node for node in proto.graph.node if len(node.output) == 1 and node.output[0] in values]:
        node = rng.choice(found)
        value = numpy_helper.from_array(values[node.output[0]])
        node.CopyFrom(helper.make_node("Constant", [], node.output[:], node.name, value=value))


def bypass(proto, model, rng):
    shapes = {x.name: (x.type, x.shape) for x in model.tensors if x.is_plain}
    kept = [n for n in proto.graph.node if n.input and n.output[0] in shapes and len(n.output) == 1]
    if found := [node for node in kept if shapes.get(node.input[0]) == shapes[node.output[0]]]:
        node = rng.choice(found)
        node.CopyFrom(helper.make_node("Identity", node.input[:1], node.output[:], node.name))


def swap_operands(proto, model, rng):
    if found := [node for node in _nodes(proto) if len(node.input) == 2 and all(node.input)]:
        rng.choice(found).input.reverse()


def nudge_attribute(proto, model, rng):
    """The attributes of trees are their weights, in which a wrong value is no fault of size."""
    attributes = [each for node in _nodes(proto) if "Tree" not in node.op_type for each in node.attribute]
    if found := [each for each in attributes if each.ints or (each.HasField("i") and each.name != "to")]:
        attribute, step = rng.choice(found), rng.choice([-1, 1, 1])
        if attribute.ints:
            place = rng.randrange(len(attribute.ints))
            attribute.ints[place] += step * (abs(attribute.ints[place]) < 2**62)
        else:
            attribute.i += step


def nudge_constant(proto, model, rng):
    stored = [tensor for body in _bodies(proto.graph) for tensor in body.initializer]
    if found := [tensor for tensor in stored if tensor.data_type == tensor.INT64 and 0 not in tensor.dims]:
        tensor = rng.choice(found)
        array = numpy_helper.to_array(tensor).copy()
        array.reshape(-1)[rng.randrange(array.size)] += rng.choice([-1, 1])
        tensor.CopyFrom(numpy_helper.from_array(array, tensor.name))


def redeclare(proto, model, rng):
    if axes := [axis for x in proto.graph.input for axis in x.type.tensor_type.shape.dim]:
        axis = rng.choice(axes)
        if axis.dim_param:
            axis.dim_value = rng.randrange(1, 4)
        else:
            axis.dim_param = model.name("size")


def drop_output(proto, model, rng):
    if len(proto.graph.output) > 1:
        del proto.graph.output[rng.randrange(len(proto.graph.output))]


_EDITS = [
    *[optimise, nudge_attribute, nudge_constant] * 3,
    *[change_values, cut, reshape_as_traced, fold_as_traced, bypass] * 2,
    *[rename, transpose_twice, cast, swap_operands, redeclare, drop_output],
]
