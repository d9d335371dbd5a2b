"""Merges, loops and calls, among them the cases that TensorFlow's own pass gets wrong."""

import random

import pytest

from analyses import OptionError, infer_full_types, infer_shapes
from analyses.fulltypes import FullType, FullTypes, tensor_of
from analyses.fulltypes.inference import solve_types
from analyses.shapes.result import analysis_of
from tests.analyses.fulltypes.graphs import FLOATS, MAYBE_FLOAT, Sketch, analysed, conflicts_of, types_of


@pytest.mark.parametrize(
    ("inputs", "merged"),
    [
        (lambda b: [b.list("variant"), b.list()], "ARRAY"),
        (lambda b: [b.input("x", "variant"), b.list()], "ANY"),
        (lambda b: [b.optional(), b.op("OptionalFromValue", [b.constant(1.0)] * 2)], "OPTIONAL"),
        (lambda b: [b.optional(), b.optional("int32")], "OPTIONAL[PRODUCT[TENSOR]]"),
        (lambda b: [b.optional(), b.op("OptionalNone")], MAYBE_FLOAT),
        (lambda b: [b.op("Shape", b.constant(1.0)), b.constant([1])], "TENSOR[INT32]"),
        (
            lambda b: [b.op("DatasetToGraphV2", b.slices(b.constant([1]))) for _ in "ab"],
            "ENCODED[DATASET[PRODUCT[TENSOR[INT32]]], STRING]",
        ),
    ],
)
def test_a_merge_joins(inputs, merged):
    b = Sketch()
    b.merge(*inputs(b))
    types = types_of(b)
    assert (types["merge:0"], types["merge:1"]) == (merged, "TENSOR[INT32]")


def test_a_late_arrival_counts():
    b = Sketch()
    inputs = [b.optional() for _ in range(4)] + [b.optional("int32")]
    for delay in range(1, 5):
        inputs[delay:] = [b.op("Identity", tensor) for tensor in inputs[delay:]]
    b.merge(*inputs)
    assert types_of(b)["merge:0"] == "OPTIONAL[PRODUCT[TENSOR]]"


def test_strict_and_weak_report_every_conflict_and_keep_the_rest():
    b = Sketch()
    items, maybe = b.list(name="items"), b.optional(name="maybe")
    first = b.merge(b.op("Identity", items), maybe, name="first")
    b.merge(maybe, items, name="second")
    b.merge(first, items, name="follows")
    strict, weak = (infer_full_types(b.build(), strict=flag) for flag in (True, False))
    message = f"{FLOATS} from 'items' meets {MAYBE_FLOAT} from 'maybe'"
    assert [(d.node, d.message) for d in strict.errors] == [("first", message), ("second", message)]
    assert weak.diagnostics == tuple(error._replace(severity="warning") for error in strict.errors)
    assert weak.tensors == strict.tensors
    assert str(weak.tensors["items:0"]) == FLOATS


def test_a_conflict_is_found_after_fifty_iterations():
    b = Sketch()
    unknown, maybe = b.input("x", "variant"), b.optional(name="maybe")
    b.loop([*[unknown] * 49, b.list(name="items")], lambda *values: [maybe, *values[:-1]])
    assert conflicts_of(b) == [
        f"head49: {FLOATS} from 'items' meets {MAYBE_FLOAT} from 'maybe' after 50 iterations"
    ]


def test_a_type_travels_for_fifty_iterations():
    b = Sketch()
    late = b.optional("int32")
    b.loop([b.optional()] * 50, lambda *values: [late, *values[:-1]])
    assert types_of(b)["exit49:0"] == "OPTIONAL[PRODUCT[TENSOR]]"
    stats = infer_full_types(b.build()).stats
    assert stats.nodes < stats.visits < 3 * stats.nodes < stats.bound


def test_a_conflict_in_a_loop_does_not_erase_itself():
    b = Sketch()
    b.loop([b.list(name="items")], lambda items: [b.merge(items, b.optional(name="maybe"), name="inner")])
    assert conflicts_of(b) == [f"inner: {FLOATS} from 'items' meets {MAYBE_FLOAT} from 'maybe'"]


@pytest.mark.parametrize("width", [1, 30])
def test_a_loop_that_keeps_wrapping_ends(width):
    b = Sketch()
    b.loop([b.op("OptionalNone")], lambda value: [b.op("OptionalFromValue", [value] * width)])
    assert types_of(b)["exit0:0"].startswith("OPTIONAL[PRODUCT[OPTIONAL[PRODUCT[")


def test_a_long_chain_of_wrappers_stays_shallow():
    b = Sketch()
    value = b.list()
    for _ in range(2000):
        value = b.optional(value)
    assert max(type_.depth for type_ in infer_full_types(b.build()).tensors.values()) < 15


def returning(b, name, result):
    function = b.function(name)
    return function.returns(result(function, function.input("x", "variant")))


