"""Functions: facts pass both ways, each use has its own, and no call graph takes long."""

from graph import Builder
from tests.analyses.shapes.graphs import codes, coin, grow, infer, shape, with_inputs


def unary(b, name, body):
    f = b.function(name)
    return f.returns(body(f, f.input("x", "float32")))


def test_symbols_and_values_pass_both_ways():
    b, x, y = with_inputs(x=["n", 2], y=[5])
    f = unary(b, "size_of_double", lambda f, t: f.op("Shape", grow(f, t, 0)))
    (first,), (second,) = b.call(f, x, name="first"), b.call(f, y, name="second")
    result = infer(b)
    assert repr(result.tensors[first.name]) == "int32[2] = [2 * n, 2]"
    assert result.tensors[second.name].value == (10,)
    assert shape(result.bodies("second")["size_of_double"], "ConcatV2:0") == [10]


def test_each_use_has_its_own_data_dependent_size():
    b, x, y = with_inputs(x=[4], y=[4])
    f = unary(b, "f", lambda f, t: f.op("Where", t))
    (first,), (second,) = b.call(f, x), b.call(f, y)
    result = infer(b)
    assert shape(result, first)[0] != shape(result, second)[0]


def test_an_error_has_the_path_to_its_node():
    b, x = with_inputs(x=[2, 4])
    inner = unary(b, "inner", lambda f, t: f.op("MatMul", t, t, name="square"))
    outer = unary(b, "outer", lambda f, t: f.call(inner, t, name="deeper")[0])
    b.op("Relu", b.call(outer, x, name="top")[0])
    (error,) = infer(b).diagnostics
    assert (error.node, error.path) == ("top", ("top", "deeper", "square"))
    assert "float32[2, 4] and float32[2, 4]" in error.message


def test_recursion_ends_with_a_warning():
    b, x = with_inputs(x=[2])
    f = b.function("forever")
    f.returns(*f.call(f, grow(f, f.input("x", "float32"), 0), outputs=["float32"]))
    (out,) = b.call(f, x, name="top")
    result = infer(b)
    assert shape(result, out) is None
    assert codes(result) == [("warning", "call-not-followed", "top")]


def test_calls_that_double_at_each_level_are_solved_once_for_their_arguments():
    b, x = with_inputs(x=["n", 3])
    f = unary(b, "f0", lambda f, t: f.op("Transpose", t, [1, 0]))
    for level in range(1, 40):
        f = unary(b, f"f{level}", lambda g, t, f=f: g.call(f, *g.call(f, t))[0])
    (out,) = b.call(f, x)
    result = infer(b)
    assert shape(result, out) == ["n", 3]
    assert not result.diagnostics


def test_a_chain_of_calls_needs_no_python_recursion():
    b, x = with_inputs(x=["n"])
    f = unary(b, "f0", lambda f, t: grow(f, t, 0))
    for level in range(1, 1500):
        f = unary(b, f"f{level}", lambda g, t, f=f: g.call(f, t)[0])
    (out,) = b.call(f, x)
    assert shape(infer(b), out) == ["2 * n"]


def branches(b):
    return {
        "then_branch": unary(b, "t", lambda f, t: grow(f, t, 0)),
        "else_branch": unary(b, "e", lambda f, t: t),
    }


def test_a_constant_condition_leaves_the_other_body_dead():
    b, x = with_inputs(x=["n"])
    out = b.op("If", b.constant(False), [x], Tout=["float32"], name="if", **branches(b))
    result = infer(b)
    assert shape(result, out) == ["n"]
    assert all(fact.dead for fact in result.bodies("if")["then_branch"].tensors.values())


def test_a_condition_on_a_size_gives_an_exact_size():
    b, x = with_inputs(x=["n"])
    exact = b.op("If", b.op("Less", b.op("Size", x), 4), [x], Tout=["float32"], **(both := branches(b)))
    vague = b.op("If", coin(b), [x], Tout=["float32"], **both)
    result = infer(b)
    assert [result.tensors[exact.name].shape_at({"n": n}) for n in (1, 3, 4, 9)] == [(2,), (6,), (4,), (9,)]
    assert result.symbols[shape(result, vague)[0]].kind == "merge"


def test_a_body_that_does_not_fit_its_node_is_an_error():
    b = Builder(domain="ai.onnx", version=18)
    body = b.region()
    body.returns(body.input("only", "int64"))
    b.op("Loop", b.constant(3), None, body=body, name="loop")
    assert codes(infer(b)) == [("error", "bad-body", "loop")]
