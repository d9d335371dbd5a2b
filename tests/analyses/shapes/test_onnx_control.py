"""ONNX's If, Loop and Scan, against onnxruntime."""

import pytest

from tests.oracle.onnx_harness import Model, check


def shape_of(model, tensor):
    return check(model)["tensors"][tensor.name]["shape"]


def size(model, x, axis):
    return model.op("Gather", model.op("Shape", x), axis)


def loop_body(model, state):
    body = model.body()
    _, going, carried = body.parameter(0, []), body.parameter(True, []), body.parameter(state)
    return body, going, carried


def test_a_counted_loop_gives_the_exact_size_of_what_grows_steadily():
    model = Model(18)
    x = model.input(["n", "m"])
    body, going, carried = loop_body(model, x)
    graph = body.subgraph(going, body.op("Concat", carried, x, axis=0), x)
    grown, history = model.op("Loop", size(model, x, 1), True, x, body=graph, outputs=2)
    assert shape_of(model, grown) == ["m * n + n", "m"]
    assert shape_of(model, history) == ["m", "n", "m"]


def test_what_doubles_gets_a_symbol():
    model = Model(18)
    x = model.input(["n", 2])
    body, going, carried = loop_body(model, x)
    out = model.op(
        "Loop", model.fed(3), True, x, body=body.subgraph(going, body.op("Concat", carried, carried, axis=0))
    )
    report = check(model)
    rows, columns = report["tensors"][out.name]["shape"]
    assert (report["symbols"][rows], columns) == (
        {"tensor": out.name, "axis": 0, "kind": "merge", "low": 1, "high": None},
        2,
    )


@pytest.mark.parametrize("trips", [0, 2])
def test_a_loop_that_may_not_run(trips):
    for limit in (Model.constant, Model.fed):
        model = Model(18)
        x = model.input(["n", 3])
        body, going, carried = loop_body(model, x)
        graph = body.subgraph(going, body.op("Concat", carried, x, axis=0), x)
        grown, _ = model.op("Loop", limit(model, trips), True, x, body=graph, outputs=2)
        assert shape_of(model, grown)[1] == 3


def test_a_sequence_filled_in_a_loop_has_its_length():
    model = Model(18)
    x = model.input(["n", "m"])
    empty = model.op("SequenceEmpty")
    body, going, items = loop_body(model, empty)
    graph = body.subgraph(going, body.op("SequenceInsert", items, x))
    filled = model.op("Loop", size(model, x, 1), True, empty, body=graph)
    assert shape_of(model, model.op("ConcatFromSequence", filled, axis=0, new_axis=1)) == ["m", "n", "m"]


def test_a_condition_on_a_size_is_followed():
    model = Model(18, sizes={"n": [1, 3, 4, 8]})
    x = model.input(["n"])
    short, long = model.body(), model.body()
    doubled = short.subgraph(short.op("Concat", x, x, axis=0))
    out = model.op(
        "If", model.op("Less", size(model, x, 0), 4), then_branch=doubled, else_branch=long.subgraph(x)
    )
    assert check(model, resolved=[out])
