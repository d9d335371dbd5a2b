"""Checked by mypy, never run. An unused ignore comment is an error, so each proves a rejection."""

from typing import assert_type

from frozendict import frozendict

import lattice
from lattice import Extreme, Interval, Unreachable


class Bits:
    def bottom(self) -> int:
        return 0

    def join(self, left: int, right: int) -> int:
        return left | right

    def leq(self, left: int, right: int) -> bool:
        return left & ~right == 0


def on_bits(node: str, fact: int) -> int:
    return fact


def on_sets(node: str, fact: frozenset[str]) -> frozenset[str]:
    return fact


def to_text(node: str, fact: int) -> str:
    return node


def on_numbered_nodes(node: int, fact: int) -> int:
    return fact


def count(name: str) -> int:
    return len(name)


graph = {"a": ["b"]}
own: lattice.Lattice[int] = Bits()
not_one: lattice.Lattice[str] = Bits()  # type: ignore

flow = lattice.solve_dense(graph, Bits(), lambda node, fact: fact | len(node), boundary={"a": 1})
assert_type(flow, lattice.Flow[str, int])
assert_type(flow.before["a"], int)
assert_type(lattice.Incremental(flow).update(["a"]), list[str])
assert_type(lattice.explain(flow, "a", lambda fact: fact & 1).path[0], tuple[str, int])
assert_type(lattice.verify(flow), list[lattice.Violation[str, int]])
assert_type(lattice.check_laws(Bits(), [1]), lattice.Counterexample[int] | None)
assert_type(lattice.solve_dense(graph, lattice.MaySet[str](), on_sets).after["a"], frozenset[str])

lattice.solve_dense(graph, Bits(), on_sets)  # type: ignore
lattice.solve_dense(graph, Bits(), to_text)  # type: ignore
lattice.solve_dense(graph, Bits(), on_numbered_nodes)  # type: ignore
lattice.solve_dense(graph, Bits(), on_bits, direction="up")  # type: ignore
lattice.solve_dens  # type: ignore  # noqa: B018

assert_type(lattice.solve_sparse(graph, Bits(), lambda value, facts: facts[0])["a"], int)
assert_type(
    lattice.solve_sparse(graph, Bits(), lambda user, i, fact: fact << i, direction="backward")["a"], int
)
lattice.solve_sparse(graph, Bits(), on_bits)  # type: ignore

pairs = lattice.Product(lattice.Flat[int](), lattice.Intervals())
states = lattice.Lift(lattice.MapLattice(pairs, ["x"]))
state = lattice.solve_dense(graph, states, lambda node, fact: fact).before["a"]
assert_type(state, frozendict[str, tuple[int | Extreme, Interval]] | Unreachable)
assert_type(lattice.Dual(pairs).bottom(), tuple[int | Extreme, Interval])
assert_type(
    lattice.ReducedProduct(Bits(), lattice.Intervals(), lambda a, b: (a, b)).bottom(), tuple[int, Interval]
)
assert_type(lattice.Finite({"low": ["high"]}).top(), str)
lattice.Dual(Bits())  # type: ignore

lifted = lattice.Lift(Bits())
assert_type(lattice.solve_dense(graph, lifted, lifted.transfer(on_bits)).after["a"], int | Unreachable)

system = lattice.Equations()


@system.define(lattice.Intervals())
def ranges(name: str) -> Interval:
    return ranges(name) + 1


assert_type(ranges("x"), Interval)
ranges(1)  # type: ignore
system.define(lattice.Intervals())(count)  # type: ignore

assert_type(lattice.explain(ranges, "x", lambda fact: 3 in fact).path[0], tuple[str, Interval])
assert_type(lattice.verify(ranges), list[lattice.Violation[str, Interval]])
lattice.explain(system, (ranges, "x"))
lattice.to_dot(system)
lattice.to_dot(ranges, label=str.upper, show=lambda fact: fact.low)

edited = lattice.Incremental(lattice.solve_sparse(graph, Bits(), lambda value, facts: facts[0]))
assert_type(edited, lattice.IncrementalFacts[str, int])
assert_type(edited.update(operands={"a": ["b"]}), list[str])
assert_type(lattice.Incremental(flow), lattice.Incremental[str, int])
still_a_flow: lattice.Flow[str, int] = lattice.Incremental[str, int](flow=flow)
lattice.Incremental(system)  # type: ignore
assert_type(lattice.Dual(lattice.FloatIntervals()).bottom(), lattice.FloatInterval)


class Named(lattice.Incremental[str, int]):
    def __init__(self, name: str, flow: lattice.Flow[str, int]) -> None:
        super().__init__(flow)


assert_type(Named("mine", flow).before["a"], int)
