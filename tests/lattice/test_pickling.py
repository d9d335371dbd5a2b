"""Lattices, their facts and solutions through pickle and deepcopy."""

from copy import copy, deepcopy
from types import MappingProxyType

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lattice import (
    BOTTOM,
    TOP,
    UNREACHABLE,
    Equations,
    FloatInterval,
    Incremental,
    Interval,
    Intervals,
    Lift,
    MaySet,
    explain,
    solve_dense,
    solve_sparse,
    verify,
)
from tests.lattice.test_domains import DOMAINS
from tests.travel import TRIPS, elsewhere, unpickled

LOOP = {"a": ["b"], "b": ["c"], "c": ["b", "d"], "d": []}


@pytest.mark.parametrize("name", DOMAINS)
@settings(max_examples=5)
@given(data=st.data())
def test_a_lattice_keeps_its_members(name, data):
    domain, facts = DOMAINS[name]
    a, b = data.draw(facts), data.draw(facts)

    def answers(lattice, a, b):
        binary = [getattr(lattice, each, None) for each in ("leq", "join", "meet", "widen", "narrow")]
        top = getattr(lattice, "top", None)
        return [each and each(a, b) for each in binary], top and top(), lattice.bottom()

    for trip in TRIPS:
        assert repr(answers(*trip((domain, a, b)))) == repr(answers(domain, a, b))  # NaN is a constant


@pytest.mark.parametrize("trip", TRIPS)
def test_facts_keep_their_equalities(trip):
    assert all(trip(each) is each for each in (TOP, BOTTOM, UNREACHABLE))
    ranges = {Interval(1, 0), Interval(3), FloatInterval(1, 0, nan=True), FloatInterval()}
    assert trip(ranges) == ranges


def step(node, fact):
    return (fact + 1).where("<", 9)


def collect(value, facts):
    return frozenset([value]).union(*facts)


def demand(user, index, fact):
    return fact | {user}


def solutions(step=step, collect=collect, demand=demand):
    states = Lift(Intervals())
    solved = [
        solve_dense(LOOP, states, states.transfer(step), boundary=MappingProxyType({"a": Interval(0, 0)})),
        solve_sparse(LOOP, MaySet(), collect),
        solve_sparse(LOOP, MaySet(), demand, direction="backward"),
    ]
    return solved + list(map(Incremental, solved))


def facts(solution):
    return (solution.before, solution.after) if hasattr(solution, "before") else dict(solution)


def used(solution):
    if hasattr(solution, "update"):
        solution.update(
            **{"successors" if hasattr(solution, "before") else "operands": {"d": ["e"], "e": []}}
        )
    return facts(solution), solution.visits, verify(solution), explain(solution, "b").origin


def test_a_solution_can_be_verified_explained_and_edited_in_another_process():
    assert elsewhere(used, solutions()) == list(map(used, solutions()))


def test_facts_travel_without_the_functions_that_cannot():
    def with_lambdas():
        return solutions(*[lambda *given, f=f: f(*given) for f in (step, collect, demand)])

    for solution in with_lambdas():
        sent = unpickled(solution)
        assert facts(sent) == facts(solution)
        with pytest.raises(RuntimeError, match="this needs the transfer, which could not be pickled"):
            verify(sent)
    for trip in (copy, deepcopy):
        assert [used(trip(each)) for each in with_lambdas()] == list(map(used, solutions()))


def test_facts_travel_without_a_graph_that_cannot():
    flow = solve_dense(MappingProxyType(LOOP), MaySet(), keep, boundary={"a": {1}})
    assert unpickled(flow).after == flow.after
    with pytest.raises(RuntimeError, match="this needs the graph"):
        verify(unpickled(flow))


def keep(node, fact):
    return fact


class Chain:
    """It holds its solutions, and their functions are its methods."""

    def __init__(self):
        self.start = 0
        self.flow = solve_dense(LOOP, Intervals(), self.transfer, edge_transfer=self.transfer)
        self.count = Equations().define(Intervals())(self.equation)

    def transfer(self, *given):
        return Interval.of(self.start)

    def equation(self, n):
        return self.count(n - 1) + 1 if n else Interval.of(self.start)


@pytest.mark.parametrize("trip", TRIPS)
def test_long_chains_of_equations_keep_their_dependencies(trip):
    chain = Chain()
    chain.count(2000)
    sent = trip(chain)
    assert sent.count.solved() == chain.count.solved()
    assert verify(sent.flow) == verify(sent.count) == []
    sent.start = 5
    sent.count.invalidate(0)
    assert (sent.count(2000).constant, chain.count(2000).constant) == (2005, 2000)


def test_solved_keys_travel_without_their_equation():
    @Equations().define(Intervals())
    def twice(n):
        return Interval.of(2 * n)

    assert twice(1) == unpickled(twice)(1) == Interval.of(2)
    with pytest.raises(RuntimeError, match="this needs the equation of twice"):
        unpickled(twice)(2)
