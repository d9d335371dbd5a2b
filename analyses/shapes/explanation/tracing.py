"""Follows a size back to the inputs, constants and nodes that it was made from."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from analyses.shapes.algebra import Expr, Size
from analyses.shapes.algebra.expression import Application
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.explanation.probing import (
    Spot,
    carriers,
    has_rule,
    holds_indices,
    reapply,
    sizes_in,
    stood_in,
    with_stand_ins,
)
from analyses.shapes.explanation.records import Step
from analyses.shapes.facts import Fact

_MAX_PROBED = 16
"""Of a node's inputs, how many have their values probed."""
_MAX_NAMED = 3


class Place(NamedTuple):
    tensor: int
    spot: Spot
    size: Size


class Tracer:
    """`facts` are those of one of the analysis's solutions."""

    def __init__(self, analysis: Analysis, facts: Sequence[Fact]) -> None:
        self._analysis = analysis
        self._program = analysis.program
        self._facts = facts
        self._names = {(o.tensor, o.axis): name for name, o in analysis.symbols.origins.items()}
        self._sizes: dict[Fact, dict[Spot, Size]] = {}

    def places(self, tensor: int) -> list[Place]:
        if (fact := self._facts[tensor]) not in self._sizes:
            self._sizes[fact] = sizes_in(fact)
        return [Place(tensor, spot, size) for spot, size in self._sizes[fact].items()]

    def steps(self, start: Place) -> tuple[Step, ...]:
        """Depth first, leaving out the nodes that only hand the size on."""
        steps: dict[Step, None] = {}
        seen: set[Place] = set()
        pending = [(start, False)]
        while pending:
            place, is_finished = pending.pop()
            if is_finished:
                steps[self._step(place)] = None
            elif place not in seen:
                seen.add(place)
                parents = self._parents(place)
                if [parent.size for parent in parents] != [place.size]:
                    pending.append((place, True))
                pending += [(parent, False) for parent in reversed(parents)]
        return tuple(steps) or (self._step(start),)

    def _parents(self, place: Place) -> list[Place]:
        program, size = self._program, place.size
        if place.tensor in self._analysis.inputs.facts or self._name(place):
            return []
        node = program.producer(place.tensor)
        operands = program.data(node)[: program.heads[node]] if node in program.heads else None
        offered = [p for tensor in operands or carriers(program, place.tensor) for p in self.places(tensor)]
        same = sorted((p for p in offered if p.size == size), key=lambda p: p.spot != place.spot)
        is_ruled = has_rule(program, node) and place.spot.part != "contents"
        if same and (isinstance(size, Expr) or not is_ruled):
            return same[:1]
        probed = self._probed(node, place) if is_ruled else []
        if isinstance(size, Expr):
            return self._covering(size, node, [p for p in probed if isinstance(p.size, Expr)], offered)
        held = [p for p in same if p.spot.part == "contents"]
        return (
            [p for p in probed if p.size == size and self._is_handed_on(p, place)][:1] or probed or held[:1]
        )

    def _probed(self, node: int, place: Place) -> list[Place]:
        """The sizes of the inputs on which the node's rule makes this one depend."""
        operands = self._program.data(node)
        found = {
            (operand, p.spot): p
            for operand, tensor in enumerate(operands)
            for p in self.places(tensor)
            if p.spot.part != "contents"
        }

        def used(trials: Iterable[list[tuple[int, Spot]]]) -> list[Place]:
            return [
                found[key]
                for spots in filter(None, trials)
                for key in stood_in(self._left_open(spots, place), spots)
            ]

        # To many rules a 1, a 0 or a -1 is not just another size.
        offered = [
            k for k, p in found.items() if isinstance(p.size, Expr) or p.size > 1 or p.size == place.size
        ]
        valued = {operand for operand, tensor in enumerate(operands) if holds_indices(self._facts[tensor])}
        trials = [[key for key in offered if key[1].part == "axis" and key[0] not in valued]]
        for operand in sorted(valued)[:_MAX_PROBED]:
            trials += [
                [k for k in offered if k[0] == operand and k[1].part == p] for p in ("element", "axis")
            ]
        # An open length hides a value, such as the scales of a Resize, so then each axis is tried alone.
        alone = [[key] for key in found if key[1].part == "axis" and key[0] not in valued]
        return used(trials) or used(alone[:_MAX_PROBED])

    def _is_handed_on(self, parent: Place, place: Place) -> bool:
        """Whether it is no chance that they are equal, as it is if a kernel of 3 leaves 3 rows."""
        operand = self._program.data(self._program.producer(place.tensor)).index(parent.tensor)
        size = self._left_open([(operand, parent.spot)], place)
        atom = size.atom if isinstance(size, Expr) else None
        is_choice = isinstance(atom, Application) and atom.function not in ("//", "%")
        return not isinstance(size, Expr) or isinstance(atom, Symbol) or is_choice

    def _left_open(self, spots: Sequence[tuple[int, Spot]], place: Place) -> Size | None:
        """What the rule gives at this place, with stand-ins at these spots of its inputs."""
        node = self._program.producer(place.tensor)
        inputs = with_stand_ins([self._facts[tensor] for tensor in self._program.data(node)], spots)
        facts = reapply(self._analysis, node, inputs).facts
        return sizes_in(facts[place.tensor - self._program.starts[node]]).get(place.spot)

    def _covering(self, size: Expr, node: int, chosen: list[Place], offered: list[Place]) -> list[Place]:
        """`chosen`, with a parent for each symbol that they lack: an input's size, or else its origin."""
        for name in sorted(size.names):
            origin = self._analysis.symbols.origins.get(name)
            if origin and origin.node != node and not any(_uses(parent, name) for parent in chosen):
                born = [p for p in self.places(origin.tensor) if p.spot == ("axis", origin.axis)]
                chosen += [parent for parent in (*offered, *born) if _uses(parent, name)][:1]
        return chosen

    def _name(self, place: Place) -> str | None:
        """The symbol that was made for this very axis, unless a later solution did without it."""
        name = self._names.get((place.tensor, place.spot.position)) if place.spot.part == "axis" else None
        return name if name and (_uses(place, name) or self._analysis.unifier.causes([name])) else None

    def _step(self, place: Place) -> Step:
        program = self._program
        op = program.model_operator(program.producer(place.tensor)).type
        name = program.tensor_place(place.tensor)
        return Step(name, op, str(place.spot), str(place.size), self._note(place))

    def _note(self, place: Place) -> str:
        analysis, name = self._analysis, self._name(place)
        if name and str(place.size) != name:
            nodes = dict.fromkeys(claim.node for claim in analysis.unifier.causes([name]))
            paths = [self._program.place(node) for node in list(nodes)[:_MAX_NAMED]]
            return f"as demanded by {', '.join(paths)}" if paths else ""
        return "an input" if place.tensor in analysis.inputs.facts else ""


def _uses(place: Place, name: str) -> bool:
    return isinstance(place.size, Expr) and name in place.size.names
