"""`analyses.solve`: what the transfer sees, and what the framework does for it."""

import pytest

import analyses
import lattice
from analyses import dialects
from graph import Builder
from lattice import Interval, MaySet
from tests.analyses.shapes.graphs import coin, cond, functional_loop, loop, with_inputs


def spread(node, facts):
    return [frozenset().union(*facts)] * len(node.outputs)


def named(*names):
    return {name: frozenset(name[0]) for name in names}


def letters(flow, *tensors):
    return ["".join(sorted(flow.all_tensors[getattr(each, "name", each)])) for each in tensors]


def ranges(node, facts):
    match node.op:
        case "Constant" if node.outputs[0].rank == 0 and node.outputs[0].dtype.startswith("int"):
            return [Interval.of(node.outputs[0].value)]
        case "AddV2" | "Add":
            return [facts[0] + facts[1]]
        case "Minimum":
            return [Interval(min(facts[0].low, facts[1].low), min(facts[0].high, facts[1].high))]
        case "ReadVariableOp":
            return facts
        case "VarHandleOp":
            return [lattice.Intervals().bottom()]
        case "AssignAddVariableOp":
            return [facts[0] + facts[1]]
    return [Interval()] * len(node.outputs)


def test_the_transfer_sees_only_ordinary_ops_with_their_shapes():
    b, x, y = with_inputs(x=["n", 3], y=["n", 3])
    (inner,) = loop(b, [cond(b, coin(b), x, lambda t: t, lambda t: b.op("Neg", t))], lambda t: [t])
    functional_loop(
        b, b.op("AddV2", inner, y), "loop", lambda f, t: f.op("LeakyRelu", t, alpha=0.5, name="leak")
    )
    seen = {}

    def record(node, facts):
        seen[node.op] = node
        return spread(node, facts)

    flow = analyses.solve(b.build(), MaySet(), record, boundary=named("x"))
    assert seen.keys() == {"Input", "Constant", "RandomUniform", "Less", "Neg", "AddV2", "LeakyRelu"}
    assert (seen["Input"].name, seen["Input"].inputs) == ("y", ())
    leak = seen["LeakyRelu"]
    assert (leak.name, leak.path, leak.domain, leak.attrs["alpha"]) == (
        "leak",
        ("loop", "leak"),
        "tensorflow",
        0.5,
    )
    assert repr(leak.inputs) == repr(leak.outputs) == "(float32[n, 3],)"
    assert letters(flow, "loop > body > leak:0", "y:0") == ["x", ""]


def test_each_call_has_its_own_facts_and_recursion_ends():
    b, x, y, z = with_inputs(x=[], y=[], z=[])
    swap = b.function("swap")
    first, second = swap.input("first", "float32"), swap.input("second", "float32")
    swap.returns(second, first)
    rotate = b.function("rotate")
    head, tail = rotate.input("head", "float32"), rotate.input("tail", "float32")
    (deeper,) = rotate.call(rotate, tail, head, outputs=["float32"])
    rotate.returns(rotate.op("AddV2", head, deeper))
    results = [*b.call(swap, x, y), *b.call(swap, z, z), *b.call(rotate, x, z)]
    flow = analyses.solve(b.build(), MaySet(), spread, boundary=named("x", "y", "z"))
    assert letters(flow, *results) == ["y", "x", "z", "z", "xz"]
    assert lattice.verify(flow) == []


def test_a_shape_result_brings_its_dead_branches_and_feeds():
    b, x, y, z = with_inputs(x=["n"], y=[], z=[])
    small = b.op("Less", b.op("Size", x), 4)
    then, otherwise = b.region(), b.region()
    (out,) = b.cond(small, then.returns(y), otherwise.returns(otherwise.op("Neg", z, name="neg")), name="if")
    model, boundary = b.build(), named("y", "z")

    def solved(**options):
        shapes = analyses.infer_shapes(model, **options)
        return letters(
            analyses.solve(shapes, MaySet(), spread, boundary=boundary), out, "if > else_branch > neg:0"
        )

    assert solved() == ["yz", "z"]
    assert solved(inputs={"x": [2]}) == ["y", ""]
    assert solved(feeds=["if"]) == ["", "z"]