def test_types_pass_calls_branches_and_loops():
    b = Sketch()
    same = returning(b, "same", lambda f, x: x)
    ints = returning(b, "ints", lambda f, x: f.op("EmptyTensorList", -1, -1, element_dtype="int32"))
    test = returning(b, "test", lambda f, x: f.constant(True))
    items, maybe = b.node("IdentityN", [b.list(), b.optional()], name="both")
    b.call(same, items, name="call")
    b.op("PartitionedCall", [maybe], f=same, Tout=["variant"], name="partitioned")
    b.op("If", b.input("p", "bool"), [items], then_branch=same, else_branch=same, Tout=["variant"], name="if")
    b.op("Case", b.input("i", "int32"), [items], branches=[same, ints], Tout=["variant"], name="case")
    b.op("While", [items], cond=test, body=same, name="while")
    types = types_of(b)
    assert {types[name] for name in ("both:0", "call:0", "if:0", "while:0")} == {FLOATS}
    assert types["both:1"] == types["partitioned:0"] == MAYBE_FLOAT
    assert types["case:0"] == "ARRAY[TENSOR]"
    result = infer_full_types(b.build())
    assert str(result.bodies("while")["body"].tensors["x:0"]) == FLOATS
    assert result.inputs("call") == result.outputs("call") == (FullType.parse(FLOATS),)


def test_a_conflict_between_branches_names_the_nodes_inside():
    b = Sketch()
    same = returning(b, "same", lambda f, x: x)
    none = returning(b, "none", lambda f, x: f.op("OptionalNone", name="none"))
    arguments = b.input("p", "bool"), [b.list(name="items")]
    b.op("If", *arguments, then_branch=same, else_branch=none, Tout=["variant"], name="if")
    assert conflicts_of(b) == [f"if: OPTIONAL from 'if > none' meets {FLOATS} from 'items'"]


def test_a_recursive_call_is_unknown():
    b = Sketch()
    b.call(returning(b, "again", lambda f, x: f.call(f, x, outputs=["variant"])[0]), b.list(), name="call")
    assert types_of(b)["call:0"] == "ANY"


def test_a_fed_tensor_keeps_only_its_dtype():
    b = Sketch()
    b.op("Identity", b.list(name="items"), name="out")
    assert types_of(b, feeds=["items"])["out:0"] == "ANY"
    with pytest.raises(OptionError, match="no tensor 'other'"):
        infer_full_types(b.build(), feeds=["other"])


def test_the_program_of_a_shape_result_gives_the_same_types():
    b = Sketch()
    b.list()
    analysis = analysis_of(infer_shapes(graph := b.build()))
    shared = solve_types(analysis.program, analysis.request, False, None)
    assert shared.tensors == infer_full_types(graph).tensors


def random_loop(generator):
    """A loop over variants, and the exact type of each value in its first iterations."""
    b, count = Sketch(), generator.randint(1, 4)
    dtypes = generator.choices(["float32", "int32", None], k=count)
    entries = [b.optional(dtype) if dtype else b.op("OptionalNone") for dtype in dtypes]
    steps = [
        (generator.choice(["wrap", "merge", "same"]), *generator.choices(range(count + index), k=2))
        for index in range(generator.randint(0, 6))
    ]
    results = generator.choices(range(count + len(steps)), k=count)

    def run(values, operations):
        for index, (kind, first, second) in enumerate(steps):
            values = [*values, operations[kind](values[first], values[second], f"step{index}")]
        return values

    nodes = {
        "wrap": lambda x, y, name: b.op("OptionalFromValue", [x, y], name=name),
        "merge": lambda x, y, name: b.merge(x, y, name=name),
        "same": lambda x, y, name: b.op("Identity", x, name=name),
    }
    exact = {
        "wrap": lambda x, y, name: FullType("OPTIONAL", [FullType("PRODUCT", [x, y])]),
        "merge": lambda x, y, name: generator.choice([x, y]),
        "same": lambda x, y, name: x,
    }
    b.loop(entries, lambda *values: list(map(run(values, nodes).__getitem__, results)))
    names = [f"head{index}:0" for index in range(count)] + [f"step{index}:0" for index in range(len(steps))]
    state = [FullType.parse(f"OPTIONAL[PRODUCT[{tensor_of(d)}]]" if d else "OPTIONAL[NEVER]") for d in dtypes]
    seen = []
    while len(seen) < 60 and max(type_.size for type_ in state) < 50:
        values = run(state, exact)
        seen += zip(names, values)
        state = [values[index] for index in results]
    return b, seen


@pytest.mark.parametrize("seed", range(40))
def test_a_random_loop_covers_its_runs(seed):
    b, seen = random_loop(random.Random(seed))
    types, diagnostics = analysed(b)
    assert diagnostics == []
    assert [name for name, exact in seen if not FullTypes().leq(exact, FullType.parse(types[name]))] == []
