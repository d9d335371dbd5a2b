"""Reads TensorFlow's containers into the IR."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from frozendict import frozendict
from google.protobuf.message import EncodeError, Message

from graph.errors import GraphError
from graph.ir import Graph, Signature
from graph.tensorflow.assembly import assemble
from graph.tensorflow.containers import read_signatures, select_graph
from graph.tensorflow.entry_points import EntryPoints
from graph.tensorflow.functions import Library
from graph.tensorflow.nodes import Nodes, read_nodes
from graph.tensorflow.schema import parse
from graph.tensorflow.source import read_source
from graph.tensorflow.text import TOO_DEEP, decode_text, parse_text
from graph.tensorflow.wiring import split_reference
from graph.weights import Weights


def read_file(file: str, tags: Collection[str] | None) -> Graph:
    return _graph(*_read(*_lean_view_of_file(Path(file)), tags, file), file)


def read_proto(message: Message, tags: Collection[str] | None) -> Graph:
    return _graph(*_read(_lean_view(message), None, tags, None), None)


def _lean_view(message: Message) -> Any:
    try:
        return parse(message.DESCRIPTOR.name, message.SerializeToString())
    except (EncodeError, ValueError):
        raise GraphError(f"{TOO_DEEP}, or the model is over protobuf's limit of 2 GB") from None


def _lean_view_of_file(path: Path) -> tuple[Any, Weights | None]:
    container, is_text, data, weights = read_source(path)
    if is_text:
        return _lean_view(parse_text(decode_text(data), container)), None
    try:
        return parse(container, data), weights
    except GraphError:
        raise GraphError(f"this {container} is cut off or damaged") from None


def _read(
    container: Any, weights: Weights | None, tags: Collection[str] | None, file: str | None
) -> tuple[Nodes, Library, Mapping[str, Signature]]:
    """None of these keeps the parsed container alive."""
    graph_def, meta_graph = select_graph(container, tags)
    custom_ops = [] if meta_graph is None else meta_graph.meta_info_def.stripped_op_list.op[:]
    library = Library(graph_def.library.function[:], custom_ops, graph_def.versions.producer, file, weights)
    signatures: Mapping[str, Signature] = frozendict() if meta_graph is None else read_signatures(meta_graph)
    encoded = graph_def.node
    if meta_graph is not None and not signatures and meta_graph.object_graph_def:
        own = encoded[:]
        added = EntryPoints(meta_graph.object_graph_def, library, own)
        encoded, signatures = own + added.nodes, added.signatures
    if file and not encoded:
        raise GraphError("the graph is empty: it has no nodes")
    return read_nodes(encoded, library.table, file), library, signatures


def _graph(nodes: Nodes, library: Library, signatures: Mapping[str, Signature], file: str | None) -> Graph:
    fetched = [name for signature in signatures.values() for name in signature.outputs.values()]
    graph = assemble(nodes, library.table, file, fetched=fetched)
    library.check_called()
    library.table.forget()
    signatures = _without_stale_keys(signatures, graph)
    return replace(graph, signatures=signatures, function_names=library.names, function=library.body)


def _without_stale_keys(signatures: Mapping[str, Signature], graph: Graph) -> Mapping[str, Signature]:
    """Tools that prune a graph leave its signatures as they were, and TensorFlow still loads it."""

    def exists(tensor: str) -> bool:
        name, port = split_reference(tensor)
        return name in graph.node_numbers and port < len(graph.outputs(graph.node_numbers[name]))

    def present(tensors: Mapping[str, str]) -> Mapping[str, str]:
        return frozendict({key: tensor for key, tensor in tensors.items() if exists(tensor)})

    kept = {key: Signature(*map(present, signature)) for key, signature in signatures.items()}
    return frozendict({key: signature for key, signature in kept.items() if signature.outputs})
