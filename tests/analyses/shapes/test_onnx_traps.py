"""ONNX models on which a plausible claim is false, or a true one is hard to reach, run for real."""

import numpy as np
import pytest

import analyses
import graph
import lattice
from tests.oracle import claims
from tests.oracle.onnx_runs import annotated, new_complaints, onnx, run, watched


def parsed(text, opset=18):
    return onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": {opset}]>\n{text}')


def checked(model, *runs):
    """The result, once it has been seen to hold for inputs of these shapes, and to do no harm when stored."""
    names = [each.name for each in model.graph.input]
    feeds = [
        {name: x if isinstance(x, np.ndarray) else np.ones(x, np.float32) for name, x in zip(names, run)}
        for run in runs
    ]
    result = analyses.infer_shapes(graph.from_proto(model))
    written = annotated(model, result)
    for proto, optimised in ((model, False), (model, True), (written, True)):
        _, results, failure = run(proto, dict(enumerate(feeds)), optimised)
        assert len(results) == len(feeds), failure
        assert claims.faults(result.to_json(), [watched(feeds[at] | results[at]) for at in results]) == []
    assert (new_complaints(model, written), lattice.verify(result)) == ([], [])
    return result


def notes(result):
    return [each.code for each in result.diagnostics]


@pytest.mark.parametrize("name", ["0", "-2", "2*3", "None", "unknown", "*"])
def test_a_name_that_is_no_name_ties_nothing(name):
    model = parsed("g (float[a, b] x) => (float[?, ?] y, int64[2] s) { y = Relu(x) s = Shape(y) }")
    for axis in model.graph.input[0].type.tensor_type.shape.dim:
        axis.dim_param = name
    result = checked(model, [(4, 9)])
    assert (repr(result.tensors["y"]), notes(result)) == ("float32[x_0, x_1]", [])


@pytest.mark.parametrize("name", ["n", "n + 1"])
def test_a_name_that_is_believed_has_a_note(name):
    model = parsed("g (float[n] x, float[m] z) => (float[?] y) { y = Concat<axis=0>(x, z) }")
    assert notes(checked(model, [(2,), (5,)])) == []
    model.graph.input[1].type.tensor_type.shape.dim[0].dim_param = name
    (note,) = analyses.infer_shapes(graph.from_proto(model)).diagnostics
    assert (note.severity, note.code, repr(name) in note.message) == ("note", "axis-names-trusted", True)


def test_a_newer_opset_has_a_warning():
    model = parsed("g (float[n] x) => (float[?] y) { y = Relu(x) }", opset=99)
    assert notes(analyses.infer_shapes(graph.from_proto(model))) == ["unknown-opset"]


SIZES = "one = Constant<value_ints=[1]>() n = Shape(x) m = Shape(z) less = Sub(m, one)"


@pytest.mark.parametrize("op", ["Div", "Mod"])
def test_a_divisor_that_a_branch_guards_may_be_zero(op):
    model = parsed(f"""g (float[n] x, float[m] z) => (float[?] y) {{ {SIZES} many = Greater(m, one)
        k = If(many) <then_branch = t () => (int64[1] q) {{ q = {op}(n, less) }},
                      else_branch = e () => (int64[1] r) {{ r = Identity(n) }}>
        y = ConstantOfShape(k) }}""")
    result = checked(model, [(6,), (1,)], [(7,), (3,)])
    assert result.shapes_at({"n": 6, "m": 1})["y"] == (6,)


def test_a_divisor_in_a_loop_with_no_trips_may_be_zero():
    model = parsed(f"""g (float[n] x, float[m] z) => (float[?] y) {{ {SIZES} trips = Squeeze(less)
        y = Loop(trips, "", x)
        <body = b (int64 i, bool c, float[?] s) => (bool d, float[?] t) {{
            d = Identity(c) q = Div(n, less) more = ConstantOfShape(q) t = Concat<axis=0>(s, more) }}> }}""")
    assert checked(model, [(6,), (1,)], [(7,), (3,)]).shapes_at({"n": 6, "m": 1})["y"] in ((6,), (None,))


def test_the_counter_and_the_condition_have_the_rank_that_the_body_declares():
    model = parsed("""g (float[n] x) => (int64[?, ?] is, bool[?, ?] cs) { trips = Size(x)
        is, cs = Loop(trips, "")
        <body = b (int64[1] i, bool[1] c) => (bool[1] d, int64[1] j, bool[1] e) {
            d = Identity(c) j = Identity(i) e = Identity(c) }> }""")
    result = checked(model, [(3,)], [(20,)])
    assert (repr(result.tensors["is"]), repr(result.tensors["cs"])) == ("int64[n, 1]", "bool[n, 1]")


@pytest.mark.parametrize(("step", "rank"), [("Relu(x)", 3), ("Squeeze(x)", None)])
def test_a_scan_output_has_a_rank_if_the_runtime_knows_it_too(step, rank):
    model = parsed(f"""g (float[n, 4] x, int64 trips) => (float[] all) {{
        all = Loop(trips, "")
        <body = b (int64 i, bool c) => (bool d, float[] s) {{ d = Identity(c) s = {step} }}> }}""")
    assert checked(model, [(3, 4), np.array(0)], [(3, 4), np.array(2)]).tensors["all"].rank == rank


