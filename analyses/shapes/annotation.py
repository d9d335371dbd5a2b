"""Facts as the types that a writer stores in a model."""

from collections.abc import Iterable, Mapping, Sequence

from analyses.framework.program import Program
from analyses.framework.roles import HELPER
from analyses.shapes.algebra import Expr, Size, lowest
from analyses.shapes.call import RUNTIME_DEPENDENT
from analyses.shapes.containers import ListContents, OptionalContents
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.facts import Fact
from analyses.shapes.state import sites_of
from graph import TensorType
from graph.attributes import without_shape
from lattice.numbering import reachable, reverse

_IF = "ai.onnx", "If"


def storable_types(analysis: Analysis) -> dict[str, TensorType]:
    program, graph, unsure = analysis.program, analysis.program.graph, _runtime_dependent(analysis)
    # A graph that declares no results can be asked for any tensor, and then what other nodes demand is void.
    facts = analysis.facts if graph.results and not unsure else analysis.first.facts
    types = {fact: _type(fact, analysis.inputs.spellings) for fact in set(facts[: len(graph.tensor_names)])}
    hidden = _before_errors(analysis) | _around_reshaped_variables(analysis)
    shapeless = unsure | _before_empty_stacks(analysis) | _before_lost_captures(program, facts)
    shapeless -= graph.inputs.keys()
    return {
        name: without_shape(found) if tensor in shapeless else found
        for tensor, name in enumerate(graph.tensor_names)
        if name and tensor not in hidden and (found := types[facts[tensor]])
    }


def _runtime_dependent(analysis: Analysis) -> set[int]:
    """The tensors before and after a size on which runtimes differ.

    From those before it, a runtime's own inference would work out the other size, and optimise with that.
    It may also hand a buffer of that wrong size to any other tensor of the same rank.
    """
    program, outcomes = analysis.program, analysis.first.outcomes
    noted = {
        each for each in set(outcomes) if any(remark.code == RUNTIME_DEPENDENT for remark in each.remarks)
    }
    nodes = {node for node, outcome in enumerate(outcomes) if outcome in noted}
    facts, misjudged = analysis.facts, _outputs(program, _descendants(program, nodes))
    ranks = {facts[tensor].rank for tensor in misjudged}
    alike = {t for t, fact in enumerate(facts) if fact.rank in ranks} if nodes else set()
    return _outputs(program, _ancestors(program, nodes)) | misjudged | alike


def _before_errors(analysis: Analysis) -> set[int]:
    """A runtime refuses a model whose shapes lead it to an error, even in a body that never runs."""
    program, graph = analysis.program, analysis.program.graph
    failing = [node for node, outcome in enumerate(analysis.last.outcomes) if outcome.error]
    failing += [claim.node for claim, _ in analysis.unifier.contradictions]
    nodes = {graph.node_numbers[program.path(node)[0]] for node in failing}
    # TensorFlow's writer goes upstream by itself, from a failed output or else from the operands.
    spared = {node for node in nodes if graph.operators[node].domain == "tensorflow"}
    hidden = _outputs(program, nodes - spared) | _before(program, nodes - spared)
    for node in spared:
        if not any(analysis.first.facts[tensor].failed for tensor in graph.outputs(node)):
            hidden.update(graph.operands[node])
    return hidden


def _around_reshaped_variables(analysis: Analysis) -> set[int]:
    """TensorFlow takes a variable to hold what it declares, and refuses a graph that shows otherwise."""
    program, facts = analysis.program, analysis.first.facts
    sites = {site[:2]: site for fact in set(facts) for site in sites_of(fact) if site.kind == "variable"}
    reshaped = {
        sites[cell]
        for cell, held in analysis.first.domain.state.lasting_writes
        if cell in sites and held.contents and any(map(_differ, held.contents.parts, sites[cell].declared))
    }
    handles = (tensor for tensor, fact in enumerate(facts) if not reshaped.isdisjoint(sites_of(fact)))
    misled = _descendants(program, set(map(program.producer, handles)) if reshaped else set())
    return _outputs(program, _ancestors(program, misled))


