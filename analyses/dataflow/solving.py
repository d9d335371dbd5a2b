"""The entrance for an analysis of your own."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from analyses.dataflow.domain import ValueDomain
from analyses.dataflow.result import FlowResult
from analyses.dataflow.state import add_state
from analyses.dataflow.transfer import FlowNode, Transfer
from analyses.dataflow.wiring import Wiring
from analyses.framework import driver
from analyses.framework.dialect import Dialect
from analyses.framework.program import Program
from analyses.framework.roles import Role
from analyses.shapes import Fact, ShapeResult, infer_shapes
from analyses.shapes.engine.domain import chosen_way
from analyses.shapes.result import analysis_of
from graph import Graph
from graph.collector import paused_collector
from lattice import Direction, Lattice
from lattice.heads import DEFAULT_DELAY, Effort
from lattice.protocol import checked_boundary, is_backward, require_callable, require_lattice, top_of

T = TypeVar("T")


def solve(
    model: Graph | ShapeResult,
    lattice: Lattice[T],
    transfer: Callable[[FlowNode, tuple[T, ...]], Sequence[T]],
    *,
    boundary: Mapping[str, T] | None = None,
    direction: Direction = "forward",
    control: bool = False,
    dialect: Dialect | None = None,
    widening_delay: int = DEFAULT_DELAY,
    narrowing: bool = True,
    max_visits: int | None = None,
) -> FlowResult[T]:
    """The fact of every tensor, through calls, conditionals, loops and state.

    model: a graph, or a result of `infer_shapes`, whose options and dead branches then count.
    transfer: forward, from the facts of an op's inputs to one for each output; backward, the reverse.
    boundary: facts by tensor. Forward, a graph input that has none goes to `transfer` with no operands.
    control: also join a selector's fact into what it decides.
    dialect: the control flow and state among a graph's custom ops.

    The other options are those of `lattice.solve_dense`.
    """
    require_lattice(lattice)
    require_callable("transfer", transfer)
    backward, effort = is_backward(direction), Effort(widening_delay, narrowing, max_visits)
    is_solved = isinstance(model, ShapeResult)
    if is_solved and dialect is not None:
        raise TypeError("a ShapeResult has its dialect already: give dialect= to infer_shapes")
    analysis = analysis_of(model if isinstance(model, ShapeResult) else infer_shapes(model, dialect=dialect))
    program, request = analysis.program, analysis.request
    seeds = [
        (request.find_anywhere(program, name, "outputs" if backward else "inputs"), fact)
        for name, fact in checked_boundary(boundary).items()
    ]
    with paused_collector():
        shapes = _for_every_use(program, analysis.facts)
        dead = {tensor for tensor, fact in enumerate(shapes) if fact.dead} if is_solved else set()
        chosen = dict(_chosen_options(program, shapes)) if is_solved else {}
        wiring = Wiring(program, dead, chosen, request.feeds, {tensor for tensor, _ in seeds}, control)
        values = wiring.values
        add_state(program, values, wiring.selectors_of_effects)
        values.applications = [each for each in values.applications if each.inputs or not backward]
        apply = Transfer(transfer, lattice, program, shapes, values.applications, backward)
        if backward:
            values.reverse()
        elif top := top_of(lattice):
            seeds += [(tensor, top()) for tensor in wiring.unknown]
        domain = ValueDomain(program, values, lattice, apply, seeds, effort)
    return FlowResult(program, request, domain, driver.solve(domain), effort)


def _for_every_use(program: Program, shapes: Sequence[Fact]) -> Sequence[Fact]:
    """The shapes of one use of a body do not hold for the calls that share its facts."""
    if not program.reused_instances:
        return shapes
    general = list(shapes)
    for node, operator in enumerate(program.operators):
        if program.locate(node)[0] in program.reused_instances:
            general[program.starts[node] : program.starts[node + 1]] = map(Fact, operator.output_dtypes)
    return general


def _chosen_options(program: Program, shapes: Sequence[Fact]) -> Iterator[tuple[int, int]]:
    for node, role in program.roles.items():
        if role is Role.CHOOSE:
            selector, *options = program.data(node)
            if (way := chosen_way(shapes[selector], [shapes[option] for option in options])) is not None:
                yield node, options[way]
