"""The options of one analysis, resolved against the graph."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from analyses.diagnostics import OptionError
from analyses.shapes.engine.inputs import narrow
from graph import Graph, Signature, TensorType

_WORD = re.compile(r"\w+")


class Request(NamedTuple):
    types: Mapping[int, TensorType]
    """The input tensors."""
    feeds: Mapping[int, bool]
    """Fed tensors, and whether each keeps its shape."""
    outputs: tuple[Sequence[int], Sequence[int]] | None
    """The tensors and the nodes that must be computed. None for everything."""


def resolve(
    graph: Graph,
    inputs: Mapping[str, Sequence[int | str | None]],
    outputs: Sequence[str],
    signature: str | None,
    feeds: Iterable[str],
    assume_valid_feeds: bool,
) -> Request:
    signatures = _signatures(graph, signature, use_default=not outputs)
    entries = {key: name for chosen in signatures for key, name in chosen.inputs.items()}
    exits = {key: name for chosen in signatures for key, name in chosen.outputs.items()}
    numbers = graph.tensor_numbers if signatures else {}
    supplied = [numbers[name] for chosen in signatures for name in chosen.inputs.values() if name in numbers]
    fed = dict.fromkeys((tensor for tensor in supplied if tensor not in graph.inputs), True)
    fed.update({find_tensor(graph, name, entries): assume_valid_feeds for name in feeds})
    if not outputs and not signatures:
        return Request(_input_types(graph, inputs, entries), fed, None)
    nodes = [name for name in outputs if name in graph.node_numbers and name not in graph.tensor_numbers]
    tensors = [find_tensor(graph, name, exits) for name in outputs if name not in nodes]
    tensors += [numbers[name] for chosen in signatures for name in chosen.outputs.values() if name in numbers]
    return Request(
        _input_types(graph, inputs, entries), fed, (tensors, [graph.node_numbers[n] for n in nodes])
    )


def find_tensor(graph: Graph, name: str, keys: Mapping[str, str] | None = None) -> int:
    """A tensor by its name, by its node's name if it is the first output, or by a signature's key."""
    for spelling in (name, f"{name}:0", (keys or {}).get(name)):
        if spelling in graph.tensor_numbers:
            return graph.tensor_numbers[spelling]
    if name in graph.node_numbers and (outputs := graph.outputs(graph.node_numbers[name])):
        return outputs[0]
    raise OptionError(f"there is no tensor {name!r}")


def _signatures(graph: Graph, key: str | None, use_default: bool) -> list[Signature]:
    if key is not None:
        if key not in graph.signatures:
            raise OptionError(
                f"there is no signature {key!r} (the model has: {', '.join(graph.signatures) or 'none'})"
            )
        return [graph.signatures[key]]
    if not use_default:
        return []
    default = graph.signatures.get("serving_default")
    return [default] if default else list(graph.signatures.values())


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
                axes = zip(declared.shape or (), shape or (), given[tensor].shape or ())
                merged = tuple(renamed if new == old else new for old, renamed, new in axes)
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
