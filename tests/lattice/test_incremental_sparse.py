from functools import reduce

import pytest

from lattice import Facts, Incremental, Interval, Intervals, explain, solve_sparse, to_dot, verify
from tests.lattice.support import Bits, random_graph, random_transfer, seeded, union


def random_edit(rng, graph, inputs, functions, boundary):
    """Changes the arguments, and returns the same edit as `update` takes it."""
    removed = rng.sample(list(graph), min(len(graph) - 1, rng.choice([0, 0, 1, 2])))
    added = range(len(functions), len(functions) + rng.choice([0, 0, 1, 3]))
    values = [value for value in (*graph, *inputs, *added) if value not in removed]
    changed = rng.choices(values, k=rng.randrange(2))
    functions.update({value: random_transfer(rng) for value in (*added, *changed)})
    users = [user for user in graph if user not in removed and set(graph[user]) & set(removed)]
    operands = {v: rng.choices(values, k=rng.randrange(4)) for v in (*users, *added, rng.choice(values))}
    edit = {"changed": changed, "operands": operands, "removed": removed}
    inputs.difference_update(operands)
    if rng.random() < 0.3:
        new_input = len(functions)
        functions[new_input] = None
        inputs.add(new_input)
        next(iter(operands.values())).append(new_input)
        boundary.clear()
        boundary.update({value: rng.getrandbits(3) for value in (*inputs, rng.choice(values))})
        edit["boundary"] = boundary
    for value in operands:
        functions[value] = functions[value] or random_transfer(rng)
    graph.update({value: list(used) for value, used in operands.items()})
    for value in removed:
        del graph[value]
        boundary.pop(value, None)
    return edit


def follow_random_edits(rng, direction):
    graph, inputs, boundary = random_graph(rng), set(), {0: 1}
    functions = {value: random_transfer(rng) for value in graph}

    def forward(value, facts):
        assert value not in inputs
        return functions[value](union(fact << index for index, fact in enumerate(facts)))

    def backward(user, index, fact):
        return functions[user](fact << index)

    def fresh():
        """One more user keeps the inputs that an edit left unused in the graph."""
        transfer = forward if direction == "forward" else backward
        functions["keep"] = lambda fact: 0
        facts = solve_sparse(
            graph | {"keep": inputs}, Bits(), transfer, boundary=boundary, direction=direction
        )
        del functions["keep"]
        return {value: fact for value, fact in facts.items() if value != "keep"}

    transfer = forward if direction == "forward" else backward
    facts = Incremental(solve_sparse(graph, Bits(), transfer, boundary=boundary, direction=direction))
    for _ in range(12):
        old = dict(facts)
        changed = facts.update(**random_edit(rng, graph, inputs, functions, boundary))
        assert facts == fresh() and verify(facts) == []
        assert sorted(changed) == sorted(value for value in facts if facts[value] != old.get(value, 0))
        if rng.random() < 0.2:
            facts = Incremental(facts)


@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_agrees_with_a_fresh_solve(direction):
    for rng in seeded(150):
        follow_random_edits(rng, direction)


@pytest.mark.parametrize(
    ("direction", "reached"), [("forward", range(2500, 2509)), ("backward", range(2499, 2505))]
)
def test_the_cost_follows_the_part_affected(direction, reached):
    """Blocks of ten values, each with a loop of five and a last value that passes nothing on."""
    graph = {value: [value - 1, value + 4] if value % 10 == 0 else [value - 1] for value in range(5000)}
    made, calls = {}, []

    def transfer(value, *arguments):
        calls.append(value)
        fact = union(arguments[0]) if direction == "forward" else arguments[1]
        return fact | made.get(value, 0) if value % 10 != 9 else 0

    facts = Incremental(solve_sparse(graph, Bits(), transfer, boundary={-1: 0}, direction=direction))
    made[2502] = 1
    calls.clear()
    assert sorted(facts.update([2502])) == list(reached)
    assert facts.visits <= len(calls) < 40


def test_a_widened_loop_shrinks_again():
    limit = 100

    def transfer(value, facts):
        return facts[0] | facts[1] if value == "i" else facts[0].where("<", limit) + 1

    graph = {"i": ["start", "next"], "next": ["i"]}
    facts = Incremental(solve_sparse(graph, Intervals(), transfer, boundary={"start": Interval(0, 0)}))
    limit = 10
    assert facts.update(["next"]) and facts["i"] == Interval(0, 10)


def test_with_widening_each_update_is_sound():
    def transfer(value, facts):
        return (reduce(Interval.__or__, facts, Interval.of(value)) + value % 3).where("<", 50)

    for rng in seeded(100):
        graph = random_graph(rng)
        facts = Incremental(solve_sparse(graph, Intervals(), transfer))
        for _ in range(6):
            value, *used = rng.choices(list(graph), k=rng.randint(1, 4))
            facts.update(operands={value: used})
            assert verify(facts) == [] and explain(facts, value).path[-1] == (value, facts[value])


def chain():
    return solve_sparse({"y": ["x"], "z": ["y"]}, Bits(), lambda _, facts: union(facts), boundary={"x": 1})


def test_the_tools_see_the_edited_graph_and_the_original_stays():
    original = chain()
    facts = Incremental(original)
    facts.update(operands={"z": ["w"]}, boundary={"x": 1, "w": 2})
    assert isinstance(facts, Facts) and original["z"] == 1
    assert explain(facts, "z") == ("boundary", (("w", 2), ("z", 2)))
    assert "n3 -> n1" in to_dot(facts) and "n0 -> n1" not in to_dot(facts)


def test_the_next_update_makes_up_for_one_that_raised():
    made = {"x": 1, "y": 0}
    facts = Incremental(solve_sparse({"x": [], "y": ["x"]}, Bits(), lambda v, xs: union(xs) | made[v]))
    made = {"x": 2}
    with pytest.raises(KeyError):
        facts.update(["x"])
    made["y"] = 0
    assert (facts.update(), facts["y"]) == (["y"], 2)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"changed": ["w"]}, "not in the graph"),
        ({"removed": ["y"]}, "still an operand of 'z'"),
        ({"operands": {"z": ["w"]}}, "'w' is an operand, but has no definition"),
        ({"boundary": {}}, "'x' is an operand, but has no definition"),
    ],
)
def test_a_wrong_edit_changes_nothing(edit, message):
    facts = Incremental(chain())
    with pytest.raises(ValueError, match=message):
        facts.update(**edit)
    assert facts.update(["x", "y", "z"]) == [] and facts == chain()
