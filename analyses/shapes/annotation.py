"""Facts as the types that a writer stores in a model."""

from collections.abc import Mapping

from analyses.shapes.algebra import Expr
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.facts import Fact
from graph import TensorType

_CONTAINERS: Mapping[str, TensorType] = {
    "list": TensorType("variant", (), "sequence"),
    "optional": TensorType("variant", (), "optional"),
}


def annotations(analysis: Analysis) -> dict[str, TensorType]:
    graph = analysis.program.graph
    # A graph that declares no results can be asked for any tensor, and then what other nodes demand is void.
    facts = analysis.facts if graph.results else analysis.first.facts
    spellings = {}
    for name, origin in analysis.symbols.origins.items():
        declared = analysis.request.types.get(origin.tensor)
        if declared and declared.shape and isinstance(spelling := declared.shape[origin.axis], str):
            spellings[name] = spelling
    types = {fact: _type(fact, spellings) for fact in set(facts[: len(graph.tensor_names)])}
    return {name: found for name, fact in zip(graph.tensor_names, facts) if name and (found := types[fact])}


def _type(fact: Fact, spellings: Mapping[str, str]) -> TensorType | None:
    """`spellings` has the model's own names for the input symbols."""
    if fact.dead or fact.failed:
        return None
    if fact.contents and fact.contents.kind in _CONTAINERS and len(fact.contents.parts) > 1:
        container = _CONTAINERS[fact.contents.kind]
        return container._replace(shape=fact.static_shape, element=_type(fact.contents.parts[1], spellings))
    axes = [
        spellings.get(str(axis), str(axis)) if isinstance(axis, Expr) else axis for axis in fact.shape or ()
    ]
    return TensorType(fact.dtype, None if fact.shape is None else tuple(axes))
