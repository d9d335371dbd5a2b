"""The second model analysed on the first one's inputs, and its nodes matched with their twins there."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf

from analyses.comparison.ports import Ports
from analyses.comparison.sides import Side, names_in
from analyses.comparison.value_numbering import Numbers, ValueNumbering
from analyses.shapes.algebra import Condition, Expr, Size, unknown
from analyses.shapes.algebra.substitution import substitute
from analyses.shapes.algebra.terms import Symbol
from analyses.shapes.engine.naming import Origin
from analyses.shapes.facts import Axis, Fact
from graph import ABSENT
from graph.limits import MAX_PORTS

_SHAPED_BY_REST = re.compile(
    r"Resize.*|Upsample|(Max|Average|Avg|Lp)Pool(V2|3D)?|Conv.*|(Mirror)?Pad(V2)?|(Strided)?Slice|Reshape"
    r"|Expand|Tile|TopK(V2)?|SplitV?|Compress|Squeeze|ZipMap"
)
"""Ops whose results have sizes that the values of their first operand do not affect."""


class Alignment:
    def __init__(self, before: Side, after: Side, ports: Ports) -> None:
        self._pairs = {new: old for old, new, *_ in ports.inputs if old is not None and new is not None}
        shapes = {new: before.facts[old].shape for new, old in self._pairs.items()}
        self.before, self.after = before, after.given(shapes, before.accepted.premises)
        given = names_in(
            [size for new in shapes.keys() & after.analysis.inputs.types for size in shapes[new] or ()]
        )
        inputs = before.accepted.inputs
        self._inputs = {before: inputs, self.after: {name: inputs[name] for name in given & inputs.keys()}}
        self._matched: dict[Side, dict[str, Size]] = {}
        self._numbers = Numbers()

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

    def are_alike(self, old: int, new: int) -> bool:
        """Whether two tensors are computed in the same runs, and in ways that give one dtype and shape."""
        sides = (self._old, old), (self._new, new)
        guards = {own.of_guard(own.side.guards.tensors[x], own.side.program.producer(x)) for own, x in sides}
        first, second = (own.source(x) for own, x in sides)
        if isinstance(first, int) and isinstance(second, int) and len(guards) == 1:
            return first in self._twin_tensors(self._new, second)
        return len(guards) == 1 and first == second

    def has_twin(self, node: int) -> bool:
        """Whether this node of the second model can fail only where some node of the first one does."""
        before, after = self.before, self.after
        was, now = before.analysis.execution, after.analysis.execution
        # A float can make a known op fail by its value only if it decides a size.
        is_plain = after.analysis.first.outcomes[node].is_plain and after.has_built_in_rule(node)
        by_shape = MAX_PORTS if is_plain else _data_operands(after, node)
        guard = self._new.of_guard(now.guard_of(node), node)
        for twin in self._twins(self._new, node, by_shape):
            runs = was.is_wanted(twin) or (was.may_run(twin) >= now.may_run(node) and not now.is_wanted(node))
            is_live = not any(before.facts[tensor].dead for tensor in before.program.operands[twin])
            is_stored_alike = after.untrue_stored_types(node) in (None, before.untrue_stored_types(twin))
            if (
                runs
                and is_live
                and is_stored_alike
                and self._old.of_guard(was.guards.nodes[twin], twin) <= guard
            ):
                return True
        return False

    def _symbol(self, side: Side, atom: Symbol) -> Size:
        if atom.name in self._inputs[side]:
            return self._inputs[side][atom.name]
        if side not in self._matched:  # in order, since a node's twin may rest on the symbols before it
            self._matched[side] = matched = {}
            for name, origin in side.analysis.symbols.origins.items():
                if (size := self._twin_size(side, origin)) is not None:
                    matched[name] = size
        own = side.accepted.computed.get(atom.name) if side is self.before else None
        return self._matched[side].setdefault(atom.name, unknown() if own is None else own)

    def _twin_size(self, side: Side, origin: Origin) -> Axis:
        """The axis that a symbol names, of the first model's first tensor that is sure to be as large."""
        if origin.kind == "input" or side.program.depths[origin.node]:
            return None
        before, own = self.before, self._old if side is self.before else self._new
        for tensor in self._twin_tensors(own, origin.tensor):
            shape = before.facts[tensor].shape or ()
            if (side, tensor) == (before, origin.tensor):
                break
            guard = own.of_guard(side.guards.tensors[origin.tensor], origin.node)
            twin_guard = self._old.of_guard(before.guards.tensors[tensor], before.program.producer(tensor))
            if origin.axis < len(shape) and twin_guard <= guard:
                return shape[origin.axis] if side is before else self.size(before, shape[origin.axis])
        return None

    def _twin_tensors(self, own: ValueNumbering, tensor: int) -> Iterator[int]:
        """Those of the first model that have its shape."""
        program, node = own.side.program, own.side.program.producer(tensor)
        twins = self._by_op.get(_op(own.side, node), ())
        port, by_shape = tensor - program.starts[node], _data_operands(own.side, node)
        shaped_alike = set(self._twins(own, node, by_shape) if by_shape else ())
        for twin in twins:
            found = self.before.program.starts[twin] + port
            if twin in shaped_alike or self._old.of_tensor(found) == own.of_tensor(tensor):
                yield found

    def _twins(self, own: ValueNumbering, node: int, by_shape: int) -> Iterator[int]:
        """The first model's nodes with the same op and operands. Floats among the first count `by_shape`."""
        news, depth = _given(own.side.program.data(node)), own.side.program.depths[node]
        for twin in self._by_op.get(_op(own.side, node), ()):
            olds = _given(self.before.program.data(twin))
            is_alike = (len(olds), self.before.program.depths[twin]) == (len(news), depth)
            if (is_alike and self._old.labels[twin] == own.labels[node]) and all(
                (place < by_shape and self._are_like_floats(old, own, new))
                or self._old.of_tensor(old) == own.of_tensor(new)
                for place, (old, new) in enumerate(zip(olds, news))
            ):
                yield twin

    def _are_like_floats(self, old: int, own: ValueNumbering, new: int) -> bool:
        if "float" not in ((fact := own.facts[new]).dtype or "") or fact.shape is None or fact.contents:
            return False
        fact, was = self._in_common(own.side, fact), self._in_common(self.before, self.before.facts[old])
        return fact is was and not fact.unnamed

    def _in_common(self, side: Side, fact: Fact) -> Fact:
        return fact.map_sizes(lambda size: self.size(side, size))

    @cached_property
    def _by_op(self) -> dict[Hashable, list[int]]:
        found: dict[Hashable, list[int]] = {}
        for node in range(len(self.before.program.operators)):
            found.setdefault(_op(self.before, node), []).append(node)
        return found

    @cached_property
    def _old(self) -> ValueNumbering:
        return self._numbering(self.before, self.before.facts, {old: old for old in self._pairs.values()})

    @cached_property
    def _new(self) -> ValueNumbering:
        """Its last facts take for granted that its nodes succeed, which is just what is in doubt."""
        return self._numbering(self.after, self.after.analysis.first.facts, self._pairs)

    def _numbering(self, side: Side, facts: Sequence[Fact], matched: Mapping[int, int]) -> ValueNumbering:
        fed = {x: (side, x) for x in (*side.analysis.inputs.types, *side.problem.request.feeds)}

        def common(size: Expr) -> Axis:
            return self.size(side, size) if size.names <= self._inputs[side].keys() else None

        return ValueNumbering(side, facts, self._numbers, {**fed, **matched}, lambda f: f.map_sizes(common))


def _op(side: Side, node: int) -> Hashable:
    operator = side.program.operators[node]
    return side.program.roles.get(node) or (operator.domain, operator.type), len(operator.output_dtypes)


def _data_operands(side: Side, node: int) -> int:
    """How many of the first operands decide the sizes of its results by their shapes alone."""
    return int(
        side.has_built_in_rule(node) and bool(_SHAPED_BY_REST.fullmatch(side.program.operators[node].type))
    )


def _given(operands: tuple[int, ...]) -> tuple[int, ...]:
    while operands[-1:] == (ABSENT,):
        operands = operands[:-1]
    return operands
