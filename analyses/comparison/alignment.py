"""The second model analysed on the first one's inputs, so that the sizes of both are in the same symbols."""

from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from math import inf

from analyses.comparison.ports import Ports
from analyses.comparison.sides import Side, names_in
from analyses.comparison.value_numbering import Numbers, ValueNumbering
from analyses.shapes.algebra import Condition, Expr, Size, unknown
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.engine.stored import untrue_stored_shapes
from analyses.shapes.facts import Axis, Fact


class Alignment:
    def __init__(self, before: Side, after: Side, ports: Ports) -> None:
        self._pairs = {
            p.after: p.before for p in ports.inputs if p.before is not None and p.after is not None
        }
        shapes = {new: before.facts[old].shape for new, old in self._pairs.items()}
        self.before = before
        self.after = after.given(shapes, before.accepted.premises)
        given = [
            size
            for new, shape in shapes.items()
            if new in after.analysis.inputs.types
            for size in shape or ()
        ]
        self._shared = {
            name: before.accepted.inputs[name] for name in names_in(given) & before.accepted.inputs.keys()
        }
        self._matched: dict[tuple[Side, str], Size] = {}

    def size(self, side: Side, size: Axis) -> Size:
        """A size of either model in the first one's symbols. What has no twin there is unknown."""
        if not isinstance(size, Expr):
            return unknown() if size is None else size
        with suppress(ZeroDivisionError):
            return substitute(size, {atom: self._symbol(side, atom) // atom.step for atom in size.symbols})
        return unknown(-inf)

    def condition(self, condition: Condition) -> Condition:
        """The same for a condition of the second model."""
        return condition.map_sizes(lambda size: self.size(self.after, size))

    def are_same(self, old: int, new: int) -> bool:
        """Whether two tensors are computed in the same way, and so are equal in value."""
        return self._old.of_tensor(old) == self._new.of_tensor(new)

    def has_twin(self, node: int) -> bool:
        """Whether this node of the second model can fail only where some node of the first one does."""
        was, now = self.before.analysis.execution, self.after.analysis.execution
        for twin in self._alike(self.after, node):
            runs = was.is_wanted(twin) or (was.may_run(twin) and not now.is_wanted(node))
            if runs and self._stores_the_same(twin, node):
                is_checked_alike = was.is_sure(twin) and self._has_same_operands(twin, node)
                if is_checked_alike or self._old.of_node(twin) == self._new.of_node(node):
                    return True
        return False

    def _symbol(self, side: Side, atom: Symbol) -> Size:
        if atom.name in (inputs := self._shared if side is self.after else side.accepted.inputs):
            return inputs[atom.name]
        if (side, atom.name) not in self._matched:
            self._matched[side, atom.name] = self._twin_size(side, atom)
        return self._matched[side, atom.name]

    def _twin_size(self, side: Side, atom: Symbol) -> Size:
        """The axis that the symbol names, of the first tensor in the first model that is computed alike."""
        origin = side.analysis.symbols.origins.get(atom.name)
        if origin is not None and origin.kind != "input" and not side.program.depths[origin.node]:
            number = (self._old if side is self.before else self._new).of_tensor(origin.tensor)
            for twin in self._alike(side, origin.node):
                tensor = self.before.program.starts[twin] + origin.tensor - side.program.starts[origin.node]
                shape = self.before.facts[tensor].shape or ()
                if origin.axis < len(shape) and self._old.of_tensor(tensor) == number:
                    return unknown() if (size := shape[origin.axis]) is None else size
        own = side.accepted.computed.get(atom.name) if side is self.before else None
        return unknown(atom.low * atom.step, atom.high * atom.step) if own is None else own

    def _alike(self, side: Side, node: int) -> list[int]:
        """The nodes of the first model that have the same op."""
        return self._by_op.get(_op(side, node), [])

    def _has_same_operands(self, twin: int, node: int) -> bool:
        """Of a float that decides no size, only the shape can make a known op fail."""
        before, after = self.before, self.after
        outcome, olds, news = (
            after.analysis.last.outcomes[node],
            before.program.data(twin),
            after.program.data(node),
        )
        if not outcome.is_plain or len(olds) != len(news) or self._old.label(twin) != self._new.label(node):
            return False
        facts = [
            (self._fact(before, before.facts[old]), self._fact(after, after.facts[new]))
            for old, new in zip(olds, news)
        ]
        return all(
            ("float" in (a.dtype or "") and a is b and a.shape is not None and not a.unnamed)
            or self.are_same(old, new)
            for old, new, (a, b) in zip(olds, news, facts)
        )

    def _fact(self, side: Side, fact: Fact) -> Fact:
        return fact.map_sizes(lambda size: self.size(side, size))

    def _stores_the_same(self, twin: int, node: int) -> bool:
        """A runtime relies on stored shapes, so an untrue one must be no news."""
        if node not in self._untrue:
            return True
        return twin in untrue_stored_shapes(self.before.analysis) and _stored(self.before, twin) == _stored(
            self.after, node
        )

    @cached_property
    def _untrue(self) -> dict[int, str]:
        return untrue_stored_shapes(self.after.analysis)

    @cached_property
    def _by_op(self) -> dict[Hashable, list[int]]:
        found: dict[Hashable, list[int]] = {}
        for node in range(len(self.before.program.operators)):
            found.setdefault(_op(self.before, node), []).append(node)
        return found

    @cached_property
    def _numbers(self) -> Numbers:
        return Numbers()

    @cached_property
    def _old(self) -> ValueNumbering:
        return self._numbering(self.before, {tensor: tensor for tensor in self._pairs.values()})

    @cached_property
    def _new(self) -> ValueNumbering:
        return self._numbering(self.after, self._pairs)

    def _numbering(self, side: Side, matched: dict[int, int]) -> ValueNumbering:
        fed = {
            tensor: (side, tensor) for tensor in (*side.analysis.inputs.types, *side.problem.request.feeds)
        }
        inputs = side.accepted.inputs if side is self.before else self._shared

        def common(size: Expr) -> Axis:
            return self.size(side, size) if size.names <= inputs.keys() else None

        return ValueNumbering(side, self._numbers, {**fed, **matched}, lambda fact: fact.map_sizes(common))


def _op(side: Side, node: int) -> Hashable:
    operator = side.program.operators[node]
    return side.program.roles.get(node) or (operator.domain, operator.type), len(operator.output_dtypes)


def _stored(side: Side, node: int) -> list[object]:
    instance, own = side.program.locate(node)
    graph = instance.graph
    return [graph.stored_types.get(tensor, graph.inputs.get(tensor)) for tensor in graph.outputs(own)]
