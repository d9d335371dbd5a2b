"""Small ONNX models for the reader's tests."""

import pytest

import graph

onnx = pytest.importorskip("onnx")
helper = onnx.helper


def parsed(text, opsets='"" : 18, "local" : 1'):
    return onnx.parser.parse_model(f"<ir_version: 10, opset_import: [{opsets}]> {text}")


def read(text, **options):
    return graph.from_proto(parsed(text, **options))


def untyped(*names):
    return [onnx.ValueInfoProto(name=name) for name in names]


def model_of(nodes=(), inputs=("x",), outputs=(), **fields):
    body = helper.make_graph(nodes, "main", untyped(*inputs), untyped(*outputs), **fields)
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)


def saved(model, folder):
    path = folder / "model.onnx"
    path.write_bytes(model.SerializeToString())
    return path


def producer(body, tensor):
    return body.operators[body.producer(body.tensor_numbers[tensor])]


def operands(body, tensor):
    return body.nodes[body.node_names[body.producer(body.tensor_numbers[tensor])]].inputs


NESTED = """
main (float[n, 2] x, bool c, int64 trips) => (float[n, 2] y, float[] z) <float[1] w = {3}> {
    y = If (c) <
        then_branch = yes () => (float[] a) {
            a = Loop (trips, , x) <body = step (int64 i, bool go, float[m, 2] s) => (bool go, float[] t) {
                t = Mul (s, w)
            }>
        },
        else_branch = no () => (float[] x) {}
    >
    z = local.Scale <by = 2.0> (y)
}
<domain: "local", opset_import: ["" : 17]>
Scale <by> (v, low) => (u) {
    k = Constant <value_float: float = @by> ()
    p = Mul (v, k)
    u = Clip (p, low)
}
"""
