"""Whatever the names, every node is in one group and no group is too large to draw."""

import random
from collections import Counter
from itertools import pairwise

import pytest

from monoflow.cli.picture.folding import MAX_MEMBERS, enclosing, fold
from monoflow.cli.picture.records import NONE, Group


def folded(names, edges=None):
    groups = []
    edges = pairwise(range(len(names))) if edges is None else edges
    return fold(names, ["Relu"] * len(names), edges, Group("top", "graph", NONE), groups), groups


def scopes(names):
    homes, groups = folded(names)
    return [[groups[group].label for group in enclosing(groups, home)][-2::-1] for home in homes]


def test_names_give_scopes():
    assert scopes(["x", "a/b/one", "a/b/two", "c/alone", "/d/one", "d", "d//e/one", "d/e/two"]) == [
        *([], ["a/b"], ["a/b"], []),
        *(["d"], ["d"], ["d", "e"], ["d", "e"]),
    ]


def test_a_scope_around_everything_is_left_out():
    assert scopes(["model/x", "model/a/one", "model/a/two"]) == [[], ["a"], ["a"]]
    assert scopes(["x", "model/a/one", "model/a/two", "model/b/one", "model/b/two"])[:2] == [[], ["a"]]


def test_a_node_with_no_scope_joins_the_one_around_it():
    names = ["x", "a/one", "stray", "another", "a/two", "between", "b/one", "b/two"]
    assert scopes(names) == [[], *[["a"]] * 4, [], ["b"], ["b"]]


def test_single_nodes_between_scopes_form_a_run():
    names = [*(f"mask{n}" for n in range(10)), *(f"layer{n // 20}/n{n}" for n in range(60)), "out"]
    assert [scopes(names)[n] for n in (0, 9, 10, -1)] == [["Relu"], ["Relu"], ["layer0"], []]


def test_runs_end_between_layers():
    edges = [*pairwise(range(151)), *((start, start + 15) for start in range(0, 150, 15))]
    homes, _ = folded([f"n{n}" for n in range(151)], edges)
    ends = [node for node in range(150) if homes[node] != homes[node + 1]]
    assert ends
    assert all(node % 15 == 0 for node in ends)


def test_a_large_scope_is_not_hidden_in_a_run():
    names = [*(f"in{n}" for n in range(100)), *(f"model/n{n}" for n in range(30)), "out"]
    assert scopes(names)[100] == ["model"]


@pytest.mark.parametrize(
    "name",
    [
        lambda n, _: f"n{n}",
        lambda n, _: f"scope{n // 2}/n{n}",
        lambda n, _: "a/" * (n % 1500) + f"n{n}",
        lambda n, _: f"n{n}" if n % 100 == 0 else f"scope{n // 100}/n{n}",
        lambda n, draw: "".join(draw.choices("ab//", k=draw.randrange(12))),
    ],
    ids=["flat", "pairs", "deep", "landmarks", "random"],
)
def test_groups_are_small(name):
    draw = random.Random(0)
    homes, groups = folded([name(n, draw) for n in range(3000)])
    members = Counter(homes) + Counter(group.parent for group in groups[1:])
    assert sorted(members) == list(range(len(groups)))
    assert 2 <= min(members.values()) <= max(members.values()) <= MAX_MEMBERS
