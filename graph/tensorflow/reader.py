"""Reads TensorFlow's containers into the IR."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from frozendict import frozendict
from google.protobuf.message import Message

from graph.ir import Graph
from graph.tensorflow import nodes
from graph.tensorflow.assembly import assemble
from graph.tensorflow.containers import parse_container, read_signatures, select_graph
from graph.tensorflow.functions import Library
from graph.tensorflow.schema import parse
from graph.tensorflow.text import parse_text, text_container


class Model:
    """A model on its way to the IR. It keeps nothing of the parsed file, so no weight is held for long twice."""

    def __init__(self, container: Any, tags: Collection[str] | None, file: str | None) -> None:
        graph_def, meta_graph = select_graph(container, tags)
        self._file = file
        self._nodes = nodes.scan(graph_def.node)
        self._functions = graph_def.library.function[:]
        self._version = graph_def.versions.producer
        self._custom_ops = [] if meta_graph is None else meta_graph.meta_info_def.stripped_op_list.op[:]
        self._signatures = frozendict() if meta_graph is None else read_signatures(meta_graph)

    def graph(self) -> Graph:
        library = Library(self._functions, self._custom_ops, self._version, self._file)
        fetched = [name for signature in self._signatures.values() for name in signature.outputs.values()]
        decoded = nodes.decode(self._nodes, library.table, self._file)
        graph = assemble(decoded, library.table, self._file, fetched=fetched)
        library.check_called()
        return replace(
            graph, signatures=self._signatures, function_names=library.names, function=library.body
        )


def lean_view(message: Message) -> Any:
    return parse(message.DESCRIPTOR.name, message.SerializeToString())


def parse_model(data: bytes) -> Any | None:
    """The lean view of a binary or text container, or None if these bytes are not one."""
    container = text_container(data)
    if container is None:
        return parse_container(data)
    return lean_view(parse_text(data, container))
