"""GraphDef, MetaGraphDef and SavedModel: which one some bytes hold, and where its graph is."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any, Final

from frozendict import frozendict

from graph.errors import GraphError
from graph.ir import Signature
from graph.tensorflow.wiring import split_reference
from graph.wire import peek_bytes

CONTAINERS: Final = {"GraphDef": (1,), "MetaGraphDef": (2, 1), "SavedModel": (2, 2, 1)}
"""Each with the field numbers that lead to its nodes."""

_NODE_NAME = re.compile(rb"[^\0-\x1f]+")
_OP_NAME = re.compile(rb"[\w>./-]+")
_INTERNAL_SIGNATURES = ("__saved_model_init_op", "__saved_model_train_op")


def binary_container(data: bytes | memoryview) -> str | None:
    """The wire format does not name its message, so this looks where each container has its first node."""
    for container, path in CONTAINERS.items():
        node = peek_bytes(data, *path)
        if _NODE_NAME.fullmatch(peek_bytes(node, 1)) and _OP_NAME.fullmatch(peek_bytes(node, 2)):
            return container
    return None


def select_graph(message: Any, tags: Collection[str] | None) -> tuple[Any, Any | None]:
    """The GraphDef, and the MetaGraphDef around it if there is one."""
    if message.DESCRIPTOR.name == "GraphDef":
        if tags is not None:
            raise GraphError("tags were given, but this is a GraphDef, which has none")
        return message, None
    meta_graphs = list(message.meta_graphs) if message.DESCRIPTOR.name == "SavedModel" else [message]
    if not meta_graphs:
        raise GraphError("the SavedModel holds no graph")
    tag_sets = [set(meta_graph.meta_info_def.tags) for meta_graph in meta_graphs]
    if tags is None:
        wanted = min(tag_sets, key=lambda found: ("serve" not in found, found != {"serve"}))
    else:
        wanted = {tags} if isinstance(tags, str) else set(tags)
    if wanted not in tag_sets:
        offered = " and ".join(str(sorted(found)) for found in tag_sets)
        raise GraphError(f"no graph has the tags {sorted(wanted)}; the model has {offered}")
    chosen = meta_graphs[tag_sets.index(wanted)]
    return chosen.graph_def, chosen


def read_signatures(meta_graph: Any) -> frozendict[str, Signature]:
    return frozendict(
        {
            entry.key: Signature(_tensors_by_key(entry.value.inputs), _tensors_by_key(entry.value.outputs))
            for entry in sorted(meta_graph.signature_def, key=lambda entry: entry.key)
            if entry.key not in _INTERNAL_SIGNATURES
        }
    )


def _tensors_by_key(entries: Any) -> frozendict[str, str]:
    found = sorted(pair for entry in entries for pair in _components(entry.key, entry.value))
    return frozendict({key: "{}:{}".format(*split_reference(name)) for key, name in found if name})


def _components(key: str, info: Any) -> Iterator[tuple[str, str]]:
    """A sparse or composite tensor gives a key for each of its parts."""
    yield key, info.name
    for part in ("indices", "values", "dense_shape"):
        yield f"{key}/{part}", getattr(info.coo_sparse, part + "_tensor_name")
    for index, component in enumerate(info.composite_tensor.components):
        yield from _components(f"{key}/{index}", component)
