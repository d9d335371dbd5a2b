"""Seeded random edits of an `onnx_ir` model. Each returns the nodes that it touched.

They need not keep the model's meaning, or even let it run: an analysis has an answer either way.
"""

import numpy as np
import onnx_ir as ir

import analyses
import graph

EDITS = []
_TENSOR_OPS = [
    *("Concat<axis = 0>({x}, {y})", "Concat<axis = 1>({x}, {y})", "Add({x}, {y})", "MatMul({x}, {y})"),
    *("Gemm({x}, {y})", "Relu({x})", "Transpose({x})", "Reshape({x}, to)", "Slice({x}, first, second)"),
    *("Gather({x}, {i})", "Gather(table, {i})", "Compress<axis = 0>({x}, mask)"),
]
_INDEX_OPS = ["Add({i}, one)", "Mul({i}, {j})", "Concat<axis = 0>({i}, {j})", "Unique({i})", "Shape({x})"]


def demanding_model(rng):
    """Its nodes tie symbols together, demand ranks and check indices, so that an analysis learns much."""
    tensors, indices, lines = ["a", "b", "c", "unranked"], ["places"], []
    for number in range(rng.randint(3, 8)):
        names, ops = (indices, _INDEX_OPS) if rng.random() < 0.3 else (tensors, _TENSOR_OPS)
        operands = dict(zip("xyij", rng.choices(tensors, k=2) + rng.choices(indices, k=2)))
        lines.append(f"{rng.choice(['', '[same]'])} v{number} = {rng.choice(ops).format(**operands)}")
        names.append(f"v{number}")
    return ir.from_onnx_text(f"""<ir_version: 10, opset_import: ["" : 18]>
        g (float[n, k] a, float[p, q] b, float[?, 4] c, float[] unranked, bool[?] mask, float[48, 4] table)
        => (v0) <int64[2] to = {{-1, 4}}, int64 zero = {{0}}, int64 one = {{1}},
        int64[1] first = {{0}}, int64[1] second = {{1}}>
        {{ sizes = Shape(a) rows = Gather(sizes, zero) places = Range(zero, rows, one)
        {" ".join(lines)} }}""")


def edit(weight):
    return lambda function: EDITS.extend([function] * weight) or function


def constant(numbers, dtype=np.int64):
    return ir.node("Constant", [], {"value": ir.tensor(np.array(numbers, dtype))})


def insert(reader, place, *nodes):
    """The last of the nodes now gives this input of the reader."""
    reader.prepend(nodes)
    reader.replace_input_with(place, nodes[-1].outputs[0])
    return [*nodes, reader]


def any_use(rng, nodes):
    uses = [(node, place, x) for node in nodes for place, x in enumerate(node.inputs) if x is not None]
    return rng.choice(uses)


def earlier_values(node):
    nodes = list(node.graph)
    made = [x for other in nodes[: nodes.index(node)] for x in other.outputs if x.name]
    return [*node.graph.inputs, *node.graph.initializers.values(), *made]


@edit(6)
def insert_unary(rng, nodes):
    reader, place, x = any_use(rng, nodes)
    op = rng.choice(["Identity"] * 6 + ["Abs", "Neg", "Transpose", "NonZero", "Squeeze", "Custom"])
    return insert(reader, place, ir.node(op, [x]))


@edit(3)
def insert_with_constant(rng, nodes):
    reader, place, x = any_use(rng, nodes)
    op, numbers = rng.choice(
        [("Add", 1), ("Mul", 2), ("Mod", 3), ("Gather", [0]), ("Gather", [2]), ("Reshape", [-1, 2])]
    )
    second = constant(numbers)
    return insert(reader, place, second, ir.node(op, [x, second.outputs[0]]))


@edit(2)
def add_unused(rng, nodes):
    reader, _, x = any_use(rng, nodes)
    op = rng.choice(["Add", "Max", "Gather", "MatMul"])
    reader.prepend(node := ir.node(op, [x, rng.choice([x, *earlier_values(reader)])]))
    return [node]


@edit(4)
def replace_with_copy(rng, nodes):
    old = rng.choice(nodes)
    new = ir.node(old.op_type, old.inputs, old.attributes, domain=old.domain, num_outputs=len(old.outputs))
    ir.convenience.replace_nodes_and_values(old.graph, old, [old], [new], old.outputs, new.outputs)
    return [old, new]


