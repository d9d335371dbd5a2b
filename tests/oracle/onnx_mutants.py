"""Changes a valid call a little, in a shape, a constant or an attribute, and asks whether it still runs."""

from typing import NamedTuple

import numpy as np

import analyses
import graph
from tests.oracle import onnx_refusals, refusals
from tests.oracle.isolation import failures
from tests.oracle.onnx_harness import NEWEST_OPSET, _attribute, element_type, helper, onnx
from tests.oracle.onnx_ops_listed import DOMAINS


class Items(NamedTuple):
    """An operand that is a sequence of tensors with these shapes."""

    shapes: list


class Form(NamedTuple):
    """How a model is written. onnxruntime refuses more when it loads one that shows more."""

    declares_shapes: bool = False
    computes_integers: bool = False


FORMS = [Form(declares, computes) for declares in (False, True) for computes in (False, True)]


def mutant(call, rng):
    """The call with one of its operands or attributes changed."""
    name, operands, attributes = call
    keys = [key for key, value in attributes.items() if isinstance(value, int | list | str)]
    places = [place for place, operand in enumerate(operands) if operand is not None]
    chosen = rng.choice(places * 2 + [key for key in keys if key not in ("opset", "outputs")])
    if isinstance(chosen, int):
        changed = None if chosen and rng.random() < 0.05 else _other_operand(operands[chosen], rng)
        return name, (*operands[:chosen], changed, *operands[chosen + 1 :]), attributes
    value, others = attributes[chosen], {key: x for key, x in attributes.items() if key != chosen}
    if rng.random() < 0.8:
        others[chosen] = "odd" if isinstance(value, str) else _other_numbers(value, rng)
    return name, operands, others


def verdicts(call, form):
    """With the very sizes, and with every axis a symbol.

    What only loading refuses, such as an attribute that the op lacks, is not for a reason of size.
    """
    proto, feed = model_of(call, form)
    (failure,) = failures(onnx_refusals.runner, proto.SerializeToString(), [feed])
    loaded, shapes = graph.from_proto(proto), {name: list(x.shape) for name, x in feed.items()}
    names = {name: _axes(name, shape) for name, shape in shapes.items()}
    sizes = {axis: size for name in shapes for axis, size in zip(names[name], shapes[name])}
    may_be_empty = [f"{axis} >= 0" for axis, size in sizes.items() if not size]
    general = analyses.infer_shapes(loaded, inputs=names, assume=may_be_empty)
    return [
        refusals._verdict(analyses.infer_shapes(loaded, inputs=shapes), shapes, {}, failure),
        refusals._verdict(general, shapes, sizes, failure),
    ]


def model_of(call, form):
    """The model, and a feed of zeros."""
    return _Writer(form).model(call)


class _Writer:
    def __init__(self, form):
        self.form, self.nodes, self.inputs, self.stored, self.feed = form, [], [], [], {}

    def model(self, call):
        name, operands, attributes = call
        (prefix, _, op), attributes = name.rpartition("."), dict(attributes)
        opset, outputs = attributes.pop("opset", NEWEST_OPSET), attributes.pop("outputs", 1)
        names = [self._operand(operand) for operand in operands]
        node = helper.make_node(op, names, [f"y{port}" for port in range(outputs)], domain=DOMAINS[prefix])
        node.attribute.extend(_attribute(*item) for item in attributes.items())
        results = [onnx.ValueInfoProto(name=y) for y in node.output]
        body = helper.make_graph([*self.nodes, node], "call", self.inputs, results, self.stored)
        imports = [helper.make_opsetid("", opset), helper.make_opsetid(DOMAINS["ms"], 1)]
        return helper.make_model(body, opset_imports=imports, ir_version=10), self.feed

    def _operand(self, operand):
        if operand is None:
            return ""
        if isinstance(operand, Items):
            return self._node("SequenceConstruct", *map(self._operand, operand.shapes))
        if isinstance(operand, tuple):
            return self._input(*_declared(operand))
        array = np.asarray(operand)
        array = array.astype("float32" if array.size else "int64") if array.dtype == float else array
        if not (self.form.computes_integers and array.dtype == np.int64 and array.size):
            return self._constant(array)
        # Each element is the size of an axis less a number, so that it may seem to have either sign.
        offsets = np.maximum(1 - array, 0) + 2 * (array % 2)
        sizes = [self._node("Shape", self._input([size], "bool")) for size in (array + offsets).flat]
        joined = self._node("Concat", *sizes, axis=0)
        shaped = self._node("Reshape", joined, self._constant(np.array(array.shape, "int64")))
        return self._node("Sub", shaped, self._constant(np.asarray(offsets)))

    def _input(self, shape, dtype):
        name = f"x{len(self.feed)}"
        x = self.feed[name] = np.full(shape, "a", object) if dtype == "string" else np.zeros(shape, dtype)
        axes = _axes(name, shape) if self.form.declares_shapes else None
        self.inputs.append(helper.make_tensor_value_info(name, element_type(x.dtype), axes))
        return name

    def _constant(self, array):
        self.stored.append(onnx.numpy_helper.from_array(array, f"c{len(self.stored)}"))
        return self.stored[-1].name

    def _node(self, op, *operands, **attributes):
        self.nodes.append(helper.make_node(op, operands, [f"t{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]


def _axes(name, shape):
    return [f"{name}_{axis}" for axis in range(len(shape))]


def _declared(operand):
    has_dtype = operand and isinstance(operand[-1], str)
    return (list(operand[:-1]), operand[-1]) if has_dtype else (list(operand), "float32")


def _other_operand(operand, rng):
    if isinstance(operand, Items):
        first, *others = rng.sample(operand.shapes, len(operand.shapes))
        return Items([_other_operand(first, rng), *rng.choice([others, others, [], others * 2])])
    if isinstance(operand, tuple):
        shape, dtype = _declared(operand)
        return (*map(abs, _other_numbers(shape, rng)), dtype)
    if isinstance(operand, np.ndarray):
        return np.array(_other_operand(operand.tolist(), rng), operand.dtype)
    if rng.random() < 0.2:
        return operand[0] if np.ndim(operand) and operand and rng.random() < 0.5 else [operand]
    return _other_numbers(operand, rng)


def _other_numbers(value, rng):
    if not isinstance(value, list):
        return type(value)(rng.choice([0, 1, -1, value - 1, value + 1, value + 2, 2 * value, -value - 2]))
    if not value:
        return [rng.choice([1, 2])]
    if (rows := np.array(value)).ndim > 1:
        longer = np.concatenate([rows, rows], -1), np.concatenate([rows, rows[:1]])
        rows = rng.choice([rows, rows, rows, rows[:-1], rows[..., :-1], *longer])
        if rows.size:
            place = rng.randrange(rows.size)
            rows.flat[place] = _other_numbers(rows.flat[place].item(), rng)
        return rows.tolist()
    place = rng.randrange(len(value))
    longer, other = [value[place], type(value[place])(1)], [_other_numbers(value[place], rng)]
    return [*value[:place], *rng.choice([[], longer, other, other, other]), *value[place + 1 :]]
