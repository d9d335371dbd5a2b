"""Value numbering across two programs: tensors with one number are equal whenever the inputs are.

It settles what shapes cannot: that two data-dependent sizes are one, or that a node which may fail does so
only where its twin does.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from analyses.comparison.sides import Side
from analyses.framework.roles import HELPER, Role
from analyses.framework.state import Access
from analyses.shapes.algebra import Expr
from analyses.shapes.facts import Fact, Ratio
from analyses.shapes.state import is_reference, sites_of
from graph import ABSENT, FunctionRef, Graph, TensorData
from graph.identity import Digests
from graph.onnx.defaults import attribute_defaults
from graph.tensorflow.signatures import op_signature
from lattice.components import strong_components

_MAX_ELEMENTS = 2**22
"""A larger constant is not read, so it matches only itself."""
_CONSTANTS = ("Const", "Constant")
_RANDOM = re.compile(r"Random|Bernoulli|Multinomial|Dropout|Sampling|Fractional")


class _UnreadError(Exception):
    """A constant's elements are not at hand."""


class Numbers(dict[Hashable, int]):
    """The table that both programs share."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


class ValueNumbering:
    """For one program, on demand. `inputs` labels what is fed, and `common` puts a fact in shared symbols."""

    def __init__(
        self, side: Side, numbers: Numbers, inputs: Mapping[int, Hashable], common: Callable[[Fact], Fact]
    ) -> None:
        self._side, self._program, self._facts = side, side.program, side.facts
        self._numbers = numbers
        self._inputs = inputs
        self._common = common
        self._digests = Digests(side.program.graph, _content)
        self._nodes: dict[int, int] = {}
        self._labels: dict[int, Hashable] = {}
        self._sources: dict[int, int | Hashable] = {}

    def of_tensor(self, tensor: int) -> int:
        self._number(self._producers([tensor]))
        return self._tensor(tensor, self._nodes)

    def of_node(self, node: int) -> int:
        self._number([node])
        return self._nodes[node]

    def label(self, node: int) -> Hashable:
        """What the node does, whatever its operands."""
        if node not in self._labels:
            self._labels[node] = self._label(node)
        return self._labels[node]

    def _label(self, node: int) -> Hashable:
        program, operator = self._program, self._program.operators[node]
        layout = program.gates.get(node), program.heads.get(node), len(operator.output_dtypes)
        if (role := program.roles.get(node)) not in (None, Role.COPY, Role.UNEXPANDED, Role.RECURSIVE):
            return role, layout
        try:
            if operator.type in _CONSTANTS and isinstance(data := operator.attrs.get("value"), TensorData):
                return self._digests.of_attributes({"value": data}), layout
            defaults = attribute_defaults(operator.domain, operator.type, operator.version)
            attributes = self._digests.of_attributes({**defaults, **operator.attrs})
            return operator.domain, operator.type, operator.version, attributes, layout, self._context(node)
        except _UnreadError:
            return program.graph.identity, node

    def _context(self, node: int) -> Hashable:
        """What else its results depend on, as far as its op and its operands do not show it."""
        program, operator = self._program, self._program.operators[node]
        tensors = (*program.data(node), *program.outputs(node))
        has_state = any(
            sites_of(self._facts[tensor]) or is_reference(self._facts[tensor]) for tensor in tensors
        )
        values = [
            v for value in operator.attrs.values() for v in (value if type(value) is tuple else [value])
        ]
        has_body = operator.callee or any(isinstance(value, FunctionRef | Graph) for value in values)
        is_stateful = (
            operator.domain == "tensorflow" and (found := op_signature(operator.type)) and found.is_stateful
        )
        if (has_body and program.graph.function_names) or ((has_state or is_stateful) and self._writes_state):
            return program.graph.identity, node, frozenset(self._inputs.items())
        is_random = _RANDOM.search(operator.type)
        may_vary = has_state or is_stateful or is_random or not self._side.has_built_in_rule(node)
        return program.path(node) if may_vary and operator.domain != HELPER else None

    @cached_property
    def _writes_state(self) -> bool:
        program, may_run = self._program, self._side.analysis.execution.may_run
        for node, operator in enumerate(program.operators):
            if node not in program.roles and any(
                sites_of(self._facts[tensor]) for tensor in program.data(node)
            ):
                access = program.dialect.meaning(operator)
                if (access.writes if isinstance(access, Access) else True) and may_run(node):
                    return True
        return False

    def _source(self, tensor: int) -> int | Hashable:
        """The tensor that it is a copy of or, if its value is known, a key for that."""
        if (found := self._sources.get(tensor)) is None:
            at = tensor
            while (found := self._known(at)) is None and (source := self._copied(at)) is not None:
                at = source
            found = self._sources[tensor] = at if found is None else found
        return found

    def _known(self, tensor: int) -> Hashable | None:
        fact = self._facts[tensor]
        if tensor == ABSENT or tensor in self._inputs or fact.dead:
            return ("fed", self._inputs.get(tensor)) if tensor in self._inputs else ("absent", fact.dead)
        if fact.elements is None or fact.failed or fact.contents or not self._is_unconditional(tensor):
            return None
        fact = self._common(fact)
        is_plain = not any(e is None or isinstance(e, Ratio) for e in fact.elements or [None])
        return (
            fact
            if is_plain and not any(isinstance(e, Expr) and e.anonymous for e in fact.elements or ())
            else None
        )

    def _copied(self, tensor: int) -> int | None:
        """Under a guard a copy may also say whether its reader runs, so only a bare one is passed over."""
        program = self._program
        live = [source for source in program.sources(tensor) if not self._facts[source].dead]
        if len(live) != 1 or is_reference(self._facts[live[0]]):
            return None
        node = program.producer(tensor)
        is_bare = program.roles[node] in (Role.COPY, Role.FORWARD) and len(program.operands[node]) == 1
        is_sure = self._is_unconditional(tensor) and self._is_unconditional(live[0])
        return live[0] if (is_bare or is_sure) and node not in program.unexplained_cycles else None

    def _is_unconditional(self, tensor: int) -> bool:
        guards = self._side.analysis.execution.guards
        return not (self._program.depths[self._program.producer(tensor)] or guards.tensors[tensor])

    def _producers(self, tensors: Iterable[int]) -> list[int]:
        """Those that have no number yet."""
        found = (self._program.producer(s) for s in map(self._source, tensors) if isinstance(s, int))
        return [node for node in found if node not in self._nodes]

    def _tensor(self, tensor: int, nodes: Mapping[int, int]) -> int:
        if not isinstance(source := self._source(tensor), int):
            return self._numbers[source]
        node = self._program.producer(source)
        return self._numbers[nodes.get(node, self._nodes.get(node)), source - self._program.starts[node]]

    def _number(self, roots: Sequence[int]) -> None:
        places = {node: place for place, node in enumerate(root for root in roots if root not in self._nodes)}
        cone, needs = list(places), list[list[int]]()
        for node in cone:  # it grows on the way
            producers = self._producers(self._program.operands[node])
            cone += [
                new for new in dict.fromkeys(producers) if places.setdefault(new, len(places)) >= len(cone)
            ]
            needs.append([places[producer] for producer in producers])
        order, cycles = strong_components(needs)
        stops, start = dict(cycles), 0
        while start < len(order):
            members = [cone[place] for place in order[start : stops.get(start, start + 1)]]
            labels = {node: self._numbers["label", self.label(node)] for node in members}
            self._nodes.update(self._of_cycle(labels) if start in stops else self._refined(labels))
            start += len(members)

    def _refined(self, numbers: Mapping[int, int]) -> dict[int, int]:
        operands = self._program.operands
        return {
            node: self._numbers["node", own, *[self._tensor(tensor, numbers) for tensor in operands[node]]]
            for node, own in numbers.items()
        }

    def _of_cycle(self, numbers: dict[int, int]) -> dict[int, int]:
        """Nodes count as equal until their operands tell them apart. Equal equations give equal loops."""
        while len(set((refined := self._refined(numbers)).values())) > len(set(numbers.values())):
            numbers = refined
        equations = self._numbers[frozenset(zip(numbers.values(), refined.values()))]
        return {node: self._numbers["cycle", equations, own] for node, own in refined.items()}


def _content(data: TensorData) -> object:
    if (elements := data.elements(_MAX_ELEMENTS)) is None:
        raise _UnreadError
    return elements
