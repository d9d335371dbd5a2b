"""What follows from how nodes are wired, which no rule can see in the facts of its inputs."""

from collections.abc import Container, Iterator, Sequence

from analyses.flow import Program
from analyses.shapes.facts import Fact
from analyses.shapes.state import is_reference

_REDUCTIONS = frozenset({"Sum", "Prod", "Max", "Min", "Mean", "All", "Any", "EuclideanNorm"})


def whole_reductions(program: Program, facts: Sequence[Fact], feeds: Container[int]) -> Iterator[int]:
    """TensorFlow's nodes that reduce `x`, of unknown rank, over `range(rank(x))`. Each gives a scalar."""

    def operands(tensor: int, op: str) -> tuple[int, ...]:
        node = program.producer(tensor)
        return program.data(node) if program.operators[node].type == op and tensor not in feeds else ()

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
