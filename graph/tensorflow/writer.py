"""Writes shapes and full types into a model's nodes, and changes nothing else."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from frozendict import frozendict
from google.protobuf.message import Message

from graph.attributes import TensorType, TypeTree
from graph.errors import GraphError
from graph.ir import Graph
from graph.tensorflow.containers import select_graph
from graph.tensorflow.import_safety import ImportSafety
from graph.tensorflow.reader import read_file
from graph.tensorflow.schema import message_class, parse_whole
from graph.tensorflow.signatures import op_signature
from graph.tensorflow.source import naming_file, read_source
from graph.tensorflow.spans import Edit, Span, edited, find_spans
from graph.tensorflow.text import decode_text, parse_text
from graph.tensorflow.values import full_type_message

_KEY = "_output_shapes"


class _Change(NamedTuple):
    node: int
    field: str
    places: list[int]
    """Which of the field's values are replaced. If none is, one is added."""
    value: Any


def annotate(
    path: str | os.PathLike[str],
    types: Mapping[str, TensorType],
    full_types: Mapping[str, TypeTree] = frozendict(),
    *,
    inputs: Mapping[str, TensorType] = frozendict(),
    tags: Collection[str] | None = None,
    exhaustive: bool = False,
) -> bytes:
    """The model's file with `_output_shapes` and `experimental_type` written into its top-level graph.

    `types` is by tensor and `full_types` by node; what they do not name stays as it was. `inputs`, by tensor,
    are new shapes for placeholders to declare. Shapes that TensorFlow's import might refuse are left out.
    `exhaustive` says that `types` lacks only dead and failed tensors, whose nodes might refuse any shape.
    """
    file = os.fspath(path)
    with naming_file(file):
        graph = read_file(file, tags)
        container, is_text, data, weights = read_source(Path(file))
        text = decode_text(data) if is_text else ""
        model = parse_text(text, container) if is_text else _parse_binary(data, container)
        graph_def, meta_graph = select_graph(model, tags)
        changes = _all_changes(graph, graph_def, meta_graph, types, full_types, inputs, exhaustive)
        if is_text:
            spans = _graph_span(find_spans(text), model, meta_graph).values("node")
            newline = "\r\n" if "\r\n" in text else "\n"
            edits = [edit for change in changes for edit in _edits(text, spans[change.node], change, newline)]
            return edited(text, edits).encode()
        for change in changes:
            _apply(graph_def.node[change.node], change)
        encoded: bytes = model.SerializeToString()
        return weights.restored(encoded, container) if weights else encoded


def annotate_proto(
    message: Message, graph: Graph, types: Mapping[str, TensorType], full_types: Mapping[str, TypeTree]
) -> None:
    """Like `annotate`, in place. `graph` was read from the message, and `types` is exhaustive."""
    model = _parse_binary(message.SerializeToString(), message.DESCRIPTOR.name)
    graph_def, meta_graph = select_graph(model, None)
    for change in _all_changes(graph, graph_def, meta_graph, types, full_types, {}, exhaustive=True):
        _apply(graph_def.node[change.node], change)
    message.ParseFromString(model.SerializeToString())


def _all_changes(
    graph: Graph,
    graph_def: Any,
    meta_graph: Any,
    types: Mapping[str, TensorType],
    full_types: Mapping[str, TypeTree],
    inputs: Mapping[str, TensorType],
    exhaustive: bool,
) -> list[_Change]:
    listed = set() if meta_graph is None else {op.name for op in meta_graph.meta_info_def.stripped_op_list.op}
    unsigned = {
        node
        for node, operator in enumerate(graph.operators)
        if not (operator.callee or op_signature(operator.type) or operator.type in listed)
    }
    safety = ImportSafety(graph, types, exhaustive, unsigned)
    return [
        *_declarations(graph, graph_def, inputs, safety.endangered() if inputs else ()),
        *_changes(graph, graph_def, unsigned, safety.withheld(), types, full_types),
    ]


