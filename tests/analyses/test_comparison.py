"""`compare` on small pairs. `tests/oracle/pairs.py` holds its verdicts against real runs."""

import pickle

import pytest

from analyses import OptionError, compare, infer_shapes
from analyses.shapes import ShapeRules
from graph import Builder
from tests.analyses.shapes.graphs import coin, cond, loop


def model(build, shape=("n", 8), name="x", **options):
    """`build` makes the one output from the input."""
    b = Builder()
    y = b.op("Identity", build(b, b.input(name, "float32", shape)), name="y")
    return infer_shapes(b.build(y), **options)


def same(b, x):
    return x


def head(length):
    return lambda b, x: b.op("StridedSlice", x, [0], [length], [1])


def grouped(size):
    return lambda b, x: b.op("Reshape", b.op("Reshape", x, [-1, size, 8], name="groups"), [-1, 8])


def found(comparison):
    return comparison.verdict, [(change.kind, change.witness) for change in comparison.changes]


def test_axes_correspond_by_position_and_sizes_by_value():
    def halves(b, x):
        odd, even = (b.op("StridedSlice", x, [start], [0], [2], end_mask=1) for start in (0, 1))
        return b.op("ConcatV2", [odd, even], 0)

    assert found(compare(model(same, ("n", "m")), model(halves, ("m", "n")))) == ("preserved", [])


def test_a_difference_at_large_sizes_gets_the_least_witness():
    comparison = compare(model(same), model(lambda b, x: b.op("Neg", head(100_000)(b, x))))
    assert found(comparison) == ("broken", [("shape", {"x:0": (100_001, 8)})])
    (change,) = comparison.to_json()["changes"]
    assert (change["tensor"], change["before"], change["after"]) == ("y:0", ["n", 8], ["min(n, 100000)", 8])
    assert pickle.loads(pickle.dumps(comparison)) == comparison


def test_an_output_may_be_named_by_its_node():
    assert compare(model(same, outputs=["y"]), model(head(9), outputs=["y"])).verdict == "broken"


def test_only_the_first_models_sizes_count():
    assert compare(model(same, assume="n <= 9"), model(head(9))).verdict == "preserved"
    assert compare(model(same), model(head(9), assume="n <= 9")).verdict == "broken"
    at_least_one = model(lambda b, x: b.op("Tile", b.op("Max", x, [0], keep_dims=True), [1, 1]))
    assert compare(model(head(1)), at_least_one).verdict == "preserved"
    assert found(compare(model(head(1), assume="n >= 0"), at_least_one))[1] == [("shape", {"x:0": (0, 8)})]


def test_narrowing_breaks_and_widening_does_not():
    narrowed = compare(model(grouped(2)), model(grouped(4)))
    assert found(narrowed) == ("broken", [("narrowed", {"x:0": (2, 8)})])
    assert narrowed.changes[0].path == ("groups",)
    assert found(compare(model(grouped(4)), model(grouped(2)))) == (
        "preserved",
        [("widened", {"x:0": (2, 8)})],
    )


@pytest.mark.parametrize(("shape", "witness"), [((1, 8), (2, 8)), (("n", 8, 1), (1, 8)), (("n", 9), (1, 8))])
def test_a_declaration_narrows(shape, witness):
    assert found(compare(model(same), model(same, shape)))[1][0] == ("narrowed", {"x:0": witness})


def test_an_input_of_unknown_rank():
    assert compare(model(same, None), model(same, None)).verdict == "preserved"
    assert compare(model(same), model(same, None)).verdict == "preserved"
    assert found(compare(model(same, None), model(same)))[1][0] == ("narrowed", {"x:0": (2, 3)})


