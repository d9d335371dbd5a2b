"""The values that the signatures of TensorFlow's ops allow their attributes. Its import refuses any other."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Final, NamedTuple, cast

from graph.attributes import Attribute
from graph.ir import NEWEST, Operator
from graph.tensorflow.schema import parse
from graph.tensorflow.signatures import registered_definition
from graph.tensorflow.values import Place, decode_value

SIGNATURES_VERSION: Final = 2474
"""The GraphDef version of the TensorFlow that the signatures come from. A later one may allow more."""


class Limits(NamedTuple):
    attribute: str
    is_dtype: bool
    options: Sequence[Attribute]
    """Empty if there is no such limit."""
    minimum: int | None
    """Of an integer, or of a list's length."""

    def fault(self, value: Attribute) -> str | None:
        for item in _items(value) if self.options else ():
            if item not in self.options:
                return f"must be one of {', '.join(map(str, self.options))}, found {item}"
        if self.minimum is not None and type(value) is tuple and len(value) < self.minimum:
            return f"must have {self.minimum} or more entries, found {len(value)}"
        if self.minimum is not None and isinstance(value, int) and value < self.minimum:
            return f"must be {self.minimum} or more, found {value}"
        return None


def forbidden_values(operator: Operator) -> Iterator[tuple[Limits, str]]:
    """The limits that an op's attributes break, each with a message."""
    # Ops that begin with an underscore are the optimiser's own, and differ among builds.
    if operator.callee or operator.type.startswith("_") or SIGNATURES_VERSION < operator.version < NEWEST:
        return
    for limits in _limits(operator.type):
        if fault := limits.fault(operator.attrs.get(limits.attribute)):
            yield limits, f"attribute {limits.attribute!r} {fault}"


@lru_cache(maxsize=4096)
def _limits(op: str) -> list[Limits]:
    found = []
    for attr in parse("OpDef", registered_definition(op) or b"").attr:
        options = _items(decode_value(attr.allowed_values, {}, Place()).content)
        minimum = attr.minimum if attr.has_minimum else None
        if options or attr.has_minimum:
            found.append(Limits(attr.name, bool(options) and "type" in attr.type, options, minimum))
    return found


def _items(value: Attribute) -> list[Attribute]:
    """Without the dtypes that are newer than the reader, which have no name."""
    listed = cast(tuple[Attribute, ...], value) if type(value) is tuple else (value,)
    return [item for item in listed if item is not None]