@edit(5)
def bypass(rng, nodes):
    inserted = [node for node in nodes if (node.name or "").startswith("node_")]
    node, _, x = any_use(rng, [node for node in inserted or nodes if node.inputs] or nodes)
    if any(output.is_graph_output() for output in node.outputs):
        return []
    readers = node.successors()
    for output in node.outputs:
        output.replace_all_uses_with(x)
    node.graph.remove(node, safe=True)
    return [node, *readers]


@edit(2)
def remove_unused(rng, nodes):
    node = rng.choice([node for node in nodes if not node.successors()])
    if node.graph is not nodes[0].graph or len(nodes) < 3:
        return []
    for output in node.outputs:
        while output in node.graph.outputs:
            node.graph.outputs.remove(output)
    node.graph.remove(node, safe=rng.random() < 0.5)
    return [node]


@edit(2)
def rewire(rng, nodes):
    reader, place, x = any_use(rng, nodes)
    reader.replace_input_with(place, rng.choice([x, *earlier_values(reader)]))
    return [reader]


@edit(1)
def change_op(rng, nodes):
    node = rng.choice(nodes)
    swaps = {"Add": "Sub", "Sub": "Add", "Mul": "Add", "Identity": "Abs", "Abs": "Neg", "Neg": "Identity"}
    node.op_type = swaps.get(node.op_type, node.op_type)
    return [node]


@edit(1)
def change_attribute(rng, nodes):
    node = rng.choice(nodes)
    for attribute in [each for each in node.attributes.values() if each.type == ir.AttributeType.INT][:1]:
        if rng.random() < 0.5:
            node.attributes.add(ir.AttrInt64(attribute.name, attribute.value + rng.choice([-1, 1])))
        else:
            del node.attributes[attribute.name]
    return [node]


@edit(3)
def change_constant(rng, nodes):
    reader, _, x = any_use(rng, nodes)
    tensor = ir.convenience.get_const_tensor(x)
    if tensor is None or tensor.dtype != ir.DataType.INT64 or not tensor.size:
        return []
    if isinstance(tensor, ir.Tensor):
        tensor.numpy().flat[0] += rng.choice([-1, 1])
    elif x.producer() is None:
        x.const_value = ir.tensor(np.array(tensor.numpy() + 1))
    return [reader]


@edit(1)
def rename(rng, nodes):
    node, other = rng.choice(nodes), rng.choice(nodes)
    if rng.random() < 0.5:
        node.name = rng.choice(["", other.name, *(x.name for x in node.graph.inputs[:1])])
    else:
        node.outputs[0].name = rng.choice([other.outputs[0].name, f"renamed_{rng.randrange(9)}"])
    return [node]


@edit(1)
def move(rng, nodes):
    node = rng.choice(nodes)
    if rng.random() < 0.5:
        node.graph.append(node)
    else:
        node.graph.sort()


@edit(1)
def redeclare(rng, nodes):
    _, _, x = any_use(rng, nodes)
    if x.type is None:
        x.dtype = ir.DataType.FLOAT
    x.shape = ir.Shape([rng.choice([size, size, "n", None, 2]) for size in x.shape or [3]])


def random_edit(rng, model):
    """The nodes that were touched, or None if the edit was of more than nodes."""
    nodes = list(model.graph.all_nodes() if rng.random() < 0.3 else model.graph)
    bodies = [node for function in model.functions.values() for node in function]
    nodes = bodies if bodies and rng.random() < 0.1 else nodes
    has_uses = any(x is not None for node in nodes for x in node.inputs)
    try:
        return rng.choice(EDITS)(rng, nodes) if has_uses else []
    except (IndexError, ValueError):  # nothing to choose from, or a cycle to sort
        return None


def disagreements(shapes, model, **options):
    """With a fresh analysis, in which the values of the top-level graph stand in the model's order."""
    fresh = analyses.infer_shapes(graph.from_onnx_ir(model), **options)
    constants = list(model.graph.initializers.values())
    made = [x for node in model.graph for x in node.outputs if x.name or x.uses() or x.is_graph_output()]
    values = [*(x for x in model.graph.inputs if x not in constants), *constants, *made]
    found = [
        f"{name}: {shapes.get(value)!r}, not {fact!r}"
        for value, (name, fact) in zip(values, fresh.tensors.items(), strict=True)
        if repr(shapes.get(value)) != repr(fact)
    ]
    inner = {repr(fact) for fact in fresh.all_tensors.values()}
    found += [f"{value.name}: {fact!r}" for value, fact in shapes.items() if repr(fact) not in inner]
    if (shapes.requires, shapes.assumes) != (fresh.requires, fresh.assumes):
        found.append(f"{shapes.requires} and {shapes.assumes}, not {fresh.requires} and {fresh.assumes}")
    return found
