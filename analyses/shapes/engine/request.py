"""The options of one analysis, resolved against the graph."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from analyses.diagnostics import OptionError
from analyses.flow.certainty import Goal
from analyses.options import find_tensor
from analyses.shapes.engine.inputs import narrow
from graph import Graph, Signature, TensorType

_WORD = re.compile(r"\w+")


class Request(NamedTuple):
    types: Mapping[int, TensorType]
    """The input tensors."""
    feeds: Mapping[int, bool]
    """Fed tensors, and whether each keeps its shape."""
    goal: Goal | None
    """What must be computed. None for everything."""
    alternatives: Sequence[Goal] = ()
    """What other runs may compute: the signatures that were not chosen by default."""


def resolve(
    graph: Graph,
    inputs: Mapping[str, Sequence[int | str | None]],
    outputs: Sequence[str],
    signature: str | None,
    feeds: Iterable[str],
    assume_valid_feeds: bool,
) -> Request:
    chosen = _signature(graph, signature) if signature is not None or not outputs else None
    entries, exits = chosen or Signature({}, {})
    explicit = {find_tensor(graph, name, entries): assume_valid_feeds for name in feeds}
    supplied = [graph.tensor_numbers[name] for name in entries.values()]
    fed = dict.fromkeys((tensor for tensor in supplied if tensor not in graph.inputs), True) | explicit
    types = _input_types(graph, inputs, entries)
    if not outputs and not graph.signatures:
        return Request(types, fed, None)
    nodes = [name for name in outputs if name in graph.node_numbers and name not in graph.tensor_numbers]
    tensors = [find_tensor(graph, name, exits) for name in (*outputs, *exits.values()) if name not in nodes]
    goal = Goal(tensors, [graph.node_numbers[name] for name in nodes], fed)
    others = () if outputs or signature is not None else graph.signatures.values()
    alternatives = [_goal(graph, other, explicit) for other in others if other is not chosen]
    return Request(types, fed, goal, alternatives)


def _signature(graph: Graph, key: str | None) -> Signature | None:
    signatures = graph.signatures
    if key is None:
        return next(iter(signatures.values())) if len(signatures) == 1 else signatures.get("serving_default")
    if key not in signatures:
        raise OptionError(f"there is no signature {key!r} (the model has: {', '.join(signatures) or 'none'})")
    return signatures[key]


def _goal(graph: Graph, signature: Signature, feeds: Iterable[int]) -> Goal:
    supplied, computed = ([graph.tensor_numbers[name] for name in names.values()] for names in signature)
    return Goal(computed, (), {*feeds, *(tensor for tensor in supplied if tensor not in graph.inputs)})


def _input_types(
    graph: Graph, inputs: Mapping[str, Sequence[int | str | None]], keys: Mapping[str, str]
) -> Mapping[int, TensorType]:
    types = dict(graph.inputs)
    renames: dict[str, int | str] = {}
    given = {}
    for name, axes in inputs.items():
        tensor = find_tensor(graph, name, keys)
        declared = types.get(tensor) or _optional_input(graph, tensor)
        if declared is None or declared.container:
            raise OptionError(f"{name!r} is not an input tensor of the graph")
        given[tensor] = narrow(name, declared, axes, renames)
    if renames:  # a name that the model gives to several axes means one size
        for tensor, declared in types.items():
            shape = declared.shape and tuple(_renamed(axis, renames) for axis in declared.shape)
            types[tensor] = declared._replace(shape=shape)
            if tensor in given:
                versions = zip(declared.shape or (), shape or (), given[tensor].shape or ())
                merged = tuple(renamed if new == old else new for old, renamed, new in versions)
                given[tensor] = given[tensor]._replace(shape=merged) if shape else given[tensor]
    return types | given


def _renamed(axis: int | str | None, renames: Mapping[str, int | str]) -> int | str | None:
    if not isinstance(axis, str) or axis in renames:
        return renames[axis] if isinstance(axis, str) else axis
    return _WORD.sub(lambda word: f"({renames[word[0]]})" if word[0] in renames else word[0], axis)


def _optional_input(graph: Graph, tensor: int) -> TensorType | None:
    operator = graph.operators[graph.producer(tensor)]
    declared = operator.attrs.get("shape") if operator.type == "PlaceholderWithDefault" else None
    return declared._replace(dtype=operator.output_dtypes[0]) if isinstance(declared, TensorType) else None
