"""Finds the true shapes that a model is better off without.

onnx's checker and onnxruntime's loader run onnx's own inference, and refuse a model on which it fails. It
fails where it is wrong, as for a sequence that a loop fills, and where a shape shows it a node that only a
lenient runtime accepts, such as a Gemm of a vector.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

import onnx

from graph.onnx.model import light_copy

_Functions = set[tuple[str, str]]
"""The domain and the name of each of a model's own functions."""


def harmful_shapes(
    model: onnx.ModelProto,
    typed: set[str],
    risky: set[str],
    write: Callable[[onnx.GraphProto, set[str]], None],
) -> set[str]:
    """Those of the `typed` tensors whose shapes must be withheld.

    A runtime must not find the shapes of the `risky` results. `write` writes all but the given ones.
    """
    nodes, local = model.graph.node, {(function.domain, function.name) for function in model.functions}

    def errors(withheld: set[str]) -> set[tuple[int, str]]:
        probe = light_copy(model)
        write(probe.graph, withheld)
        return _errors(_pruned(probe, typed, local))

    unsure = {
        place
        for place, node in enumerate(nodes)
        if not risky.isdisjoint(node.output) or _has_opaque_body(node, local)
    }
    withheld = typed & (risky | _earlier(nodes, unsure)) if unsure else set()
    if not (found := errors(withheld)):
        return withheld
    anyway = errors(typed)
    # onnx finds these with no help, but a runtime may not.
    withheld |= typed & _earlier(
        nodes, {place for place, why in found & anyway if "ShapeInferenceError" in why}
    )
    # What follows from a refused node goes first. If that does not help, so does what leads to it.
    for spread in (_later, _earlier):
        withheld |= typed & spread(nodes, {place for place, _ in found - anyway})
        if (found := errors(withheld)) <= anyway:
            return withheld
    return typed


def _is_known(node: onnx.NodeProto, local: _Functions) -> bool:
    return onnx.defs.has(node.op_type, node.domain) or (node.domain, node.op_type) in local


def _has_opaque_body(node: onnx.NodeProto, local: _Functions) -> bool:
    """After an op that onnx lacks, only a runtime's inference finds a conflict, even in a dead branch."""
    return any(
        not _is_known(inner, local) or _has_opaque_body(inner, local)
        for attribute in node.attribute
        for inner in attribute.g.node
    )


def _pruned(probe: onnx.ModelProto, typed: set[str], local: _Functions) -> onnx.ModelProto:
    """onnx reports nothing after an op that it lacks, although onnxruntime would, so such nodes go.

    So do plain nodes with no typed output. They may be malformed, which can crash an older onnx.
    """
    for place, node in reversed(list(enumerate(probe.graph.node))):
        node.name = f"#{place}"  # errors give a node's name
        has_body = any(attribute.HasField("g") for attribute in node.attribute)
        if not _is_known(node, local) or (typed.isdisjoint(node.output) and not has_body):
            del probe.graph.node[place]
    return probe


def _errors(probe: onnx.ModelProto) -> set[tuple[int, str]]:
    """The place of each node that inference refuses, and why."""
    try:
        onnx.shape_inference.infer_shapes(probe, check_type=True, strict_mode=True)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, ValueError) as error:
        return {(int(at), why) for at, why in re.findall(r"node name: #(\d+)(.*)", str(error))} or {(-1, "")}
    return set()


def _later(nodes: Sequence[onnx.NodeProto], places: Collection[int]) -> set[str]:
    names: set[str] = set()
    for place, node in enumerate(nodes):
        if place in places or not names.isdisjoint(_reads(node)):
            names.update(filter(None, node.output))
    return names


def _earlier(nodes: Sequence[onnx.NodeProto], places: Collection[int]) -> set[str]:
    names: set[str] = set()
    for place, node in reversed(list(enumerate(nodes))):
        if place in places or not names.isdisjoint(node.output):
            names.update(filter(None, _reads(node)))
    return names


def _reads(node: onnx.NodeProto) -> Iterator[str]:
    yield from node.input
    for attribute in node.attribute:
        yield from (value.name for value in attribute.g.output)
        for inner in attribute.g.node:
            yield from _reads(inner)
