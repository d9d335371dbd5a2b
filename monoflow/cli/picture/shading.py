"""Shades boxes by cost. A group, and a node with bodies, stands for all that is inside."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from analyses import GraphFacts
from analyses.cost import NodeCost
from analyses.shapes import Fact, ShapeResult
from monoflow.cli.picture.folding import enclosing
from monoflow.cli.picture.places import Place, Trail
from monoflow.cli.picture.records import NONE, Picture, Shade


class Shading(NamedTuple):
    costs: Sequence[tuple[NodeCost, int]]
    combine: Callable[[Iterable[int]], int]
    describe: Callable[[int], str]


def add_shades(
    picture: Picture, shading: Shading, result: ShapeResult, number_of: Callable[[Place], int]
) -> None:
    nodes: dict[int, list[int]] = {}
    groups: dict[int, list[int]] = {}
    bodies: dict[Trail, GraphFacts[Fact]] = {(): result}
    for node, cost in shading.costs:
        trail: Trail = ()
        for name, label in zip(node.path, [*node.bodies, None]) if cost else ():
            facts = bodies[trail]
            place = Place(trail, facts, facts.graph.node_numbers[name])
            if (number := number_of(place)) != NONE:
                nodes.setdefault(number, []).append(cost)
                for group in enclosing(picture.groups, picture.nodes[number].group):
                    groups.setdefault(group, []).append(cost)
            if label is not None and (trail := (*trail, (place.node, label))) not in bodies:
                bodies[trail] = facts.bodies(name)[label]
    largest = max(map(shading.combine, nodes.values()), default=1)
    for shades, costs in ((picture.node_shades, nodes), (picture.group_shades, groups)):
        for number, cost in zip(costs, map(shading.combine, costs.values())):
            shades[number] = Shade(shading.describe(cost), round(min(cost, largest) / largest, 3))
