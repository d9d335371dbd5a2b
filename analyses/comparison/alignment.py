"""The second model analysed on the first one's inputs, so that the sizes of both are in the same symbols."""

import re
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from math import inf

from analyses.comparison.ports import Ports
from analyses.comparison.sides import Side, names_in
from analyses.comparison.value_numbering import Numbers, ValueNumbering
from analyses.shapes.algebra import Condition, Expr, Size, highest, lowest, unknown
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.engine.naming import Origin
from analyses.shapes.engine.stored import untrue_stored_shapes
from analyses.shapes.facts import Axis, Fact
from graph.limits import MAX_PORTS

_SHAPED_BY_REST = re.compile(
    r"Resize.*|Upsample|(Max|Average|Avg|Lp)Pool(V2|3D)?|Conv.*|(Mirror)?Pad(V2)?|(Strided)?Slice|Reshape|Expand|Tile"
    r"|TopK(V2)?|SplitV?|Compress"
)
"""Ops whose results have sizes that the values of their first operand do not affect."""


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
        self._matched: dict[Side, dict[str, Size]] = {}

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
        # A float can make a known op fail by its value only if it decides a size.
        operator, is_plain = (
            self.after.program.operators[node],
            self.after.analysis.last.outcomes[node].is_plain,
        )
        by_shape = MAX_PORTS if is_plain else int(bool(_SHAPED_BY_REST.fullmatch(operator.type)))
        for twin in self._alike(self.after, node):
            runs = was.is_wanted(twin) or (was.may_run(twin) >= now.may_run(node) and not now.is_wanted(node))
            if (runs and self._stores_the_same(twin, node)) and (
                self._has_same_operands(twin, self.after, node, by_shape)
                or self._old.of_node(twin) == self._new.of_node(node)
            ):
                return True
        return False

    def _symbol(self, side: Side, atom: Symbol) -> Size:
        if atom.name in (inputs := self._shared if side is self.after else side.accepted.inputs):
            return inputs[atom.name]
        if side not in self._matched:  # in order, since a node's twin may rest on the symbols before it
            self._matched[side] = matched = {}
            for name, size in side.accepted.computed.items():
                twin = self._twin_size(side, side.analysis.symbols.origins[name])
                own = size if side is self.before else unknown(lowest(size), highest(size))
                matched[name] = own if twin is None else twin
        return self._matched[side].setdefault(atom.name, unknown())

    def _twin_size(self, side: Side, origin: Origin) -> Axis:
        """The axis that a symbol names, of the first model's first tensor that is sure to be as large."""
        numbering, port = self._numbering_of(side), origin.tensor - side.program.starts[origin.node]
        is_by_shape = _SHAPED_BY_REST.fullmatch(side.program.operators[origin.node].type)
        for twin in () if side.program.depths[origin.node] else self._alike(side, origin.node):
            if (side, twin) == (self.before, origin.node):
                break
            shape = self.before.facts[tensor := self.before.program.starts[twin] + port].shape or ()
            if origin.axis < len(shape) and (
                (is_by_shape and self._has_same_operands(twin, side, origin.node, by_shape=1))
                or self._old.of_tensor(tensor) == numbering.of_tensor(origin.tensor)
            ):
                return (
                    shape[origin.axis] if side is self.before else self.size(self.before, shape[origin.axis])
                )
        return None

    def _alike(self, side: Side, node: int) -> list[int]:
        """The nodes of the first model that have the same op."""
        return self._by_op.get(_op(side, node), [])

    def _has_same_operands(self, twin: int, side: Side, node: int, by_shape: int) -> bool:
        """Whether a node does what its twin surely does. Floats among the first operands count `by_shape`."""
        before, numbering = self.before, self._numbering_of(side)
        olds, news = before.program.data(twin), side.program.data(node)
        is_alike = len(olds) == len(news) and self._old.label(twin) == numbering.label(node)
        if not (is_alike and before.analysis.execution.is_sure(twin) and side.has_built_in_rule(node)):
            return False
        for place, (old, new) in enumerate(zip(olds, news)):
            fact = self._fact(side, side.facts[new])
            is_shape_enough = place < by_shape and "float" in (fact.dtype or "") and fact.shape is not None
            is_same_shape = (
                is_shape_enough and not fact.unnamed and fact is self._fact(before, before.facts[old])
            )
            if not is_same_shape and self._old.of_tensor(old) != numbering.of_tensor(new):
                return False
        return True

    def _numbering_of(self, side: Side) -> ValueNumbering:
        return self._old if side is self.before else self._new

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
