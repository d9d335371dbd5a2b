"""What follows from how TensorFlow's library wires its nodes, which no rule can see in its inputs' facts."""

from collections.abc import Iterator
from math import inf

from analyses.framework.program import Program
from analyses.shapes.algebra import Size, equals, unknown
from analyses.shapes.demands import Demand
from analyses.shapes.rule_set import Implied, Wiring
from analyses.shapes.state import is_reference
from graph import FunctionRef, Operator

_REDUCTIONS = frozenset({"Sum", "Prod", "Max", "Min", "Mean", "All", "Any", "EuclideanNorm"})
_PADDINGS = frozenset({"Pad", "PadV2", "MirrorPad"})
_SIGNS = {"Add": (1, 1), "AddV2": (1, 1), "Sub": (1, -1), "Neg": (-1,), "Identity": (1,)}
_MAX_DEPTH = 6


def implied(wiring: Wiring) -> Iterator[Implied]:
    idioms = _Idioms(wiring)
    yield from idioms.padded_sizes()
    yield from idioms.whole_reductions()


class _Idioms:
    def __init__(self, wiring: Wiring) -> None:
        self._program, self._facts, self._feeds, self._is_built_in, self._naming = wiring
        self._unknowns: dict[int, Size] = {}

    def whole_reductions(self) -> Iterator[Implied]:
        """The nodes that reduce `x`, of unknown rank, over `range(rank(x))`. Each gives a scalar."""
        program = self._program
        if not any(operator.type == "Rank" for operator in program.distinct_operators):
            return
        for node, operator in enumerate(program.operators):
            if (
                operator.type in _REDUCTIONS
                and operator.attrs.get("keep_dims") is False
                and self._is_built_in(node)
            ):
                data, axes = program.data(node)
                is_unranked = self._facts[data].shape is None and not is_reference(self._facts[data])
                is_fed = program.starts[node] in self._feeds
                if is_unranked and not is_fed and self._lists_axes_of(axes, data):
                    yield Implied(node, rank=0)

    def padded_sizes(self) -> Iterator[Implied]:
        """Padding to a size adds `offset` and `size - offset - length`, so an unknown offset cancels."""
        program, facts = self._program, self._facts
        for node in self._naming:
            if program.operators[node].type not in _PADDINGS or not self._is_built_in(node):
                continue
            inputs = program.data(node)
            amounts = self._packed_matrix(inputs[1])
            before, after = facts[inputs[0]].shape or (), facts[program.starts[node]].shape or ()
            if len(amounts) == 2 * len(before) and all(facts[amount].shape == () for amount in amounts):
                for size, padded, start, end in zip(before, after, amounts[::2], amounts[1::2]):
                    if size is not None and padded is not None:
                        added = self._sum(start) + self._sum(end)
                        yield Implied(node, Demand(equals(padded, size + added), "the paddings must add up"))

    def _lists_axes_of(self, axes: int, data: int) -> bool:
        if not (bounds := self._operands(axes, "Range")):
            return False
        start, limit, step = bounds
        counts_up = self._facts[start].value == 0 and self._facts[step].value == 1
        return counts_up and self._operands(limit, "Rank") == (data,)

    def _packed_matrix(self, tensor: int) -> list[int]:
        """The tensors that were packed into a matrix, in row-major order."""
        rows = self._operands(tensor, "Reshape")[:1]
        if self._program.operators[self._program.producer(tensor)].attrs.get("axis") == 0:
            rows = self._operands(tensor, "Pack")
        return [element for row in rows for element in self._operands(row, "Pack")]

    def _sum(self, tensor: int, depth: int = 0) -> Size:
        """A scalar's value, with one unknown for each tensor that cannot be taken apart."""
        if isinstance(value := self._facts[tensor].value, Size):
            return value
        for op, signs in _SIGNS.items() if depth < _MAX_DEPTH else ():
            if terms := self._operands(tensor, op):
                return sum(sign * self._sum(term, depth + 1) for sign, term in zip(signs, terms))
        fresh = unknown(-inf)
        return fresh if is_reference(self._facts[tensor]) else self._unknowns.setdefault(tensor, fresh)

    def _operands(self, tensor: int, op: str) -> tuple[int, ...]:
        """The inputs of the node that computes a tensor, if it is such an op."""
        program = self._program
        node = program.producer(tensor)
        is_such = program.operators[node].type == op and self._is_built_in(node)
        return program.data(node) if is_such and tensor not in self._feeds else ()


def may_reshape(program: Program, node: int) -> bool:
    """Whether a function that the node runs out of sight, as a dataset does, assigns without validation."""
    graph, seen = program.graph, set[str]()
    pending: list[Operator | FunctionRef] = [program.operators[node]]
    while pending:
        user = pending.pop()
        values = list(user.attrs.values())
        if isinstance(user, Operator):
            if user.type == "AssignVariableOp" and not user.attrs.get("validate_shape"):
                return True
            values.append(user.callee)
        elif user.name not in seen and user.name in graph.function_names:
            seen.add(user.name)
            pending += set(graph.function(user).operators)
        for value in values:
            items = value if type(value) is tuple else (value,)
            pending += [item for item in items if isinstance(item, FunctionRef)]
    return False
