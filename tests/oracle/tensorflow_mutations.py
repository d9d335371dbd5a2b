"""Calls that differ from a valid one in a size, a rank, an integer or an attribute, run on the kernels."""

import re
from copy import deepcopy
from functools import partial
from typing import NamedTuple

import numpy as np

import analyses
import graph
from tests.oracle import isolation, refusals
from tests.oracle.tensorflow_harness import build_model
from tests.oracle.tensorflow_runs import PLAIN, tf, v1

isolation.preload(__name__)

_MAX_OUTPUTS = 64
_NOT_FOR_SIZE = re.compile(
    "invertible|positive definite|decomposition|singular|not converge|timed out"  # the values of a matrix
    "|pos .* out of range|Duplicate tag"  # the text of a string
    "|Op<name="  # an attribute that the op's signature forbids
)
_OTHER_WORDS = {b"SAME": b"VALID", b"VALID": b"SAME"}


class Use(NamedTuple):
    """A graph of one op that reads placeholders, and an array for each."""

    change: str
    graph_def: bytes
    arrays: list


def valid_use(case, op, sizes):
    """None if an input is a handle or a variant, which no array stands for."""
    model, _ = build_model(partial(case.build, op), case.placeholders(), [sizes])
    node = [node for node in model.graph_def.node if node.op == op][-1]
    with tf.Graph().as_default(), v1.Session(config=PLAIN) as session:
        tf.import_graph_def(model.graph_def, name="")
        inputs = list(session.graph.get_operation_by_name(node.name).inputs)
        if not all(tensor.dtype.is_numpy_compatible for tensor in inputs):
            return None
        arrays = session.run(inputs, model.feeds[0]) if inputs else []
    alone = v1.GraphDef(versions=model.graph_def.versions)
    for index, tensor in enumerate(inputs):
        alone.node.add(name=f"x{index}", op="Placeholder").attr["dtype"].type = tensor.dtype.as_datatype_enum
    alone.node.add(name="op", op=op, input=[each.name for each in alone.node], attr=node.attr)
    arrays = [np.asarray(array, tensor.dtype.as_numpy_dtype) for array, tensor in zip(arrays, inputs)]
    return Use("nothing", alone.SerializeToString(), arrays)


def mutations(use):
    for index, array in enumerate(use.arrays):
        for changed in (
            *(_resized(array, shape) for shape in _other_shapes(array.shape)),
            *_renumbered(array),
        ):
            arrays = [*use.arrays[:index], changed, *use.arrays[index + 1 :]]
            yield use._replace(change=f"input {index}", arrays=arrays)
    shapes = [array.shape for array in use.arrays]
    for old in sorted({size for shape in shapes for size in shape}):
        for new in {0, 1, old + 1} - {old}:
            arrays = [_with_size(array, old, new) for array in use.arrays]
            yield use._replace(change=f"each {old}", arrays=arrays)
            if any(map(_is_shape, use.arrays)):
                arrays = [_with_axes(array, old, new) for array in use.arrays]
                yield use._replace(change=f"each axis of {old}", arrays=arrays)
    for shared in sorted({shape for shape in shapes if shape and shapes.count(shape) > 1}):
        for shape in _other_shapes(shared):
            arrays = [_resized(array, shape) if array.shape == shared else array for array in use.arrays]
            yield use._replace(change=f"each shape {shared}", arrays=arrays)
    graph_def = v1.GraphDef.FromString(use.graph_def)
    for name, value in sorted(graph_def.node[-1].attr.items()):
        for other in () if name.startswith("seed") else _other_settings(value):
            changed = deepcopy(graph_def)
            changed.node[-1].attr[name].CopyFrom(other)
            change = f"{name} {' '.join(str(other).split())}"
            yield use._replace(change=change, graph_def=changed.SerializeToString())


def faults(uses):
    """What the reports get wrong: a false error, a false claim of completeness, or a false shape."""
    found = []
    for use, outcome in zip(uses, isolation.failures(_runner, None, uses)):
        failure = outcome if isinstance(outcome, str) else None
        if failure and _NOT_FOR_SIZE.search(failure):
            continue
        try:
            result = analyses.infer_shapes(graph.from_proto(declared := _declared(use)))
        except graph.GraphError as error:  # an attribute counts other inputs than there are
            found += [] if failure else [f"{use.change} runs, but {error}"]
            continue
        objection = next((error.message for error in result.errors), None)
        shapes = {use.change: [array.shape for array in use.arrays]}
        if fault := refusals.Verdict(shapes, failure, objection, not result.unchecked).fault:
            found.append(fault)
        if not (failure or objection or result.unchecked) and (refusal := _import_refusal(declared)):
            found.append(f"{shapes} is called complete, but the import says: {refusal}")
        # A kernel that leaves early may not set its outputs.
        for port, shape in enumerate(() if failure or result.unchecked else outcome):
            claim = result.tensors[f"op:{port}"].shape_at({})
            if claim is not None and not _fits(claim, shape):
                found.append(f"{shapes} gives {shape}, and not {claim}")
    return found


