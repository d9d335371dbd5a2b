"""Models to draw."""

from itertools import product

from onnx import TensorProto, helper

from tests.cli.running import FLOAT, constant, dims, monoflow, node, placeholder, saved
from tests.graph.samples import meta_graph, saved_model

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


def exported(folder, key):
    """As PyTorch's dynamo exporter writes it: names that say nothing, with the modules beside them."""
    nodes, before = [], "ids"
    for layer, part, step in product(range(4), ["attention", "mlp"], range(6)):
        name = f"relu_{len(nodes)}"
        nodes.append(helper.make_node("Relu", [before], [before := name], f"node_{name}"))
        modules = ["", "model", f"model.layers.{layer}", f"model.layers.{layer}.{part}"]
        modules += [f"{modules[-1]}.gate"] if step == 0 else []
        notations = {"namespace": "/".join(f"{each}: Class" for each in [*modules, name])}
        nodes[-1].metadata_props.add(key=key, value=notations.get(key, str([*modules, name])))
    nodes.append(helper.make_node("Add", [before, "bias"], ["logits"], "node_add"))
    (folder / "tiny").mkdir()
    inputs = [_floats("bias", 8), _floats("ids", "n", 8)]
    return _saved_onnx(folder / "tiny" / "model.onnx", nodes, inputs, "logits")


def flat(folder):
    """No scopes and no modules, and a mask that every layer reads."""
    nodes, before = [], "x"
    for number, op in enumerate(["Mul", *["Identity"] * 10, "Softmax", "Tanh"] * 16):
        operands = [before, "mask"] if op == "Mul" else [before]
        nodes.append(helper.make_node(op, operands, [before := f"val_{number}"], f"node_{number}"))
    axes = ["a_batch_with_a_long_name", "a_sequence_with_a_long_name", "a_width_with_a_long_name"]
    return _saved_onnx(folder / "flat.onnx", nodes, [_floats("x", *axes), _floats("mask", *axes)], before)


def served(folder):
    """A SavedModel as Keras writes it: two signatures, each a wrapper of one function, and restoring."""

    def call(name, function, *inputs):
        types = {"Tin": "list { type: DT_FLOAT type: DT_RESOURCE }", "Tout": f"list {{ {FLOAT} }}"}
        return node(name, "StatefulPartitionedCall", *inputs, f=f'func {{ name: "{function}" }}', **types)

    def function(name, result, *nodes):
        body = "".join(nodes) + node("Identity", "Identity", result, "^NoOp", T=FLOAT)
        return f"""function {{ signature {{ name: "{name}" input_arg {{ name: "x" {FLOAT} }}
            input_arg {{ name: "unknown" type: DT_RESOURCE }} output_arg {{ name: "out" {FLOAT} }} }}
            {body.replace("node {", "node_def {")} ret {{ key: "out" value: "Identity:output:0" }} }}"""

    def signature(key):
        return f"""signature_def {{ key: "{key}" value {{
            inputs {{ key: "features" value {{ name: "{key}_x:0" }} }}
            outputs {{ key: "scores" value {{ name: "{key}_call:0" }} }} }} }}"""

    keys, shape = ["serve", "serving_default"], f"shape {{ {dims(8, 5)} }}"
    wrapper = function(
        "wrapper", "call:output:0", call("call", "model", "x", "unknown"), node("NoOp", "NoOp", "^call")
    )
    model = function(
        "model",
        "product:product:0",
        node("read", "ReadVariableOp", "unknown", dtype=FLOAT),
        node("product", "MatMul", "x", "read:value:0", T=FLOAT),
        node("NoOp", "NoOp", "^read"),
    )
    nodes = [
        node("dense/kernel", "VarHandleOp", dtype=FLOAT, shape=shape, shared_name='s: "dense/kernel"'),
        node("dense/kernel/Read", "ReadVariableOp", "dense/kernel", dtype=FLOAT),
        node("saver_filename", "Placeholder", dtype="type: DT_STRING", shape="shape {}"),
        node("names", "Placeholder", dtype="type: DT_STRING", shape=f"shape {{ {dims(1)} }}"),
        node("restore", "RestoreV2", "saver_filename", "names", "names", dtypes=f"list {{ {FLOAT} }}"),
        *(placeholder(f"{key}_x", -1, -1) for key in keys),
        *(call(f"{key}_call", "wrapper", f"{key}_x", "dense/kernel") for key in keys),
    ]
    graph_def = f"{''.join(nodes)} library {{ {wrapper} {model} }} versions {{ producer: 1882 }}"
    (folder / "served").mkdir()
    text = saved_model(meta_graph(graph_def, rest="".join(map(signature, keys))))
    (folder / "served" / "saved_model.pbtxt").write_text(text)
    return folder / "served"


def listing(folder):
    nodes = [
        helper.make_node("SequenceConstruct", ["x", "x"], ["items"], "make"),
        helper.make_node("SequenceLength", ["items"], ["length"], "count"),
    ]
    return _saved_onnx(folder / "model.onnx", nodes, [_floats("x", "n", 3)], "length")
