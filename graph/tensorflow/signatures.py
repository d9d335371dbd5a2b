"""The arguments and attributes of TensorFlow's ops, and the dtypes that follow from them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from frozendict import frozendict

from graph.attributes import Attribute, TypeTree
from graph.errors import GraphError
from graph.limits import MAX_PORTS
from graph.tensorflow.schema import parse
from graph.tensorflow.tensors import DTYPES
from graph.tensorflow.values import Place, decode_full_type, decode_value, entry_name


class Argument(NamedTuple):
    """An input or output of an op. With `number_attr` or `type_list_attr` it stands for several tensors."""

    name: str
    dtype: str | None = None
    type_attr: str = ""
    number_attr: str = ""
    type_list_attr: str = ""
    is_ref: bool = False
    constructor: TypeTree | None = None
    """The full type of an output, in which VAR and FOR_EACH name attributes."""

    @property
    def is_list(self) -> bool:
        return bool(self.number_attr or self.type_list_attr)

    def dtypes(self, attrs: Mapping[str, Attribute]) -> tuple[str | None, ...]:
        """The dtype of each of its tensors, on a node with these attributes."""
        if self.type_list_attr:
            listed = attrs.get(self.type_list_attr)
            if type(listed) is not tuple:
                raise GraphError(f"attribute {self.type_list_attr!r} must be a list of dtypes")
            return tuple([dtype if isinstance(dtype, str) else None for dtype in listed])
        dtype = attrs.get(self.type_attr) if self.type_attr else self.dtype
        count = attrs.get(self.number_attr) if self.number_attr else 1
        if not isinstance(count, int) or not 0 <= count <= MAX_PORTS:
            raise GraphError(f"attribute {self.number_attr!r} is {count!r}, not a count up to {MAX_PORTS:,}")
        return (dtype if isinstance(dtype, str) else None,) * count


class OpSignature(NamedTuple):
    """What an OpDef declares, for an op or a function."""

    name: str
    inputs: tuple[Argument, ...]
    outputs: tuple[Argument, ...]
    attr_kinds: Mapping[str, str]
    """Every attribute, with its kind: `int`, `type`, `list(shape)` and so on."""
    defaults: Mapping[str, Attribute]
    is_stateful: bool

    def with_defaults(self, attrs: Mapping[str, Attribute]) -> dict[str, Attribute]:
        complete = {**self.defaults, **attrs}
        if not complete.keys() >= self.attr_kinds.keys():
            missing = next(name for name in self.attr_kinds if name not in complete)
            raise GraphError(f"attribute {missing!r} of {self.name!r} is missing")
        return complete


def flat_dtypes(arguments: Iterable[Argument], attrs: Mapping[str, Attribute]) -> tuple[str | None, ...]:
    dtypes: tuple[str | None, ...] = ()
    for argument in arguments:
        dtypes += argument.dtypes(attrs)
        if len(dtypes) > MAX_PORTS:
            raise GraphError(f"it has more than {MAX_PORTS:,} inputs or outputs")
    return dtypes


def _argument(argument: Any) -> Argument:
    constructor = argument.experimental_full_type
    return Argument(
        argument.name,
        DTYPES.get(argument.type),
        argument.type_attr,
        argument.number_attr,
        argument.type_list_attr,
        argument.is_ref,
        decode_full_type(constructor) if constructor else None,
    )


def decode_signature(encoded: bytes) -> OpSignature:
    op = parse("OpDef", encoded)
    attrs = op.attr[:]
    defaults = {
        attr.name: decode_value(attr.default_value, {}, Place()).content
        for attr in attrs
        if attr.HasField("default_value")
    }
    return OpSignature(
        op.name,
        tuple(map(_argument, op.input_arg[:])),
        tuple(map(_argument, op.output_arg[:])),
        frozendict({attr.name: attr.type for attr in attrs}),
        frozendict(defaults),
        op.is_stateful,
    )


def index_by_name(encoded_ops: Iterable[bytes]) -> dict[str, bytes]:
    return {entry_name(op): op for op in encoded_ops}


@cache
def _registry() -> Sequence[bytes]:
    """The OpDefs, sorted by name."""
    ops: Sequence[bytes] = parse("OpList", Path(__file__).with_name("signatures.pb").read_bytes()).op
    return ops


def registered_definition(op: str) -> bytes | None:
    ops = _registry()
    encoded = ops[bisect_left(ops, op, hi=len(ops) - 1, key=entry_name)]
    return encoded if entry_name(encoded) == op else None


@lru_cache(maxsize=4096)
def _registered(op: str) -> OpSignature | None:
    return decode_signature(encoded) if (encoded := registered_definition(op)) else None


def op_signature(op: str) -> OpSignature | None:
    """The signature of one of TensorFlow's own ops, or None if there is no such op."""
    return _registered(op)


def op_names() -> tuple[str, ...]:
    """All of TensorFlow's own ops, sorted."""
    return tuple(map(entry_name, _registry()))
