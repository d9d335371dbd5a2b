"""Value numbering across two programs: tensors with one number are equal wherever both are computed.

It settles what shapes cannot: that two data-dependent sizes are one, or that a node which may fail does so
only where its twin does.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence

from analyses.comparison.labels import Labels
from analyses.comparison.sides import Side
from analyses.framework.guards import Guard
from analyses.framework.roles import HELPER, Role
from analyses.shapes.engine.domain import chosen_way
from analyses.shapes.facts import Fact, Ratio
from analyses.shapes.state import is_reference
from graph import ABSENT
from lattice.components import strong_components

_LOOP_ROLES = (Role.ENTER, Role.BACK, Role.EXIT)
_IDLE = ("Cast", "CastLike", "Reshape", "Expand", "BroadcastTo", "Flatten", "Squeeze")
"""Ops that do nothing if the dtype and the shape stay."""
_NEUTRAL = {"Add": 0, "AddV2": 0, "Mul": 1}


class Numbers(dict[Hashable, int]):
    """The table that both programs share."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


class ValueNumbering:
    """For one program, on demand. `inputs` labels what is fed, and `common` puts a fact in shared symbols."""

    def __init__(
        self,
        side: Side,
        facts: Sequence[Fact],
        numbers: Numbers,
        inputs: Mapping[int, Hashable],
        common: Callable[[Fact], Fact],
    ) -> None:
        self.side, self.facts = side, facts
        self.labels = Labels(side, frozenset(inputs.items()))
        self._program, self._guards = side.program, side.guards
        self._numbers = numbers
        self._inputs = inputs
        self._common = common
        self._nodes: dict[int, int] = {}
        self._sources: dict[int, int | Hashable] = {}

    def of_tensor(self, tensor: int) -> int:
        self._number(self._producers([tensor]))
        return self._tensor(tensor, {})

    def of_guard(self, guard: Guard, node: int) -> frozenset[Hashable]:
        """The predicates of a node or of one of its outputs."""
        return frozenset((way, self.of_tensor(selector)) for way, selector in self._ways(guard, node))

    def source(self, tensor: int) -> int | Hashable:
        """The tensor that it is a copy of or, if its value is known, a key for that."""
        if (found := self._sources.get(tensor)) is None:
            at = tensor
            while (found := self._known(at)) is None and (source := self._copied(at)) is not None:
                at = source
            found = self._sources[tensor] = at if found is None else found
        return found

    def _known(self, tensor: int) -> Hashable | None:
        fact = self.facts[tensor]
        if tensor in self._inputs:
            return "fed", self._inputs[tensor]
        if tensor == ABSENT or fact.dead:
            return fact
        if fact.elements is None or fact.failed or fact.contents:
            return None
        fact = self._common(fact)
        is_open = fact.elements is None or any(e is None or isinstance(e, Ratio) for e in fact.elements)
        return None if is_open or fact.unnamed else fact

    def _copied(self, tensor: int) -> int | None:
        program, facts = self._program, self.facts
        node = program.producer(tensor)
        if (
            program.roles.get(node) in _LOOP_ROLES
            or node in program.heads
            or node in program.unexplained_cycles
        ):
            return None
        sources = program.sources(tensor) or self._unchanged(node)
        if program.roles.get(node) is Role.CHOOSE:
            selector, *options = program.data(node)
            way = chosen_way(facts[selector], [facts[option] for option in options])
            sources = sources if way is None else [options[way]]
        live = [source for source in sources if not facts[source].dead]
        return live[0] if len(live) == 1 and not is_reference(facts[live[0]]) else None

    def _unchanged(self, node: int) -> Sequence[int]:
        """The operand that an op hands on as it is. Optimisers remove such ops."""
        program, facts, op = self._program, self.facts, self._program.operators[node].type
        if (op not in _IDLE and op not in _NEUTRAL) or not self.side.has_built_in_rule(node):
            return ()
        result, operands = facts[program.starts[node]], program.data(node)
        if op in _NEUTRAL:
            others = zip(operands, reversed(operands)) if "int" in (result.dtype or "") else ()
            operands = tuple([x for x, other in others if set(facts[other].elements or ()) == {_NEUTRAL[op]}])
        is_known = result.dtype and result.shape is not None and not result.failed
        return [
            x
            for x in operands[:1]
            if is_known and (facts[x].dtype, facts[x].shape) == (result.dtype, result.shape)
        ]

    def _ways(self, guard: Guard, node: int) -> list[tuple[Hashable, int]]:
        """Each predicate's way and selector. One that is not tracked matches only itself."""
        found = ((each, self._guards.tensor_of(each)) for each in sorted(guard))
        return [(self.labels.unique(node), ABSENT) if x is None else (each[1:], x) for each, x in found]

    def _operands(self, node: int) -> list[tuple[Hashable, int]]:
        """Its data, and where paths meet or iterations are counted, the selectors that decide which."""
        program, role = self._program, self._program.roles.get(node)
        found: list[tuple[Hashable, int]] = [(None, tensor) for tensor in program.data(node)]
        if role in (Role.MERGE, Role.EXIT) or (role is None and program.operators[node].domain == HELPER):
            for place, tensor in enumerate(program.operands[node]):
                found += [((place, way), x) for way, x in self._ways(self._guards.tensors[tensor], node)]
        return found

    def _producers(self, tensors: Iterable[int]) -> list[int]:
        """Those that have no number yet."""
        found = (self._program.producer(s) for s in map(self.source, tensors) if isinstance(s, int))
        return [node for node in found if node not in self._nodes]

    def _tensor(self, tensor: int, nodes: Mapping[int, int]) -> int:
        if not isinstance(source := self.source(tensor), int):
            return self._numbers[source]
        node = self._program.producer(source)
        return self._numbers[nodes.get(node, self._nodes.get(node)), source - self._program.starts[node]]

    def _number(self, roots: Sequence[int]) -> None:
        places = {node: place for place, node in enumerate(roots)}
        cone, needs = list(places), list[list[int]]()
        for node in cone:  # it grows on the way
            producers = self._producers(tensor for _, tensor in self._operands(node))
            for new in dict.fromkeys(producer for producer in producers if producer not in places):
                places[new] = len(cone)
                cone.append(new)
            needs.append([places[producer] for producer in producers])
        order, cycles = strong_components(needs)
        stops, start = dict(cycles), 0
        while start < len(order):
            members = [cone[place] for place in order[start : stops.get(start, start + 1)]]
            labels = {node: self._numbers["label", self.labels[node]] for node in members}
            self._nodes.update(self._of_cycle(labels) if start in stops else self._refined(labels))
            start += len(members)

    def _refined(self, numbers: Mapping[int, int]) -> dict[int, int]:
        return {
            node: self._numbers[
                "node", own, *[(use, self._tensor(x, numbers)) for use, x in self._operands(node)]
            ]
            for node, own in numbers.items()
        }

    def _of_cycle(self, numbers: dict[int, int]) -> dict[int, int]:
        """Nodes count as equal until their operands tell them apart. Equal equations give equal loops."""
        while len(set((refined := self._refined(numbers)).values())) > len(set(numbers.values())):
            numbers = refined
        equations = self._numbers[frozenset(zip(numbers.values(), refined.values()))]
        return {node: self._numbers["cycle", equations, own] for node, own in refined.items()}
