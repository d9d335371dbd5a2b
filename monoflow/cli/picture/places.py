"""From a path of names to a node in one use of a graph."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from analyses import GraphFacts
from analyses.diagnostics import OptionError
from analyses.framework.program import SEPARATOR
from analyses.shapes import Fact

Trail: TypeAlias = tuple[tuple[int, str], ...]
"""The way into a body: each holder's number in its own graph, and the label of the body taken."""


class Place(NamedTuple):
    trail: Trail
    facts: GraphFacts[Fact]
    node: int

    @property
    def outputs(self) -> tuple[Fact, ...]:
        return self.facts.outputs(self.facts.graph.node_names[self.node])


def places_at(top: GraphFacts[Fact], path: Sequence[str]) -> list[Place]:
    """There can be several, since a path need not say which of a node's bodies it enters."""
    found = []
    pending: list[tuple[Trail, GraphFacts[Fact], Sequence[str]]] = [((), top, path)]
    for trail, facts, (name, *rest) in pending:
        graph, whole = facts.graph, SEPARATOR.join([name, *rest])
        if whole in graph.node_numbers:
            found.append(Place(trail, facts, graph.node_numbers[whole]))
        elif whole in graph.tensor_numbers:
            found.append(Place(trail, facts, graph.producer(graph.tensor_numbers[whole])))
        elif rest and name in graph.node_numbers:
            bodies = facts.bodies(name)
            if len(rest) > 1 and rest[0] in bodies:
                bodies, rest = {rest[0]: bodies[rest[0]]}, rest[1:]
            holder = graph.node_numbers[name]
            pending += [((*trail, (holder, label)), body, rest) for label, body in bodies.items()]
    return found


def place_of(top: GraphFacts[Fact], path: Sequence[str]) -> Place:
    """If it is not clear which body is meant, the node that holds them."""
    while len(places := places_at(top, path)) != 1:
        path = path[:-1]
    return places[0]


def find_node(top: GraphFacts[Fact], name: str) -> Place:
    """The node that a user means by its name or by one of its tensors'."""
    places = places_at(top, name.split(SEPARATOR))
    if len(places) > 1:
        labels = " or ".join(repr(place.trail[-1][1]) for place in places if place.trail)
        raise OptionError(f"{name!r} is in several bodies; put {labels} into its path")
    if not places:
        alike = [other for other in top.graph.node_names if name.lower() in other.lower()]
        hint = f" (names that contain it: {', '.join(alike[:3])})" if alike else ""
        raise OptionError(f"there is no node or tensor {name!r}{hint}")
    return places[0]
