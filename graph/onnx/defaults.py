"""The default values of ONNX's attributes. Some tools write them out, and others leave them out.

`defaults.txt` has a line for each opset in which those of an op change: domain, type, opset, and JSON.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from graph.attributes import Attribute


@cache
def attribute_defaults(domain: str, op: str, opset: int) -> Mapping[str, Attribute]:
    """Empty for an op that is not in the standard."""
    reached = [encoded for since, encoded in _table().get((domain, op), ()) if since <= opset]
    defaults = json.loads(reached[-1]) if reached else {}
    return {name: tuple(value) if isinstance(value, list) else value for name, value in defaults.items()}


@cache
def _table() -> dict[tuple[str, str], list[tuple[int, str]]]:
    table: dict[tuple[str, str], list[tuple[int, str]]] = {}
    for line in Path(__file__).with_suffix(".txt").read_text("ascii").splitlines():
        domain, op, since, encoded = line.split(maxsplit=3)
        table.setdefault((domain, op), []).append((int(since), encoded))
    return table
