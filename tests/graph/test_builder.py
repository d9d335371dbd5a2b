import re
from pathlib import Path

import pytest

from graph import ABSENT, CORE, Builder, FunctionRef, GraphError, TensorType


def test_inputs_keep_their_named_axes():
    builder = Builder()
    x = builder.input("x", "float32", ["batch", -1, None, 3])
    graph = builder.build(x)
    assert graph.inputs == {0: TensorType("float32", ("batch", None, None, 3))}
    assert (graph.nodes["x"].domain, graph.nodes["x"].op, graph.results) == (CORE, "Input", (0,))


@pytest.mark.parametrize(
    ("arguments", "dtype", "shape", "elements"),
    [
        ({"value": 3}, "int32", (), (3,)),
        ({"value": 2**40}, "int64", (), (2**40,)),
        ({"value": [[1, 2.5]]}, "float32", (1, 2), (1.0, 2.5)),
        ({"value": 0.1}, "float32", (), (0.10000000149011612,)),
        ({"value": 1e30, "dtype": "float16"}, "float16", (), (float("inf"),)),
        ({"value": 0.1, "dtype": "bfloat16"}, "bfloat16", (), None),
        ({"value": [True, False]}, "bool", (2,), (True, False)),
        ({"value": ["é", b"\xff"]}, "string", (2,), ("é".encode(), b"\xff")),
        ({"value": [[], []]}, "int32", (2, 0), ()),
        ({"value": 7, "shape": [3]}, "int32", (3,), (7, 7, 7)),
        ({"value": 7, "shape": [2**20, 2**20]}, "int32", (2**20, 2**20), None),
        ({"value": [1, 2], "shape": [2, 1]}, "int32", (2, 1), (1, 2)),
    ],
)
def test_constants(arguments, dtype, shape, elements):
    builder = Builder()
    builder.constant(**arguments, name="c")
    data = builder.build().nodes["c"].attrs["value"]
    assert (data.dtype, data.shape, data.elements(100)) == (dtype, shape, elements)


def test_a_tensorflow_op_is_completed_from_its_signature():
    builder = Builder()
    x = builder.input("x", "float64", [None, 4])
    builder.op("ConcatV2", [x, x, x], 1, name="listed")
    builder.op("ConcatV2", x, x, x, 1, name="flat")
    builder.op("Mul", 2, x, name="scaled")
    builder.op("LeakyRelu", x, alpha=1, name="leaky")
    builder.op("EnsureShape", x, shape=[2, None], name="ensured")
    halves = builder.node("Split", 1, x, num_split=2, name="halves")
    graph = builder.build()
    assert graph.nodes["listed"].attrs == {"N": 3, "T": "float64", "Tidx": "int32"}
    assert graph.operators[graph.node_numbers["listed"]] is graph.operators[graph.node_numbers["flat"]]
    two = graph.nodes[graph.nodes["scaled"].inputs[0].removesuffix(":0")].attrs["value"]
    assert (two.dtype, two.elements(1)) == ("float64", (2.0,))
    assert repr(graph.nodes["leaky"].attrs["alpha"]) == "1.0"
    assert graph.nodes["ensured"].attrs["shape"] == TensorType(None, (2, None))
    assert [(half.name, half.dtype) for half in halves] == [("halves:0", "float64"), ("halves:1", "float64")]


def test_an_input_of_unknown_dtype_does_not_get_the_default():
    builder = Builder()
    assert builder.op("LeakyRelu", builder.input("x")).dtype is None


def test_ops_of_another_domain():
    builder = Builder(domain="toy", version=2)
    x = builder.input("x")
    first, _ = builder.node(
        "fork", x, None, [1, 2], outputs=["int8", None], attrs={"name": "n"}, sizes=[1, 2]
    )
    for factor in (1, 1.0, True):
        builder.op("scale", first, factor=factor, after=[x, "fork"])
    graph = builder.build()
    fork = graph.node_numbers["fork"]
    assert graph.operands[fork][1] == ABSENT
    assert graph.nodes["fork"].attrs == {"name": "n", "sizes": (1, 2)}
    assert (graph.operators[fork].version, graph.operators[fork].output_dtypes) == (2, ("int8", None))
    assert [repr(graph.nodes[name].attrs["factor"]) for name in ("scale", "scale_1", "scale_2")] == [
        "1",
        "1.0",
        "True",
    ]
    assert graph.nodes["scale"].controls == ("x", "fork")


def test_a_loop_closes_through_a_back_edge():
    builder = Builder()
    entered = builder.op("Enter", builder.input("x", "int32", []), frame_name="loop")
    again = builder.back_edge()
    head = builder.op("Merge", entered, again, name="head")
    with pytest.raises(GraphError, match="'head': a back edge was never connected"):
        builder.build()
    builder.connect(again, builder.op("NextIteration", builder.op("AddV2", head, 1), name="next"))
    assert builder.build().nodes["head"].inputs == ("Enter:0", "next:0")