def test_the_first_node_that_differs_is_named():
    def chain(length, dtype):
        def build(b, x):
            cut = b.op("StridedSlice", b.op("Relu", x, name="early"), [0], [length], [1], name="cut")
            return b.op("Neg", b.op("Cast", b.op("Abs", cut, name="late"), DstT=dtype, name="cast"))

        return model(build)

    for after, kind, node in ((chain(4, "float32"), "shape", "cut"), (chain(5, "float16"), "dtype", "cast")):
        assert [(c.kind, c.path) for c in compare(chain(5, "float32"), after).changes] == [(kind, (node,))]


def test_the_interface():
    before, renamed = model(same), model(same, name="z")
    assert [c.message for c in compare(before, renamed).changes if c.witness] == ["the input z:0 is new"]
    assert found(compare(before, renamed, match={"x": "z"})) == ("preserved", [])
    with pytest.raises(OptionError, match="'x' and 'y' are not two inputs, nor two outputs"):
        compare(before, renamed, match={"x": "y"})
    b = Builder()
    folded = infer_shapes(b.build(b.op("Identity", b.constant(2, "int32"), name="y")))
    assert found(compare(model(lambda b, x: b.op("Rank", x)), folded)) == ("preserved", [("interface", None)])
    with pytest.raises(TypeError, match="not a Graph"):
        compare(before.graph, before.graph)


def filtering(*ops, threshold=0.5):
    def build(b, x):
        for op in ops:
            x = b.op(op, x)
        return b.op("Where", b.op("Less", x, threshold), name="kept")

    return model(build)


def test_sizes_that_data_decide_match_only_if_computed_alike():
    assert compare(filtering("Abs"), filtering("Identity", "Abs", "Identity")).verdict == "preserved"
    assert compare(filtering(), filtering("Relu")).verdict == "unknown"
    assert compare(filtering(), filtering(threshold=0.7)).verdict == "unknown"


def test_two_random_draws_are_not_one():
    def drawn(second):
        def build(b, x):
            draws = [b.op("RandomUniform", [5], dtype="float32", name=name) for name in ("first", "second")]
            counts = [b.op("Where", b.op("Less", draws[index], 0.5)) for index in (0, second)]
            return b.op("AddN", counts)

        return model(build)

    assert compare(drawn(1), drawn(1)).verdict == "preserved"
    assert compare(drawn(0), drawn(1)).verdict == "unknown"


def test_loops_and_branches_match_by_structure_and_by_predicate():
    def growing(limit, copies=1):
        def build(b, x):
            def body(size, rows):
                return [b.op("AddV2", size, 1.0), b.op("ConcatV2", [rows] * (copies + 1), 0)]

            return loop(b, [b.op("Sum", x, [0, 1]), x], body, lambda size, _: b.op("Less", size, limit))[1]

        return model(build)

    def choosing(limit):
        def build(b, x):
            return cond(
                b, b.op("Less", b.op("Sum", x, [0, 1]), limit), x, lambda t: head(1)(b, t), lambda t: t
            )

        return model(build)

    for make in (growing, choosing):
        assert [compare(make(9.0), make(limit)).verdict for limit in (9.0, 8.0)] == ["preserved", "unknown"]
    assert compare(growing(9.0), growing(9.0, 2)).verdict == "unknown"


def test_an_unchecked_node_needs_a_twin():
    rules = ShapeRules()
    rules.register("Own")(lambda call: call.forward(0))

    def own(b, x):
        return b.op("Own", x, name="own")

    plain, custom = model(same), model(own, rules=rules)
    assert [(c.kind, c.path) for c in compare(plain, custom).changes] == [("open", ("own",))]
    assert compare(custom, model(lambda b, x: b.op("Neg", own(b, x)), rules=rules)).verdict == "preserved"
    (change,) = compare(custom, model(head(3))).changes
    assert change.kind == "open" and "not sure to run" in change.message and change.witness is None


def test_a_node_is_no_twin_by_what_it_demands_itself():
    def product(*ops):
        def build(b, x):
            for op in ops:
                x = b.op(op, x)
            rows = b.op("Cast", b.op("Where", x), DstT="float32")
            return b.op("MatMul", b.op("Fill", [3, 5], 1.0), rows)

        return model(build)

    assert compare(product(), product("Identity")).verdict == "preserved"
    assert compare(product(), product("Relu")).verdict == "unknown"