def test_a_loop_is_widened_and_narrowed():
    b = Builder()
    (free, capped) = loop(
        b,
        [b.constant(0), b.constant(0)],
        lambda i, j: [b.op("AddV2", i, 1), b.op("Minimum", b.op("AddV2", j, 1), 10)],
    )
    flow = analyses.solve(b.build(), lattice.Intervals(), ranges)
    assert (flow.tensors[free.name], flow.tensors[capped.name]) == (Interval(0), Interval(0, 10))
    assert lattice.verify(flow) == []
    assert analyses.solve(b.build(), lattice.Intervals(), ranges, narrowing=False).tensors[
        capped.name
    ] == Interval(0)


def test_a_loop_that_never_settles_is_named():
    b, x = with_inputs(x=[])
    functional_loop(b, x, "loop", lambda f, t: f.op("Neg", t))

    def longer(node, facts):
        return [frozenset(range(len(frozenset().union(*facts)) + 1))] * len(node.outputs)

    with pytest.raises(lattice.ConvergenceError, match="'loop"):
        analyses.solve(b.build(), MaySet(), longer, max_visits=500)


def test_the_counter_of_a_loop_is_an_input_and_scans_pass_facts_on():
    b = Builder(domain="ai.onnx", version=18)
    body = b.region()
    number, going = body.input("i", "int64", []), body.input("going", "bool", [])
    body.returns(going, body.op("Add", number, 1), body.constant(7))
    counted, sevens = b.node("Loop", b.constant(5), None, body=body, outputs=2)
    flow = analyses.solve(b.build(), lattice.Intervals(), ranges)
    assert (flow.tensors[counted.name], flow.tensors[sevens.name]) == (Interval(), Interval(7, 7))


def variable(b, name, shared_name=""):
    return b.op("VarHandleOp", dtype="int32", shape=[], shared_name=shared_name or name, name=name)


def test_an_update_is_computed_by_the_transfer():
    b = Builder()
    b.node("AssignVariableOp", variable(b, "stored"), b.constant(3))
    b.node("AssignVariableOp", variable(b, "alias", "stored"), b.constant(5))
    b.node("AssignVariableOp", counter := variable(b, "counter"), b.constant(0))
    b.node("AssignAddVariableOp", counter, b.constant(2))
    flow = analyses.solve(b.build(), lattice.Intervals(), ranges)
    assert [flow.tensors[f"{name}:0"] for name in ("stored", "alias", "counter")] == [
        Interval(3, 5),
        Interval(3, 5),
        Interval(0),
    ]

    def silent(node, facts):
        return [] if node.op == "AssignAddVariableOp" else ranges(node, facts)

    assert analyses.solve(b.build(), lattice.Intervals(), silent).tensors["counter:0"] == Interval()


def test_references_tables_and_staging_areas_hold_what_is_written():
    b, x, y, z = with_inputs(x=[], y=[], z=[])
    reference = b.op("VariableV2", dtype="float32", shape=[], name="reference")
    alias = b.op("VariableV2", dtype="float32", shape=[], shared_name="reference")
    b.op("Assign", alias, x)
    b.op("AddV2", reference, y)
    table = b.op("MutableHashTableV2", key_dtype="int32", value_dtype="float32")
    b.node("LookupTableInsertV2", table, 1, y)
    found = b.op("LookupTableFindV2", table, 1, 0.0)
    b.node("Stage", [z])
    flow = analyses.solve(
        b.build(unstaged := b.op("Unstage", dtypes=["float32"])), MaySet(), spread, boundary=named(*"xyz")
    )
    assert letters(flow, reference, found, unstaged) == ["x", "y", "z"]


def test_a_handle_in_a_queue_is_still_an_alias():
    b = Builder()
    handle, queue = variable(b, "v"), b.op("FIFOQueueV2", component_types=["resource"])
    b.node("QueueEnqueueV2", queue, [handle])
    b.node(
        "AssignVariableOp", b.op("QueueDequeueV2", queue, component_types=["resource"]), b.input("x", "int32")
    )
    assert letters(analyses.solve(b.build(), MaySet(), spread, boundary=named("x")), handle) == ["x"]