def _differ(first: Fact, second: Fact) -> bool:
    if first.shape is None or second.shape is None:
        return False
    return first.rank != second.rank or any(
        None not in sizes and sizes[0] != sizes[1] for sizes in zip(first.shape, second.shape)
    )


def _before_empty_stacks(analysis: Analysis) -> set[int]:
    """With no trips, a scan output has the sizes that onnxruntime inferred, which stored shapes change."""
    program, facts, loops = analysis.program, analysis.first.facts, set[int]()
    for node, loop in program.helpers.items():
        if (operator := program.operators[node]).domain == HELPER and operator.type == "EmptyStack":
            (trips,) = facts[program.data(node)[-1]].elements or (None,)
            is_declared = (shape := facts[program.starts[node]].shape) and all(
                isinstance(size, int) for size in shape[1:]
            )
            if not is_declared and not (isinstance(trips, Size) and lowest(trips) > 0):
                loops.add(program.graph.node_numbers[program.path(loop)[0]])
    return _before(program, loops)


def _before_lost_captures(program: Program, facts: Sequence[Fact]) -> set[int]:
    """If onnxruntime folds an If and a Shape at once, it drops a tensor that nothing else reads."""
    graph = program.graph
    decided = {
        node
        for node in program.held
        if node < len(graph.operators) and (graph.operators[node].domain, graph.operators[node].type) == _IF
        if any(facts[flag].elements and not facts[flag].symbols for flag in graph.operands[node][:1])
    }
    readers: dict[int, set[int]] = {}
    for node, operands in enumerate(graph.operands if decided else ()):
        for tensor in operands if node not in decided else ():
            readers.setdefault(graph.producer(tensor), set()).add(node)
    measuring = {
        node for found in readers.values() for node in found if graph.operators[node].type == "Shape"
    }
    for node in reversed([node for node in program.schedule.order if node in readers]):
        if readers[node] <= measuring and graph.operands[node]:
            measuring.add(node)  # only its shape is used
    exposed = {
        node for node in decided if not measuring.isdisjoint(map(graph.producer, graph.operands[node][1:]))
    }
    captured = {graph.producer(tensor) for node in exposed for tensor in graph.operands[node][1:]}
    return _before(program, exposed | (_descendants(program, captured & measuring) & measuring))


def _before(program: Program, nodes: Iterable[int]) -> set[int]:
    """The tensors that lead to these nodes of the top-level graph, or to their bodies."""
    makers = {program.producer(t) for node in nodes for t in program.graph.operands[node] if t >= 0}
    return _outputs(program, _ancestors(program, makers))


def _ancestors(program: Program, nodes: set[int]) -> set[int]:
    return reachable(_sources(program), nodes) if nodes else nodes


def _descendants(program: Program, nodes: set[int]) -> set[int]:
    return reachable(reverse(_sources(program)), nodes) if nodes else nodes


def _sources(program: Program) -> list[list[int]]:
    producers = program.schedule.producers
    return [[producers[tensor] for tensor in each if tensor >= 0] for each in program.operands]


def _outputs(program: Program, nodes: Iterable[int]) -> set[int]:
    return {tensor for node in nodes for tensor in program.outputs(node)}


def _type(fact: Fact, spellings: Mapping[str, str]) -> TensorType | None:
    """`spellings` has the model's own names for the input symbols."""
    if fact.dead or fact.failed:
        return None
    if items := ListContents.of(fact):
        element = items.item if not items.item.dead or not items.unset.dtype else items.unset
        return TensorType("variant", fact.static_shape, "sequence", _type(element, spellings))
    if optional := OptionalContents.of(fact):
        value = optional.value
        if value.contents and value.contents.kind == "components" and len(value.contents.parts) == 1:
            (value,) = value.contents.parts
        return TensorType("variant", fact.static_shape, "optional", _type(value, spellings))
    axes = [
        spellings.get(str(axis), str(axis)) if isinstance(axis, Expr) else axis for axis in fact.shape or ()
    ]
    return TensorType(fact.dtype, None if fact.shape is None else tuple(axes))
