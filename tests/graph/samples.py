"""Small TensorFlow models as text, and ways to encode and compare them that need no TensorFlow."""

from google.protobuf import text_format

import graph
from graph.tensorflow import message_class

FLOAT = 'attr { key: "T" value { type: DT_FLOAT } }'


def attr(key, value):
    return f'attr {{ key: "{key}" value {{ {value} }} }}'


def node(name, op, inputs=(), *fields, field="node"):
    lines = [f'name: "{name}"', f'op: "{op}"', *(f'input: "{each}"' for each in inputs), *fields]
    return f"{field} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def body_node(*parts):
    return node(*parts, field="node_def")


def placeholder(name="x", shape='dim { size: -1 name: "batch" } dim { size: 4 }'):
    return node(
        name, "Placeholder", [], attr("dtype", "type: DT_FLOAT"), attr("shape", f"shape {{ {shape} }}")
    )


def constant(name, dtype, tensor, **options):
    value = attr("value", f"tensor {{ dtype: {dtype} {tensor} }}")
    return node(name, "Const", [], attr("dtype", f"type: {dtype}"), value, **options)


def library(signature, *body):
    return f"library {{ function {{ signature {{ {signature} }}\n{''.join(body)} }} }}\n"


HALVES = library(
    """name: "halves" input_arg { name: "whole" type_attr: "T" } output_arg { name: "second" type_attr: "T" }
    attr { name: "T" type: "type" }""",
    constant("axis", "DT_INT32", "int_val: 1", field="node_def"),
    body_node(
        "split", "Split", ["axis:output:0", "whole"], attr("T", 'placeholder: "T"'), attr("num_split", "i: 2")
    ),
    'ret { key: "second" value: "split:output:1" }',
)

MODEL = "".join(
    [
        placeholder(),
        node("enter", "Enter", ["x"], FLOAT, attr("frame_name", 's: "boucle é"')),
        node("merge", "Merge", ["enter", "next"], FLOAT, attr("N", "i: 2")),
        constant("go", "DT_BOOL", "bool_val: false"),
        node("switch", "Switch", ["merge", "go"], FLOAT, attr("_class", 'list { s: "loc:@merge" }')),
        node("next", "NextIteration", ["switch:1", "^go"], FLOAT),
        node("exit", "Exit", ["switch"], FLOAT, attr("_output_shapes", "list { shape { dim { size: 9 } } }")),
        node("call", "halves", ["exit"], FLOAT, "experimental_type { type_id: TFT_PRODUCT args {} }"),
        node("custom", "Mystery", ["call"], attr("gain", "f: 0.5")),
        node("y", "LeakyRelu", ["custom:2"]),
        HALVES,
        "versions { producer: 27 }\n",
    ]
)


def meta_graph(graph_def=MODEL, tags=("serve",), rest=""):
    listed = "".join(f'tags: "{tag}" ' for tag in tags)
    return f"meta_info_def {{ {listed}}}\ngraph_def {{\n{graph_def}}}\n{rest}"


def saved_model(*meta_graphs):
    return "saved_model_schema_version: 1\n" + "".join(f"meta_graphs {{\n{each}}}\n" for each in meta_graphs)


def message(text, container="GraphDef"):
    return text_format.Parse(text, message_class(container)())


def encoded(text, container="GraphDef"):
    return message(text, container).SerializeToString()


def read(*parts, container="GraphDef", **options):
    return graph.from_proto(message("".join(parts), container), **options)


def _plain(value):
    if isinstance(value, graph.TensorData):
        return value.dtype, value.shape, value.elements(1000)
    return tuple(map(_plain, value)) if type(value) is tuple else value


def content(model):
    """All that a graph says, whatever the order of its nodes. Getting it decodes everything that is lazy."""
    names = model.tensor_names
    return {
        "nodes": {
            name: each._replace(attrs={key: _plain(value) for key, value in each.attrs.items()})
            for name, each in model.nodes.items()
        },
        "dtypes": {name: each.output_dtypes for name, each in zip(model.node_names, model.operators)},
        "inputs": {names[tensor]: declared for tensor, declared in model.inputs.items()},
        "stored": {names[tensor]: stored for tensor, stored in model.stored_types.items()},
        "full": {model.node_names[number]: tree for number, tree in model.stored_full_types.items()},
    }
