"""Where an encoded ONNX model keeps its weights."""

from pathlib import Path
from typing import Final

from graph.weights import Layout, replace_in_file, replace_weights

LAYOUT: Final[Layout] = {
    "model": {7: "graph", 20: "training", 25: "function"},
    "training": {1: "graph", 2: "graph"},
    "graph": {1: "node", 5: "tensor", 15: "sparse"},
    "function": {7: "node", 11: "attribute"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse", 23: "sparse"},
    "sparse": {1: "tensor", 2: "tensor"},
    "tensor": dict.fromkeys((4, 5, 7, 9, 10, 11), "data"),
}


def without_weights(encoded: bytes | Path, message: str) -> bytes:
    """The message with each weight marked as external data that has no location."""
    if isinstance(encoded, Path):
        return replace_in_file(encoded, LAYOUT, message, _stored_elsewhere)
    return replace_weights(encoded, LAYOUT, message, _stored_elsewhere)


def _stored_elsewhere(tag: int, span: range) -> list[bytes]:
    return [b"\x70\x01"]  # data_location: EXTERNAL