@pytest.mark.parametrize(
    ("step", "shape"),
    [
        ("t = Concat<axis=0>(s, s)", "[8 * n, m]"),
        ("t = Transpose(s)", "[m, n]"),
        ("zero = Constant<value_ints=[0]>() t = Unsqueeze(s, zero)", "[1, 1, 1, n, m]"),
        ("t = MatMul(s, x)", "[m, m]"),
    ],
)
def test_a_loop_of_a_few_trips_is_followed_exactly(step, shape):
    model = parsed(f"""g (float[n, m] x) => (float[] y) {{ trips = Constant<value_int=3>()
        y = Loop(trips, "", x)
        <body = b (int64 i, bool c, float[] s) => (bool d, float[] t) {{ d = Identity(c) {step} }}> }}""")
    assert repr(checked(model, [(2, 2)]).tensors["y"]) == f"float32{shape}"


def test_a_carried_counter_can_end_such_a_loop():
    model = parsed(
        """g (float[n] x) => (float[] y) {
        yes = Constant<value=bool {1}>() one = Constant<value_int=1>() nine = Constant<value_int=9>()
        last, y = Loop("", yes, one, x)
        <body = b (int64 i, bool c, int64 k, float[] s) => (bool d, int64 l, float[] t) {
            l = Add(k, k) d = Less(l, nine) t = Concat<axis=0>(s, s) }> }"""
    )
    assert repr(checked(model, [(2,)]).tensors["y"]) == "float32[16 * n]"


def test_items_keep_their_own_sizes_through_a_sequence_map():
    model = parsed("""g (float[n, 2] x, float[m, 2] z) => (float[?, ?] last, float[?, ?] all) {
        items = SequenceConstruct(x, z) one = Constant<value_int=1>()
        doubled = SequenceMap(items)
        <body = b (float[?, 2] s) => (float[?, 2] t) { t = Concat<axis=0>(s, s) }>
        last = SequenceAt(doubled, one) all = ConcatFromSequence<axis=0>(doubled) }""")
    result = checked(model, [(3, 2), (5, 2)])
    assert (repr(result.tensors["last"]), repr(result.tensors["all"])) == (
        "float32[2 * m, 2]",
        "float32[2 * m + 2 * n, 2]",
    )


@pytest.mark.parametrize(
    ("opset", "product"), [(9, "com.microsoft.Gelu(h)"), (18, "com.microsoft.FusedMatMul(h, h)")]
)
def test_onnxruntimes_own_inference_learns_nothing_of_a_body(opset, product):
    """Up to opset 10 it wants branches of one shape, and it also checks a branch that is never taken."""
    model = parsed(
        f"""g (float[2, 2] x) => (float[?, ?] y) {{ s = Shape(x) more = Constant<value=int64[2] {{0, 1}}>()
        t = Add(s, more) u = Abs(t) h = ConstantOfShape(u) no = Constant<value=bool {{0}}>()
        y = If(no) <then_branch = a () => (float[] q) {{ q = {product} }},
                    else_branch = b () => (float[] r) {{ r = Identity(x) }}> }}""",
        opset,
    )
    model.opset_import.add(domain="com.microsoft", version=1)
    written = annotated(model, analyses.infer_shapes(graph.from_proto(model)))
    feeds = {0: {"x": np.ones((2, 2), np.float32)}}
    assert [run(each, feeds)[2] for each in (model, written)] == [None, None]


def test_onnxruntime_learns_nothing_of_what_onnx_refuses_anyway():
    """Only onnx follows the shape through the loop, and only the kernel of Gemm takes a vector."""
    model = parsed("""g (float[] x, float[2] v, float[2, 3] w) => (float[?, ?] y) {
        items = SequenceConstruct(v) none = Constant<value_int=0>()
        same = Loop(none, "", items) <body = b (int64 i, bool c, seq(float[]) s) => (bool d, seq(float[]) t) {
            d = Identity(c) t = SequenceInsert(s, x) }>
        row = ConcatFromSequence<axis=0>(same) y = Gemm(row, w) }""")
    checked(model, [(1,), (2,), (2, 3)])


def test_the_optimiser_is_not_told_that_a_tensor_is_empty():
    """It would make the target [-1, 0], and then refuse that."""
    model = parsed("""g (float[n, m] x, float[h] z) => (float[?, ?] y) {
        zero = Constant<value_ints=[0]>() one = Constant<value_ints=[1]>()
        s = Shape(x) none = Sub(s, s) e = Slice(x, none, none) sizes = Shape(e)
        a = Gather(sizes, zero) b = Gather(sizes, one) area = Mul(a, b)
        rows = Shape(z) target = Concat<axis=0>(rows, area) y = Reshape(e, target) }""")
    assert repr(checked(model, [(2, 3), (4,)]).tensors["y"]) == "float32[h, 0]"


def test_a_runtime_gives_no_rank_to_a_convolution_with_an_open_kernel():
    model = parsed("""g (float[1, 1, n] x, int64 trips) => (float[] all) { all = Loop(trips, "")
        <body = b (int64 i, bool c) => (bool d, float[] s) { d = Identity(c) s = Conv(x, x) }> }""")
    assert checked(model, [(1, 1, 3), np.array(0)], [(1, 1, 3), np.array(2)]).tensors["all"].rank is None


@pytest.mark.parametrize("op", ["ReduceSum", "ReduceProd"])
@pytest.mark.parametrize(
    ("dtype", "first", "is_known"),
    [("int64", 2**63 - 1, False), ("int32", 2**31 - 1, False), ("int32", 9, True)],
)
def test_a_total_that_overflows_is_unknown(op, dtype, first, is_known):
    model = parsed(f"""g (float[n] x) => ({dtype}[1] y) {{
        c = Constant<value={dtype}[2] {{{first}, 3}}>() y = {op}(c) }}""")
    assert (checked(model, [(1,)]).tensors["y"].elements not in (None, (None,))) == is_known
