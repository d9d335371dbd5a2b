"""Reads TensorFlow's containers into the IR."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from frozendict import frozendict
from google.protobuf.message import Message

from graph.errors import GraphError
from graph.ir import Graph, Signature
from graph.tensorflow.assembly import assemble
from graph.tensorflow.containers import read_signatures, select_graph
from graph.tensorflow.functions import Library
from graph.tensorflow.nodes import read_nodes
from graph.tensorflow.schema import parse
from graph.tensorflow.source import read_source
from graph.tensorflow.text import parse_text


class _Parts(NamedTuple):
    """Nothing here keeps the file or the parsed container alive, so weights are never held three times."""

    nodes: list[bytes]
    library: Library
    signatures: Mapping[str, Signature]


def read_file(file: str, tags: Collection[str] | None) -> Graph:
    return _graph(_parts(_lean_view_of_file(Path(file)), tags, file), file)


def read_proto(message: Message, tags: Collection[str] | None) -> Graph:
    return _graph(_parts(_lean_view(message), tags, None), None)


def _lean_view(message: Message) -> Any:
    return parse(message.DESCRIPTOR.name, message.SerializeToString())


def _lean_view_of_file(path: Path) -> Any:
    container, is_text, data = read_source(path)
    if is_text:
        return _lean_view(parse_text(data, container))
    try:
        return parse(container, data)
    except GraphError:
        raise GraphError(f"this {container} is cut off or damaged") from None


def _parts(container: Any, tags: Collection[str] | None, file: str | None) -> _Parts:
    graph_def, meta_graph = select_graph(container, tags)
    custom_ops = [] if meta_graph is None else meta_graph.meta_info_def.stripped_op_list.op[:]
    library = Library(graph_def.library.function[:], custom_ops, graph_def.versions.producer, file)
    signatures = frozendict() if meta_graph is None else read_signatures(meta_graph)
    return _Parts(graph_def.node[:], library, signatures)


def _graph(parts: _Parts, file: str | None) -> Graph:
    encoded, library, signatures = parts
    fetched = [name for signature in signatures.values() for name in signature.outputs.values()]
    graph = assemble(read_nodes(encoded, library.table, file), library.table, file, fetched=fetched)
    library.check_called()
    return replace(graph, signatures=signatures, function_names=library.names, function=library.body)
