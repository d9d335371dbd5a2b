"""Facts as the types that a writer stores in a model."""

from collections.abc import Mapping

from analyses.shapes.algebra import Expr
from analyses.shapes.call import RUNTIME_DEPENDENT
from analyses.shapes.containers import ListContents, OptionalContents
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.facts import Fact
from graph import TensorType
from lattice.numbering import reachable, reverse


def storable_types(analysis: Analysis) -> dict[str, TensorType]:
    graph, unsure = analysis.program.graph, _runtime_dependent(analysis)
    # A graph that declares no results can be asked for any tensor, and then what other nodes demand is void.
    facts = analysis.facts if graph.results and not unsure else analysis.first.facts
    spellings = analysis.inputs.spellings
    types = {fact: _type(fact, spellings) for fact in set(facts[: len(graph.tensor_names)])}
    stored = {name: found for name, fact in zip(graph.tensor_names, facts) if name and (found := types[fact])}
    for name in stored.keys() & {
        graph.tensor_names[tensor] for tensor in unsure if tensor < len(graph.tensor_names)
    }:
        stored[name] = _without_shape(stored[name])
    return stored


def _without_shape(stored: TensorType) -> TensorType:
    if stored.container:
        return stored._replace(element=stored.element and _without_shape(stored.element))
    return TensorType(stored.dtype)


def _runtime_dependent(analysis: Analysis) -> set[int]:
    """The tensors before and after a size on which runtimes differ.

    From those before it, a runtime's own inference would work out the other size, and optimise with that.
    """
    program, outcomes = analysis.program, analysis.first.outcomes
    noted = {
        each for each in set(outcomes) if any(remark.code == RUNTIME_DEPENDENT for remark in each.remarks)
    }
    if not noted:
        return set()
    producers = program.schedule.producers
    sources = [[producers[tensor] for tensor in each if tensor >= 0] for each in program.operands]
    roots = [node for node, outcome in enumerate(outcomes) if outcome in noted]
    nodes = reachable(sources, roots) | reachable(reverse(sources), roots)
    return {tensor for node in nodes for tensor in program.outputs(node)} - program.graph.inputs.keys()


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
