"""Rules, dialects, errors and results through pickle and deepcopy."""

import pickle
from copy import copy, deepcopy

import pytest

import analyses
import lattice
from analyses import Dialect, OptionError, dialects, infer_full_types, infer_shapes
from analyses.classic import live_variables, propagate_constants
from analyses.framework import driver
from analyses.fulltypes import FullType, TypeRules
from analyses.shapes import ShapeError, ShapeRules, pattern
from graph import Builder, GraphError, python
from tests.analyses.fulltypes.graphs import Sketch
from tests.analyses.shapes.graphs import functional_loop
from tests.travel import TRIPS, elsewhere, unpickled

LIST = FullType.parse("ARRAY[TENSOR[INT32]]")


class Sources:
    def bottom(self):
        return frozenset()

    def join(self, a, b):
        return a | b

    def leq(self, a, b):
        return a <= b


def spread(node, facts):
    return [frozenset().union(*facts)] * len(node.outputs)


def first_shape(call):
    return call.shape(0)


def a_list(call):
    return LIST


def model():
    b = Sketch()
    functional_loop(b, b.input("x", "float32", ["n"]), "loop", lambda f, t: f.op("Neg", t, name="neg"))
    b.merge(b.list(), b.optional())
    b.op("Mine", name="mine")
    return b.build()


def typed(rule=a_list):
    rules = TypeRules()
    rules.register("Mine")(rule)
    return infer_full_types(model(), strict=True, rules=rules)


def flowed(transfer=spread, sources=Sources):
    return analyses.solve(model(), sources(), transfer, boundary={"x": frozenset("x")})


def facts(result):
    body = result.bodies("loop")["body"]
    return result.tensors, result.all_tensors, body.inputs("neg"), result.diagnostics, result.stats


def checked(result):
    explained = result.explain("loop") if isinstance(result, analyses.FlowResult) else result.node_types()
    return facts(result), lattice.verify(result), explained


def test_results_are_the_same_in_another_process():
    results = [typed(), flowed()]
    assert elsewhere(checked, results) == list(map(checked, results))
    assert [checked(unpickled(unpickled(result))) for result in results] == list(map(checked, results))
    assert unpickled(results[0]).tensors["mine:0"] is LIST
    assert [error.code for error in unpickled(results[0]).errors] == ["type-conflict"]


def test_facts_and_diagnostics_need_no_solver(monkeypatch):
    expected, sent = [facts(typed()), facts(flowed())], pickle.dumps([typed(), flowed()])
    monkeypatch.delattr(driver, "Solution")
    assert list(map(facts, pickle.loads(sent))) == expected


def test_the_facts_of_a_body_travel_alone_or_with_their_graph():
    result = typed()
    body = result.bodies("loop")["body"]
    assert unpickled(body).tensors == body.tensors
    graph, sent, sent_body = unpickled((result.graph, result, body))
    assert sent.graph is graph and sent.bodies("loop")["body"].graph is sent_body.graph


def test_facts_travel_without_the_functions_that_cannot():
    class Local(Sources):
        pass

    for result, name in (
        (typed(lambda call: LIST), "the custom type rules"),
        (flowed(lambda node, facts: spread(node, facts)), "the transfer"),
        (flowed(sources=Local), "the lattice"),
    ):
        sent = unpickled(unpickled(result))
        assert facts(sent) == facts(result)
        with pytest.raises(RuntimeError, match=f"this needs {name}, which could not be pickled"):
            lattice.verify(sent)
        assert checked(deepcopy(result)) == checked(copy(result)) == checked(result)


@pytest.mark.parametrize("trip", TRIPS)
def test_rules_and_dialects(trip):
    rules = ShapeRules("mine", complete=True)
    rules.update({"Dot": pattern("[m k] [k n] -> [m n]"), "Same": first_shape})
    ops = {"Run": dialects.call("body"), "Cell": dialects.allocate("key"), "Get": dialects.load("key")}
    dialect = Dialect("mine", ops) | dialects.TENSORFLOW | dialects.ONNX
    b = Builder(domain="mine")
    x, body = b.input("x", "float32", ["n", "k"]), b.region()
    body.returns(body.op("Same", body.op("Dot", x, body.weight("float32", [3, 4]))))
    graph = b.build(b.op("Run", body=body, name="y"), b.op("Cell", key="k"), b.op("Get", key="k"))
    report = infer_shapes(graph, rules=trip(rules), dialect=trip(dialect)).to_json()
    assert report == infer_shapes(graph, rules=rules, dialect=dialect).to_json()
    assert (report["tensors"]["y:0"]["shape"], report["requires"]) == (["n", 4], ["k == 3"])


@pytest.mark.parametrize("trip", TRIPS)
def test_errors(trip):
    for error in (
        GraphError("it is cut off", node="a", file="model.pb"),
        ShapeError("they differ", "bad-size", [2, 3]),
        OptionError("there is no tensor 'y'"),
        lattice.MissingEquationError("live is declared but not defined"),
    ):
        sent = trip(error)
        assert (type(sent), str(sent), vars(sent)) == (type(error), str(error), vars(error))


def test_an_error_of_convergence_names_its_place():
    def longer(node, facts):
        return [max(facts, default=0) + 1] * len(node.outputs)

    with pytest.raises(lattice.ConvergenceError) as caught:
        analyses.solve(model(), lattice.BitSet("a"), longer)
    sent = unpickled(caught.value)
    assert str(sent) == str(caught.value) and sent.node.startswith("loop")


@pytest.mark.parametrize("trip", TRIPS)
def test_a_long_python_function_and_its_flows(trip):
    source = "def f(x):\n    y = 1\n    while x:\n" + "        x = x + y\n" * 400 + "    return y"
    (cfg,) = python.read_source(source)
    live, sent = trip((live_variables(cfg), cfg))
    assert [list(map(repr, sent[step])) for step in sent] == [list(map(repr, cfg[step])) for step in cfg]
    assert live.before == live_variables(sent).before
    assert propagate_constants(sent).before[sent.exit] == propagate_constants(cfg).before[cfg.exit]
    assert repr(trip(cfg.entry).next) == repr(cfg.entry.next)