def _fits(claim, shape):
    return len(claim) == len(shape) and all(size in (None, actual) for size, actual in zip(claim, shape))


def _import_refusal(graph_def):
    """Where shapes are declared, a shape function stands before the kernel, and may be stricter."""
    try:
        with tf.Graph().as_default():
            tf.import_graph_def(graph_def)
    except ValueError as error:
        return str(error).split(" for '")[0]
    return None


def _declared(use):
    """Integers become constants, so that their values are known."""
    graph_def = v1.GraphDef.FromString(use.graph_def)
    for node, array in zip(graph_def.node, use.arrays):
        if array.dtype.kind == "i":
            node.op = "Const"
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(array, node.attr["dtype"].type))
        else:
            node.attr["shape"].shape.CopyFrom(tf.TensorShape(array.shape).as_proto())
    return graph_def


def _other_shapes(shape):
    found = [(1, *shape), (*shape, 1), (*shape, 2), shape[1:], shape[:-1], (), (0,)]
    for axis, size in enumerate(shape):
        found += [
            (*shape[:axis], new, *shape[axis + 1 :]) for new in (0, 1, max(size - 1, 0), size + 1, 2 * size)
        ]
    return [other for other in dict.fromkeys(found) if other != shape]


def _resized(array, shape):
    if array.size:
        return np.resize(array, shape)
    return np.full(shape, b"", object) if array.dtype == object else np.zeros(shape, array.dtype)


def _renumbered(array):
    for place in sorted({*range(array.size)[:4], *range(array.size)[-2:]}) if array.dtype.kind == "i" else ():
        for number in _other_numbers(int(array.flat[place])):
            changed = array.copy()
            changed.flat[place] = number
            yield changed


def _other_numbers(number):
    return sorted({-2, -1, 0, 1, number - 1, number + 1, number + 9} - {number})


def _is_shape(array):
    return array.dtype.kind == "i" and array.ndim < 2 and array.any()


def _with_size(array, old, new):
    if _is_shape(array):
        return np.where(array == old, new, array).astype(array.dtype)
    return _with_axes(array, old, new)


def _with_axes(array, old, new):
    return _resized(array, [new if size == old else size for size in array.shape])


def _other_settings(value):
    kind, numbers = value.WhichOneof("value"), list(value.list.i)
    if kind == "i":
        yield from (v1.AttrValue(i=number) for number in _other_numbers(value.i))
    elif kind == "b":
        yield v1.AttrValue(b=not value.b)
    elif value.s in _OTHER_WORDS:
        yield v1.AttrValue(s=_OTHER_WORDS[value.s])
    elif numbers:
        others = [numbers[1:], [*numbers, 1], *(array.tolist() for array in _renumbered(np.array(numbers)))]
        yield from (v1.AttrValue(list={"i": other}) for other in others)


def _runner(_):
    """Runs eagerly, so that no shape function stands before the kernel. Gives the outputs' shapes."""
    from tensorflow.python.eager import context, execute

    def run(use):
        *sources, node = v1.GraphDef.FromString(use.graph_def).node
        inputs = [tf.constant(array, each.attr["dtype"].type) for array, each in zip(use.arrays, sources)]
        named = [(name, _setting(value)) for name, value in node.attr.items() if not value.HasField("tensor")]
        try:
            results = execute.execute(
                node.op.encode(), _MAX_OUTPUTS, inputs, sum(named, ()), context.context()
            )
        except (tf.errors.OpError, ValueError) as error:
            return " ".join(str(error).split("}}", 1)[-1].split())[:200]
        return [tuple(result.shape) for result in results or ()]

    return run


def _setting(value):
    kind = value.WhichOneof("value")
    if kind == "list":
        return [_plain(each) for _, entries in value.list.ListFields() for each in entries]
    return _plain(getattr(value, kind))


def _plain(entry):
    return tf.TensorShape(entry) if hasattr(entry, "dim") else entry
