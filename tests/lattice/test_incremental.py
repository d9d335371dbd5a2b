import copy

import pytest

from lattice import Flow, Incremental, Interval, Intervals, explain, solve_dense, to_dot, verify
from tests.lattice.support import Bits, random_graph, random_transfer, seeded


def random_edit(rng, graph, functions, boundary):
    """Changes the arguments, and returns the same edit as `update` takes it."""
    removed = rng.sample(list(graph), min(len(graph) - 1, rng.choice([0, 0, 0, 1, 2])))
    for node in removed:
        del graph[node]
        boundary.pop(node, None)
    for targets in graph.values():
        targets[:] = [target for target in targets if target not in removed]
    added = range(len(functions), len(functions) + rng.choice([0, 0, 1, 3]))
    changed = rng.choices(list(graph), k=rng.randrange(2))
    functions.update({node: random_transfer(rng) for node in (*added, *changed)})
    nodes = [*graph, *added]
    sources = (*rng.choices(nodes, k=rng.randrange(3)), *added)
    successors = {node: rng.choices(nodes, k=rng.randrange(3)) for node in sources}
    graph.update({node: list(targets) for node, targets in successors.items()})
    edit = {"changed": changed, "successors": successors, "removed": removed}
    if rng.random() < 0.2:
        boundary.clear()
        boundary[rng.choice(nodes)] = rng.getrandbits(2)
        edit["boundary"] = boundary
    return edit


def follow_random_edits(rng, direction, reachable_only):
    graph, boundary = random_graph(rng), {0: 1}
    functions = {node: random_transfer(rng) for node in graph}
    along_edges = (lambda a, b, f: f | functions[a](0) & functions[b](255)) if rng.random() < 0.5 else None

    def fresh():
        options = {"direction": direction, "reachable_only": reachable_only, "edge_transfer": along_edges}
        return solve_dense(graph, Bits(), lambda n, fact: functions[n](fact), boundary=boundary, **options)

    old = fresh()
    flow = Incremental(old)
    for _ in range(12):
        changed = flow.update(**random_edit(rng, graph, functions, boundary))
        new = fresh()
        assert (flow.before, flow.after) == (new.before, new.after)
        was = {n: (old.before.get(n, 0), old.after.get(n, 0)) for n in graph}
        assert sorted(changed) == sorted(n for n in graph if (new.before[n], new.after[n]) != was[n])
        old = new
    assert verify(flow) == []


@pytest.mark.parametrize("direction", ["forward", "backward"])
@pytest.mark.parametrize("reachable_only", [False, True])
def test_agrees_with_a_fresh_solve(direction, reachable_only):
    for rng in seeded(120):
        follow_random_edits(rng, direction, reachable_only)


def test_the_cost_follows_the_part_affected():
    graph = {node: [node + 1, node - 4] if node % 10 == 4 else [node + 1] for node in range(5000)}
    made = {}
    flow = Incremental(
        solve_dense(graph, Bits(), lambda n, fact: fact | made.get(n, 0) if n % 10 != 9 else 0)
    )
    made[2502] = 1
    assert sorted(flow.update([2502])) == list(range(2500, 2510))
    assert flow.visits < 25
    for node in range(-10, -600, -10):  # each goes between the last one and 2508
        made[node] = 2
        flow.update(successors={node + 10 if node < -10 else 2507: [node], node: [2508]})
        assert flow.visits < 6
    assert flow.after[2508] == 3


def test_a_widened_loop_shrinks_again():
    limit = 100
    flow = Incremental(
        solve_dense(
            {"test": ["body"], "body": ["test"]},
            Intervals(),
            lambda node, i: i + 1 if node == "body" else i.where("<", limit),
            boundary={"test": Interval(0, 0)},
        )
    )
    limit = 10
    flow.update(["test"])
    assert flow.before["test"] == Interval(0, 10)


def test_the_next_update_makes_up_for_one_that_raised():
    made = {0: 1, 1: 0}
    flow = Incremental(solve_dense({0: [1]}, Bits(), lambda node, fact: fact | made[node]))
    made = {0: 2}
    with pytest.raises(KeyError):
        flow.update([0])
    made[1] = 0
    flow.update()
    assert flow.after == {0: 2, 1: 2}


@pytest.mark.parametrize(
    "edit",
    [{"changed": [9]}, {"removed": [9]}, {"boundary": {9: 0}}, {"removed": [1], "successors": {0: [1]}}],
)
def test_a_wrong_edit_changes_nothing(edit):
    flow = Incremental(solve_dense({0: [1]}, Bits(), lambda node, fact: fact | 1 << node))
    with pytest.raises(ValueError, match="the edit"):
        flow.update(**{"successors": {1: [0]}, **edit})
    assert (flow.update([0, 1]), flow.after) == ([], {0: 1, 1: 3})


def test_the_tools_see_the_edited_graph():
    flow = Incremental(solve_dense({0: [1]}, Bits(), lambda node, fact: fact, boundary={0: 1}))
    flow.update(successors={0: [2], 2: [1]})
    assert [node for node, _ in explain(flow, 1).path] == [0, 2, 1]
    assert "n0 -> n2" in to_dot(flow) and "n0 -> n1" not in to_dot(flow)
    assert Incremental(flow).update(removed=[2]) == [1] and flow.after[1] == 1


def test_it_can_be_subclassed_and_copied():
    class Named(Incremental):
        def __init__(self, name, *, solution):
            super().__init__(solution)
            self.name = name

    flow = Named("mine", solution=solve_dense({0: [1]}, Bits(), lambda node, fact: fact | 1 << node))
    assert isinstance(flow, Flow) and copy.deepcopy(flow).after == flow.after == {0: 1, 1: 3}