def _parse_binary(data: bytes, container: str) -> Any:
    try:
        return parse_whole(container, data)
    except GraphError:
        raise GraphError(f"part of this {container} is damaged, so it cannot be written back whole") from None


def _declarations(
    graph: Graph, graph_def: Any, inputs: Mapping[str, TensorType], endangered: Collection[int]
) -> Iterator[_Change]:
    for name, declared in inputs.items():
        node = graph.producer(tensor := graph.tensor_numbers[name])
        # The reader's own entry points stand after the file's nodes.
        if node >= len(graph_def.node) or any(name in s.inputs.values() for s in graph.signatures.values()):
            raise GraphError(f"{name!r} cannot be narrowed: a signature or a saved function declares it too")
        if tensor in endangered:
            raise GraphError(
                f"{name!r} cannot be narrowed: TensorFlow's import might then refuse a later node"
            )
        places = [place for place, entry in enumerate(graph_def.node[node].attr) if entry.key == "shape"]
        entry = _attribute("shape")
        _set_shape(entry.value.shape, declared)
        yield _Change(node, "attr", places, entry)


def _changes(
    graph: Graph,
    graph_def: Any,
    unsigned: Collection[int],
    withheld: Collection[int],
    types: Mapping[str, TensorType],
    full_types: Mapping[str, TypeTree],
) -> Iterator[_Change]:
    for node, message in enumerate(graph_def.node):
        # TensorFlow refuses a list that is shorter than the outputs, and only a signature tells their number.
        if node in unsigned:
            continue
        found = [
            None if each in withheld else types.get(graph.tensor_names[each]) for each in graph.outputs(node)
        ]
        if any(found):
            places = [place for place, entry in enumerate(message.attr) if entry.key == _KEY]
            stored = message.attr[places[-1]].value.list.shape if places else ()
            entry = _attribute(_KEY)
            for port, type_ in enumerate(found):
                shape = entry.value.list.shape.add()
                if type_ is not None:
                    _set_shape(shape, type_)
                elif port < len(stored):
                    shape.CopyFrom(stored[port])
                else:
                    shape.unknown_rank = True
            yield _Change(node, "attr", places, entry)
        if message.name in full_types:
            places = [0] if message.HasField("experimental_type") else []
            yield _Change(node, "experimental_type", places, full_type_message(full_types[message.name]))


def _attribute(key: str) -> Any:
    entry: Any = message_class("NodeDef_AttrEntry")()
    entry.key = key
    return entry


def _set_shape(shape: Any, type_: TensorType) -> None:
    shape.unknown_rank = type_.shape is None
    for axis in type_.shape or ():
        if isinstance(axis, int) and 0 <= axis < 2**63:
            shape.dim.add(size=axis)
        else:
            shape.dim.add(size=-1, name=axis if isinstance(axis, str) else "")


def _apply(node: Any, change: _Change) -> None:
    if change.field == "experimental_type":
        targets = [node.experimental_type]
    else:
        targets = [node.attr[place] for place in change.places] or [node.attr.add()]
    for target in targets:
        target.CopyFrom(change.value)


def _graph_span(span: Span, model: Any, meta_graph: Any) -> Span:
    if meta_graph is None:
        return span
    if meta_graph is not model:
        span = span.values("meta_graphs")[list(model.meta_graphs).index(meta_graph)]
    return span.values("graph_def")[0]


def _edits(text: str, node: Span, change: _Change, newline: str) -> list[Edit]:
    from google.protobuf import text_format

    value = f"{{ {text_format.MessageToString(change.value, as_one_line=True)} }}"
    if change.places:
        present = node.values(change.field)
        return [(present[place].start, present[place].end, value) for place in change.places]
    brace = line = node.end - 1
    while text[line - 1] in " \t":
        line -= 1
    if text[line - 1] != "\n":
        return [(brace, brace, f" {change.field} {value} ")]
    return [(line, line, f"{text[line:brace]}  {change.field} {value}{newline}")]
