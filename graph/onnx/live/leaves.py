"""Copies the parts of an `onnx_ir` model that hold no graph: types, constants and plain attributes."""

from contextlib import suppress
from functools import lru_cache
from math import prod
from pathlib import Path
from typing import Final, TypeGuard, TypeVar

import onnx
import onnx_ir as ir

from graph.attributes import TensorType
from graph.errors import GraphError
from graph.limits import MAX_RANK
from graph.onnx.declared import declared_axis
from graph.onnx.dtypes import DTYPES
from graph.onnx.tensors import external_bytes
from graph.weights import HEAVY

T = TypeVar("T")

_AT_HAND: Final = (ir.Tensor, ir.TensorProtoTensor, ir.StringTensor, ir.PackedTensor)
_INDICES: Final = (ir.DataType.INT64, ir.DataType.INT32)
_MAX_AT_HAND, _MAX_FLOATS, _MAX_OTHERS = 4096, 17, 128
_EXACT: Final = (ir.AttributeType.INT, ir.AttributeType.INTS, ir.AttributeType.STRING)
"""Equal values of these types are the same. That is not so of floats, which have two zeros."""


def is_a(value: object, cls: type[T]) -> TypeGuard[T]:
    """The classes of `onnx_ir` derive from protocols, for which `isinstance` is slow to say no."""
    return issubclass(type(value), cls)


def declared(value: ir.Value) -> TensorType:
    try:
        return _declared(value.type, value.shape)
    except GraphError as error:
        raise GraphError(error.cause, node=value.name) from None


def _declared(kind: ir.TypeProtocol | None, shape: ir.Shape | None) -> TensorType:
    """A container's shape is that of the tensors in it."""
    if is_a(kind, ir.TensorType) or is_a(kind, ir.SparseTensorType):
        if shape is None:
            return TensorType(DTYPES.get(kind.dtype))
        axes = [declared_axis(axis if isinstance(axis, int) else axis.value or "") for axis in shape]
        if len(axes) > MAX_RANK:
            raise GraphError(f"a declared shape has more than {MAX_RANK} axes")
        return TensorType(DTYPES.get(kind.dtype), tuple(axes))
    if isinstance(kind, ir.SequenceType):
        return TensorType("variant", (), "sequence", _declared(kind.elem_type, shape))
    if isinstance(kind, ir.OptionalType):
        return TensorType("variant", (), "optional", _declared(kind.elem_type, shape))
    return TensorType() if kind is None else TensorType("variant", ())


def is_weight(tensor: ir.TensorProtocol) -> bool:
    """A tensor that has to be loaded or computed counts as one unless it is small enough to give sizes."""
    if (dtype := tensor.dtype) in _INDICES:
        most = HEAVY
    elif issubclass(type(tensor), _AT_HAND):
        most = _MAX_AT_HAND
    else:
        most = _MAX_FLOATS if dtype.is_floating_point() else _MAX_OTHERS
    return prod(tensor.shape.numpy()) > most


def tensor_proto(tensor: ir.TensorProtocol) -> onnx.TensorProto:
    """With no name, so that equal constants are equal. A weight becomes external data with no location."""
    if is_weight(tensor):
        return _elsewhere(tensor)
    proto = ir.serde.serialize_tensor(tensor)
    if is_a(tensor, ir.ExternalTensor):
        raw = None
        with suppress(ValueError):  # onnx_ir's own loader would keep the file open for each tensor
            folder = Path(tensor.base_dir).resolve() if tensor.base_dir and tensor.valid() else None
            raw = external_bytes(proto, tensor.size, folder)
        if raw is None:
            return _elsewhere(tensor)
        return onnx.TensorProto(data_type=proto.data_type, dims=proto.dims, raw_data=raw)
    proto.ClearField("name")
    return proto


def _elsewhere(tensor: ir.TensorProtocol) -> onnx.TensorProto:
    return onnx.TensorProto(
        data_type=int(tensor.dtype), dims=tensor.shape.numpy(), data_location=onnx.TensorProto.EXTERNAL
    )


def encoded_attribute(attribute: ir.Attr) -> bytes:
    name, kind, value = attribute.name, attribute.type, attribute.value
    if attribute.is_ref():
        proto = onnx.AttributeProto(name=name, ref_attr_name=attribute.ref_attr_name)
    elif value is None:
        raise GraphError(f"its attribute {name!r} has no value")
    elif kind in _EXACT:
        return _encoded_exact(name, kind, value)
    elif kind == ir.AttributeType.TENSOR:
        proto = onnx.AttributeProto(name=name, type=onnx.AttributeProto.TENSOR, t=tensor_proto(value))
    elif kind == ir.AttributeType.TENSORS:
        tensors = list(map(tensor_proto, value))
        proto = onnx.AttributeProto(name=name, type=onnx.AttributeProto.TENSORS, tensors=tensors)
    else:
        return _encoded(attribute)
    encoded: bytes = proto.SerializeToString()
    return encoded


@lru_cache(maxsize=256)
def _encoded_exact(name: str, kind: ir.AttributeType, value: int | str | tuple[int, ...]) -> bytes:
    return _encoded(ir.Attr(name, kind, value))


def _encoded(attribute: ir.Attr) -> bytes:
    try:
        encoded: bytes = ir.serde.serialize_attribute(attribute).SerializeToString()
    except ir.serde.SerdeError as error:
        raise GraphError(f"its attribute {attribute.name!r} is not valid: {error.__cause__}") from None
    return encoded
