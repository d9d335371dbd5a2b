"""From a graph to a program."""

from collections.abc import Iterator, Sequence
from functools import partial

from analyses.attributes import BadAttributeError
from analyses.framework.assembler import Assembler, CycleCloser
from analyses.framework.control_flow import Structured
from analyses.framework.cycles import close_cycles
from analyses.framework.dialect import AnyRegions, Dialect
from analyses.framework.expansion_context import Expansion, MalformedError
from analyses.framework.program import Program
from graph import ABSENT, Graph, Operator, TensorType


def expand(graph: Graph, dialect: Dialect, repeat: bool = True) -> Program:
    """Expand calls and regions breadth first, without recursion. Unless `repeat`, each body only once."""
    program = _assemble(graph, dialect, repeat, None)
    schedule = program.schedule
    # Few graphs have a cycle without a loop's roles, and the schedule shows which at no cost.
    if schedule.cycles and not program.heads.keys() >= set(schedule.heads):
        return _assemble(graph, dialect, repeat, close_cycles)
    return program


def _assemble(graph: Graph, dialect: Dialect, repeat: bool, closer: CycleCloser | None) -> Program:
    program = Program(graph, dialect)
    assembler = Assembler(program, partial(has_bodies, dialect), closer)
    while assembler.pending:
        node = Expansion(assembler, *assembler.pending.popleft(), repeat)
        try:
            if isinstance(construct := dialect.find(node.operator), Structured):
                node.finish(construct.expand(node))
            elif node.operator.callee:
                node.finish(_call_by_name(node))
            else:
                if not isinstance(construct, AnyRegions):
                    program.unexplained_regions.add(node.node)
                _run_regions_freely(node)
        except (MalformedError, BadAttributeError) as error:
            program.malformed[node.node] = str(error)
    return program


def has_bodies(dialect: Dialect, operator: Operator) -> bool:
    for value in operator.attrs.values():
        if type(value) is Graph or (type(value) is tuple and value and isinstance(value[0], Graph)):
            return True
    return bool(operator.callee) or isinstance(dialect.find(operator), Structured)


def _call_by_name(node: Expansion) -> Sequence[int]:
    body = node.as_body(node.operator.callee, "the callee")
    omitted = [ABSENT] * (len(body.parameters) - len(node.inputs))
    return node.call(body, node.operator.type, [*node.inputs, *omitted], node.gate)


def _run_regions_freely(node: Expansion) -> None:
    """Each region runs any number of times, on arguments of its declared types. The op stays as it is."""
    loop = node.open_loop(())
    _, running = node.switch(loop.pivot, node.helper("Unknown", node.inputs, gate=loop.pivot))
    node.close_loop(loop, running, ())
    for label, region in _regions(node.operator):
        declared = [region.inputs.get(parameter, TensorType()) for parameter in region.parameters]
        arguments = [node.helper("Unknown", node.inputs, gate=running, declared=each) for each in declared]
        node.call(region, label, arguments, running)


def _regions(operator: Operator) -> Iterator[tuple[str, Graph]]:
    for name, value in operator.attrs.items():
        if isinstance(value, Graph):
            yield name, value
        elif type(value) is tuple and value and isinstance(value[0], Graph):
            yield from ((f"{name}[{i}]", item) for i, item in enumerate(value) if isinstance(item, Graph))