def test_a_dialect_declares_state_and_an_undeclared_op_may_update_it():
    b = Builder(domain="toy")
    x, y, z = (b.input(name) for name in "xyz")
    cell, other = b.op("new"), b.op("new")
    b.node("put", x, b.op("alias", cell), outputs=0)
    b.node("mystery", other, y, outputs=0)
    b.node("set_global", z, symbol="g", outputs=0)
    reads = [
        b.op("get", cell),
        b.op("get", other),
        b.op("get_global", symbol="g"),
        b.op("get_global", symbol="h"),
    ]
    state = {
        "new": dialects.allocate(),
        "put": dialects.store(1),
        "get": dialects.load(),
        "alias": dialects.copy(),
    }
    toy = analyses.Dialect(
        "toy", state | {"set_global": dialects.store("symbol"), "get_global": dialects.load("symbol")}
    )
    flow = analyses.solve(b.build(), MaySet(), spread, boundary=named(*"xyz"), dialect=toy)
    assert letters(flow, *reads) == ["x", "y", "z", ""]


def test_an_unexplained_cycle_has_a_warning_and_the_top():
    b = Builder(domain="toy")
    again = b.back_edge()
    state = b.op("phi", b.input("x"), again)
    b.connect(again, b.op("add", state, b.input("y")))
    flow = analyses.solve(b.build(), MaySet(), spread, boundary=named("x", "y"))
    assert letters(flow, state) == ["xy"]
    assert [(d.code, d.node) for d in flow.diagnostics] == [("unexplained-cycle", "phi")]
    assert letters(analyses.solve(b.build(), MaySet("xyz"), spread), state) == ["xyz"]


def test_explain_leads_through_bodies_to_where_a_fact_arose():
    b, x, y = with_inputs(x=[], y=[])
    b.op("AddV2", functional_loop(b, x, "loop", lambda f, t: f.op("Neg", t)), y, name="sum")
    flow = analyses.solve(b.build(), MaySet(), spread, boundary=named("x", "y"))
    origin, path = flow.explain("loop > body > Neg:0")
    assert (origin, [name for name, _ in path]) == (
        "boundary",
        ["x:0", "loop > body > x:0", "loop > body > Neg:0"],
    )
    assert flow.explain("sum") == ("transfer", (("sum:0", {"x", "y"}),))
    assert [name for name, _ in flow.explain("sum", lambda names: "y" in names).path] == ["y:0", "sum:0"]
    with pytest.raises(ValueError, match="does not hold at 'y'"):
        flow.explain("y", lambda names: "x" in names)


def test_verify_finds_a_fact_that_the_transfer_no_longer_gives():
    b, x = with_inputs(x=[])
    b.op("Neg", x, name="neg")
    extra = set()
    flow = analyses.solve(b.build(), MaySet(), lambda node, facts: [frozenset(extra)], boundary=named("x"))
    assert lattice.verify(flow) == []
    extra.add("new")
    assert [(each.node, each.required) for each in lattice.verify(flow)] == [("neg", {"new"})]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"model": "m.onnx"}, TypeError, "must be a Graph, not str: use graph.load"),
        ({"model": Builder()}, TypeError, "call its build"),
        ({"lattice": MaySet}, TypeError, "not the class MaySet"),
        ({"transfer": None}, TypeError, "transfer must be callable"),
        (
            {"transfer": lambda node, facts: frozenset("x")},
            TypeError,
            r"'x' \(Input\) must give a list of facts",
        ),
        ({"transfer": lambda node, facts: []}, ValueError, "a fact for each output, 1 in all, and gave 0"),
        ({"boundary": {"nope": frozenset()}}, analyses.OptionError, "there is no tensor 'nope'"),
        ({"direction": "up"}, ValueError, "direction must be"),
        ({"dialect": {"phi": dialects.merge()}}, TypeError, "dialect= must be a Dialect, not dict"),
    ],
)
def test_misuse_is_named(arguments, error, message):
    b, _ = with_inputs(x=[])
    with pytest.raises(error, match=message):
        analyses.solve(**{"model": b.build(), "lattice": MaySet(), "transfer": spread} | arguments)


def test_an_error_in_the_transfer_says_where_it_was():
    b, x = with_inputs(x=[])
    functional_loop(b, x, "loop", lambda f, t: f.op("Neg", t))
    with pytest.raises(KeyError) as raised:
        analyses.solve(
            b.build(), MaySet(), lambda node, facts: {}[0] if node.op == "Neg" else spread(node, facts)
        )
    assert raised.value.__notes__ == ["in the transfer of 'loop > Neg' (Neg)"]
