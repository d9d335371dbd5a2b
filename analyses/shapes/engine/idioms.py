"""What follows from how nodes are wired, which no rule can see in the facts of its inputs."""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from math import inf

from analyses.flow import Program
from analyses.shapes.algebra import Size, equals, unknown
from analyses.shapes.demands import Demand
from analyses.shapes.facts import Fact
from analyses.shapes.state import is_reference
from graph import FunctionRef, Operator

_REDUCTIONS = frozenset({"Sum", "Prod", "Max", "Min", "Mean", "All", "Any", "EuclideanNorm"})
_PADDINGS = frozenset({"Pad", "PadV2", "MirrorPad"})
_SIGNS = {"Add": (1, 1), "AddV2": (1, 1), "Sub": (1, -1), "Neg": (-1,), "Identity": (1,)}
_MAX_DEPTH = 6


def whole_reductions(program: Program, facts: Sequence[Fact], feeds: Container[int]) -> Iterator[int]:
    """TensorFlow's nodes that reduce `x`, of unknown rank, over `range(rank(x))`. Each gives a scalar."""
    operands = partial(_operands, program, feeds)
    if not any(operator.type == "Rank" for operator in set(program.operators)):
        return
    for node, operator in enumerate(program.operators):
        if operator.type not in _REDUCTIONS or operator.attrs.get("keep_dims") is not False:
            continue
        data, axes = program.data(node)
        if (
            facts[data].shape is None
            and not is_reference(facts[data])
            and (bounds := operands(axes, "Range"))
        ):
            start, limit, step = bounds
            is_whole = operands(limit, "Rank") == (data,) and (facts[start].value, facts[step].value) == (
                0,
                1,
            )
            if is_whole and program.starts[node] not in feeds:
                yield node


def padded_sizes(
    program: Program, facts: Sequence[Fact], feeds: Container[int], nodes: Iterable[int]
) -> Iterator[tuple[int, Demand]]:
    """TensorFlow pads to a size with `offset` and `size - offset - length`. An unknown offset cancels."""
    operands = partial(_operands, program, feeds)
    unknowns: dict[int, Size] = {}

    def total(tensor: int, depth: int = 0) -> Size:
        if isinstance(value := facts[tensor].value, Size):
            return value
        for op, signs in _SIGNS.items() if depth < _MAX_DEPTH else ():
            if terms := operands(tensor, op):
                return sum(sign * total(term, depth + 1) for sign, term in zip(signs, terms))
        return unknown(-inf) if is_reference(facts[tensor]) else unknowns.setdefault(tensor, unknown(-inf))

    for node in nodes:
        if program.operators[node].type in _PADDINGS and len(inputs := program.data(node)) > 1:
            rows = operands(inputs[1], "Reshape")[:1]
            if program.operators[program.producer(inputs[1])].attrs.get("axis") == 0:
                rows = operands(inputs[1], "Pack")
            amounts = [amount for row in rows for amount in operands(row, "Pack")]
            before, after = facts[inputs[0]].shape or (), facts[program.starts[node]].shape or ()
            if len(amounts) == 2 * len(before) and all(facts[amount].shape == () for amount in amounts):
                for size, padded, start, end in zip(before, after, amounts[::2], amounts[1::2]):
                    if size is not None and padded is not None:
                        added = total(start) + total(end)
                        yield node, Demand(equals(padded, size + added), "the paddings must add up")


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
            pending += [
                f for f in (value if type(value) is tuple else (value,)) if isinstance(f, FunctionRef)
            ]
    return False


def _operands(program: Program, feeds: Container[int], tensor: int, op: str) -> tuple[int, ...]:
    """The inputs of the node that computes a tensor, if it is such an op."""
    node = program.producer(tensor)
    return program.data(node) if program.operators[node].type == op and tensor not in feeds else ()