def test_a_twin_must_run_whenever_the_node_does():
    def guarded(way):
        def build(b, x):
            ways = [lambda t: b.op("Reshape", b.op("Reshape", t, [-1, 16]), [-1, 8]), lambda t: t]
            return b.op("Rank", cond(b, b.op("Less", b.op("Sum", x, [0, 1]), 0.0), x, *ways[::way]))

        return model(build)

    assert [compare(guarded(1), guarded(way)).verdict for way in (1, -1)] == ["preserved", "unknown"]


def test_an_output_that_may_be_dead_is_open():
    assert compare(model(same), model(lambda b, x: b.node("Switch", x, coin(b))[0])).verdict == "unknown"


def test_what_symbols_leave_open_is_tried_with_numbers():
    squeezed = model(lambda b, x: b.op("Squeeze", x))
    assert found(compare(model(same), squeezed)) == ("broken", [("shape", {"x:0": (1, 8)})])


def test_a_model_that_always_fails():
    broken = model(lambda b, x: b.op("MatMul", x, b.op("Fill", [7, 8], 0.0), name="product"))
    assert found(compare(model(same), broken)) == ("broken", [("narrowed", {"x:0": (1, 8)})])
    comparison = compare(broken, model(same))
    assert comparison.verdict == "unknown" and "runs at no size; product" in comparison.changes[0].message


@pytest.mark.parametrize("change", [{"is_constant": False}, {"frame_name": "other"}])
def test_a_loop_that_tensorflow_cannot_run_is_unchecked_and_not_preserved(change):
    def build(**attrs):
        def squaring(b, x):
            limit = b.op("Enter", b.constant(9.0), **{"frame_name": "f", "is_constant": True, **attrs})
            return loop(
                b, [b.op("Sum", x, [0, 1])], lambda y: [b.op("Square", y)], lambda y: b.op("Less", y, limit)
            )[0]

        return model(squaring)

    assert not build().unchecked
    assert build(**change).unchecked
    assert compare(build(), build(**change)).verdict == "unknown"


def test_sizes_are_probed_although_an_input_size_is_a_difference():
    def build(limit):
        b = Builder()
        x, y, z = (b.input(name, "float32", [name]) for name in "xyz")
        rest = b.op("Sub", b.op("Mul", b.op("Shape", z), 2), b.op("Shape", y))
        total = b.op("AddN", [x, b.op("Fill", rest, 1.0)])
        kept = b.op("Where", b.op("Less", total, limit), name="kept")
        return infer_shapes(b.build(kept))

    assert compare(build(1.0), build(2.0)).verdict == "unknown"


def test_a_branch_that_never_runs_must_be_unchanged():
    """TensorFlow refuses to load a slice with a stride of 0, wherever it lies."""

    def sliced(stride):
        def build(b, x):
            def dead(t):
                return b.op("StridedSlice", t, [0], [1], [stride])

            return cond(b, b.constant(True), x, lambda t: t, dead)

        return model(build)

    assert [compare(sliced(1), sliced(stride)).verdict for stride in (1, 0)] == ["preserved", "unknown"]


def test_what_is_staged_under_a_name_counts_as_written_state():
    def staged(first, second):
        def build(b, x):
            values = {"all": x, "row": head(1)(b, x)}
            b.node("Stage", [values[first]], shared_name="area", name=first)
            b.node("Stage", [values[second]], shared_name="area", name=second, after=[first])
            return b.op("Unstage", dtypes=["float32"], shared_name="area", name="got", after=[second])

        return model(build)

    assert compare(staged("all", "row"), staged("all", "row")).verdict == "preserved"
    assert compare(staged("all", "row"), staged("row", "all")).verdict == "unknown"
