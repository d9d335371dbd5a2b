from math import nan

import pytest

import lattice
from lattice import Equations, FloatInterval, Incremental, MaySet, explain, solve_dense, solve_sparse
from tests.lattice.support import Bits

GRAPH = {"a": []}


def zero(*arguments):
    return 0


TAKE_A_LATTICE = [
    lambda given: solve_dense(GRAPH, given, zero),
    lambda given: solve_sparse(GRAPH, given, zero),
    lambda given: Equations().define(given),
    lambda given: Equations().declare("name", given),
    lambda given: lattice.check_laws(given, [0]),
    lambda given: lattice.Cells(given, zero, zero),
    lambda given: lattice.Product(Bits(), given),
    lambda given: lattice.ReducedProduct(given, Bits(), zero),
    lattice.MapLattice,
    lattice.PersistentMapLattice,
    lattice.Lift,
    lattice.Dual,
]


@pytest.mark.parametrize("call", TAKE_A_LATTICE)
def test_what_is_no_lattice_is_refused(call):
    for given in (MaySet, MaySet[str]):
        with pytest.raises(TypeError, match=r"not the class MaySet: pass MaySet\(...\)"):
            call(given)
    with pytest.raises(TypeError, match="'sets' has no method bottom or leq"):
        call("sets")


def test_a_class_of_static_methods_is_a_lattice():
    class Static:
        bottom, join, leq = map(staticmethod, (lambda: 0, max, int.__le__))

    assert solve_dense(GRAPH, Static, lambda node, fact: 3).after == {"a": 3}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: solve_dense(GRAPH, Bits(), {}), "transfer must be callable"),
        (lambda: solve_sparse(GRAPH, Bits(), None), "transfer must be callable"),
        (lambda: solve_dense(GRAPH, Bits(), zero, edge_transfer=1), "edge_transfer must be callable"),
        (lambda: lattice.Lift(Bits()).transfer(None), "transfer must be callable"),
        (lambda: Equations().define(Bits())(1), "an equation must be callable"),
        (lambda: lattice.check_laws(Bits(), [0], transfers=[1]), "transfers must be callable"),
        (lambda: explain(solve_dense(GRAPH, Bits(), zero), "a", 1), "holds must be callable"),
        (lambda: solve_dense([("a", "b")], Bits(), zero), "expected a graph"),
        (lambda: solve_sparse(GRAPH, Bits(), zero, boundary={"a"}), "boundary must be a mapping"),
        (lambda: lattice.verify({}), "verify needs a solution"),
        (lambda: explain(None, "a"), "explain needs a solution"),
        (lambda: lattice.to_dot(GRAPH), "to_dot needs a solution"),
        (lambda: Incremental(GRAPH), "Incremental needs what solve_dense or solve_sparse returns"),
        (lambda: Incremental(Equations()), "call invalidate"),
        (lambda: FloatInterval("0"), "is a number"),
    ],
)
def test_an_argument_of_the_wrong_kind(call, message):
    with pytest.raises(TypeError, match=message):
        call()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: explain(solve_dense(GRAPH, Bits(), zero), "b"), "'b' is not in the solution"),
        (lambda: explain(solve_sparse(GRAPH, Bits(), zero), "b"), "'b' is not in the solution"),
        (lambda: FloatInterval(0, nan), "NaN is no bound"),
        (lambda: FloatInterval().rounded("int8"), "dtype must be one of"),
        (lambda: FloatInterval().where("=", 0), "not a comparison"),
    ],
)
def test_an_argument_with_a_wrong_value(call, message):
    with pytest.raises(ValueError, match=message):
        call()
