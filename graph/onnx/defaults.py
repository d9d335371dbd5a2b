"""The default values of ONNX's attributes. Some tools write them out, and others leave them out."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.util import find_spec

from graph.attributes import Attribute
from graph.onnx.scope import STANDARD


@cache
def attribute_defaults(domain: str, op: str, opset: int) -> Mapping[str, Attribute]:
    """Empty for an op that the onnx package does not know."""
    if not (domain.startswith(STANDARD) and find_spec("onnx")):
        return {}
    import onnx

    with suppress(onnx.defs.SchemaError):
        schema = onnx.defs.get_schema(op, opset, "" if domain == STANDARD else domain)
        given = {
            name: each.default_value for name, each in schema.attributes.items() if each.default_value.name
        }
        return {name: _plain(onnx.helper.get_attribute_value(value)) for name, value in given.items()}
    return {}


def _plain(value: object) -> Attribute:
    if isinstance(value, list):
        return tuple(map(_plain, value))
    return value.decode() if isinstance(value, bytes) else value if isinstance(value, int | float) else None
