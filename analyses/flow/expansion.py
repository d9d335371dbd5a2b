"""From a graph to a program."""

from collections.abc import Callable, Sequence

from analyses.attributes import BadAttributeError
from analyses.flow import onnx, tensorflow
from analyses.flow.assembler import Assembler
from analyses.flow.holder import Holder, MalformedError
from analyses.flow.program import Program
from graph import ABSENT, Graph, Operator

_EXPANSIONS = {"tensorflow": tensorflow.EXPANSIONS, "ai.onnx": onnx.EXPANSIONS}


def expand(graph: Graph, repeat: bool = True) -> Program:
    """Expand calls and regions breadth first, without recursion. Unless `repeat`, each body only once."""
    assembler = Assembler(graph, lambda operator: _expansion(operator) is not None)
    program = assembler.program
    while assembler.pending:
        node, scope = assembler.pending.popleft()
        holder = Holder(assembler, node, scope, repeat)
        expansion = _expansion(holder.operator)
        assert expansion
        try:
            holder.finish(expansion(holder))
        except (MalformedError, BadAttributeError) as error:
            program.malformed[node] = str(error)
    return program


def _expansion(operator: Operator) -> Callable[[Holder], Sequence[int]] | None:
    if operator.callee:
        return _call_by_name
    table = _EXPANSIONS.get(operator.domain)
    return table.get(operator.type) if table else None


def _call_by_name(holder: Holder) -> Sequence[int]:
    body = holder.body(holder.operator.callee)
    omitted = [ABSENT] * (len(body.parameters) - len(holder.inputs))
    return holder.call(body, holder.operator.type, [*holder.inputs, *omitted], holder.gate)