def test_functions_as_calls_and_attributes():
    builder = Builder()
    double = builder.function("double")
    a = double.input("a", "float32")
    double.returns(double.op("AddV2", a, a))
    x = builder.input("x", "float32", [2])
    (called,) = builder.call(double, x)
    builder.node("If", True, [called], then_branch=double, else_branch=double, Tout=["float32"])
    builder.node("PartitionedCall", [], f=double, Tout=[], name="bare")
    graph = builder.build()
    assert called.dtype == "float32"
    assert graph.operators[graph.node_numbers["double"]].callee == FunctionRef("double")
    assert graph.nodes["If"].attrs["Tin"] == ("float32",)
    assert graph.nodes["bare"].inputs == ()
    body = graph.function(graph.nodes["If"].attrs["then_branch"])
    assert (body.parameters, body.results, body.nodes["a"].op) == ((0,), (1,), "Parameter")
    assert body.function(FunctionRef("double")) is body


def test_regions_capture_through_every_level():
    builder = Builder(domain="toy")
    flag, x = builder.input("flag", "bool", []), builder.input("x", "float32", [2])
    outer = builder.region()
    inner = outer.region()
    inner.returns(x)
    outer.returns(outer.op("when", flag, body=inner))
    builder.op("when", flag, body=outer, name="top")
    graph = builder.build()
    assert graph.nodes["top"].inputs == ("flag:0", "flag:0", "x:0")
    assert graph.operators[-1].captured == 2
    region = graph.nodes["top"].attrs["body"]
    assert {region.tensor_names[tensor]: place for tensor, place in region.captures.items()} == {
        "flag:0": 1,
        "x:0": 2,
    }
    assert region.parameters == ()
    innermost = region.nodes["when"].attrs["body"]
    assert region.nodes["when"].inputs[innermost.captures[innermost.results[0]]] == "x:0"


def test_a_built_graph_does_not_change():
    builder = Builder()
    x = builder.input("x", "float32")
    graph = builder.build()
    builder.op("Neg", x)
    assert (len(graph.nodes), len(builder.build().nodes)) == (1, 2)


def plain_cycle(builder, x):
    again = builder.back_edge()
    builder.connect(again, builder.op("AddV2", x, again))
    builder.build()


def endless_regions(builder, x):
    while True:
        builder = builder.region()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda b, x: b.input("x"), "'x': duplicate name"),
        (lambda b, x: b.input("y", shape=[-2]), "'y': an axis is a size"),
        (lambda b, x: b.constant([[1], [1, 2]]), "differ in length"),
        (lambda b, x: b.constant(300, "uint8"), "300 is not a value of uint8"),
        (lambda b, x: b.constant([1, 2], shape=[3]), "do not fill"),
        (lambda b, x: b.weight("float32", [-1]), "unknown size"),
        (lambda b, x: b.op("AddV2", x), r"takes the inputs \(x, y\), but is given 1"),
        (lambda b, x: b.op("AddN", x, x, N=3), "too few inputs"),
        (lambda b, x: b.op("Cast", x), "attribute 'DstT' of 'Cast' is missing"),
        (lambda b, x: b.op("Cast", x, DstT="float"), "must be 'type'"),
        (lambda b, x: b.op("MatMul", x, x, transpose=True), "has no attribute 'transpose'"),
        (lambda b, x: b.op("Custom", x, table={}), "cannot be an attribute"),
        (lambda b, x: b.op("NoOp"), "has no output"),
        (lambda b, x: b.op("Neg", x, after=["nobody"]), "no node of this graph"),
        (lambda b, x: Builder().op("Neg", x), "belongs to another graph"),
        (lambda b, x: b.function("f").op("Neg", x), "belongs to another graph"),
        (lambda b, x: b.function("f").returns().input("late"), "already returned"),
        (lambda b, x: b.call(b.function("f")), "has not returned yet"),
        (lambda b, x: b.call(b.function("f").returns(), x), "too many inputs"),
        (lambda b, x: (b.function("f"), b.build()), "'f' has not returned"),
        (lambda b, x: b.op("Custom", body=b.region()), "must return before"),
        (lambda b, x: b.connect(x, x), "not an open back edge"),
        (plain_cycle, "cycle of 1 node"),
        (endless_regions, "nested more than"),
    ],
)
def test_mistakes(mistake, message):
    builder = Builder()
    with pytest.raises(GraphError, match=message):
        mistake(builder, builder.input("x", "float32"))


def test_the_manuals_examples_run():
    manual = (Path(__file__).parents[2] / "docs" / "graphs.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual.partition("## Building a graph")[2], re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
