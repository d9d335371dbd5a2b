"""Models to draw."""

from onnx import TensorProto, helper

from tests.cli.running import FLOAT, constant, monoflow, node, placeholder, saved

AWKWARD_NAMES = {
    'say "hi" \\': 'say "hi" \\',
    "\\N \\l \\n &amp; {a|b}": "\\N \\l \\n &amp; {a|b}",
    "</script><script>ran=1</script>": "</script><script>ran=1</script>",
    "<!--<script><img src=x onerror=ran=1>": "<!--<script><img src=x onerror=ran=1>",
    "$data ${script} `é` 🙂": "$data ${script} `é` 🙂",
    "a\x00\x1b[2J\n\u2028\u202e": "a\\x00\\x1b[2J\\n\\u2028\\u202e",
    "__proto__": "__proto__",
}
"""Each with the text that shows for it."""


def drawn(model, target, *options, status=0):
    run = monoflow("view", model, "-o", target, *options)
    assert run.status == status, run.err
    return target


def chain(folder, names, *more):
    """x and then a Relu for each name."""
    links = (node(name, "Relu", before, T=FLOAT) for before, name in zip(["x", *names], names))
    return saved(folder, placeholder("x", -1, 8), *links, *more)


def layered(folder):
    """Twelve scopes of twenty nodes, with an error in one."""
    names = [f"layer{layer}/relu{step}" for layer in range(12) for step in range(20)]
    weight = constant("layer9/weight", 0, 5, 5, dtype="FLOAT")
    return chain(
        folder, names, weight, node("layer9/bad", "MatMul", "layer9/relu3", "layer9/weight", T=FLOAT)
    )


def unruly(folder):
    """A branch that is never taken, a control edge, and two nodes of an op with no rule."""
    truth = "tensor { dtype: DT_BOOL tensor_shape {} bool_val: true }"
    return saved(
        folder,
        placeholder("x", -1, 8),
        node("yes", "Const", dtype="type: DT_BOOL", value=truth),
        node("switch", "Switch", "x", "yes", T=FLOAT),
        node("never", "Relu", "switch:0", T=FLOAT),
        node("first", "Mystery", "switch:1"),
        node("second", "Mystery", "x", "^first"),
        node("after", "Relu", "second", T=FLOAT),
    )


def _saved_onnx(path, nodes, inputs, output):
    body = helper.make_graph(nodes, "main", inputs, [helper.make_empty_tensor_value_info(output)])
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("custom", 1)]
    path.write_bytes(helper.make_model(body, opset_imports=opsets).SerializeToString())
    return path


def _floats(name, *axes):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, axes)


def branching(folder):
    """Both branches have a node `sum`, and only the second one fails."""

    def branch(other):
        add = helper.make_node("Add", ["x", other], ["total"], name="sum")
        return helper.make_graph([add], other, [], [helper.make_empty_tensor_value_info("total")])

    choice = helper.make_node("If", ["c"], ["out"], "if", then_branch=branch("x"), else_branch=branch("y"))
    inputs = [
        helper.make_tensor_value_info("c", TensorProto.BOOL, []),
        _floats("x", "n", 3),
        _floats("y", "n", 4),
    ]
    return _saved_onnx(folder / "model.onnx", [choice], inputs, "out")


def awkward(folder):
    """Each name is that of a node, a tensor, an op and an attribute. The file's name is awkward too."""
    nodes = [
        helper.make_node(name, [before], [name], name, domain="custom", **{name: name.encode() + b"\xff"})
        for before, name in zip(["x", *AWKWARD_NAMES], AWKWARD_NAMES)
    ]
    return _saved_onnx(folder / '<b>"&\udcff.onnx', nodes, [_floats("x", "<i>", 3)], nodes[-1].name)
