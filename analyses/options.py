"""Reads the options that the analyses have in common."""

from collections.abc import Iterable, Mapping

from analyses.diagnostics import OptionError
from graph import Graph


def listed(texts: Iterable[str]) -> list[str]:
    """A bare string counts as a list of one."""
    return [texts] if isinstance(texts, str) else list(texts)


def find_tensor(graph: Graph, name: str, keys: Mapping[str, str] | None = None) -> int:
    """A tensor by its name, by its node's name if it is the first output, or by a signature's key."""
    for spelling in (name, f"{name}:0", (keys or {}).get(name)):
        if spelling is not None and spelling in graph.tensor_numbers:
            return graph.tensor_numbers[spelling]
    if name in graph.node_numbers and (outputs := graph.outputs(graph.node_numbers[name])):
        return outputs[0]
    raise OptionError(f"there is no tensor {name!r}")
