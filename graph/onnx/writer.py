"""Writes inferred types into a model, and leaves all else in it as it is."""

from collections.abc import Mapping
from pathlib import Path
from typing import Final

import onnx
from google.protobuf.message import DecodeError, Message

from graph.attributes import TensorType, without_shape
from graph.errors import GraphError
from graph.onnx.dtypes import DTYPES
from graph.onnx.inference_conflicts import harmful_shapes
from graph.onnx.views import DAMAGED
from graph.onnx.weights import LAYOUT, without_weights
from graph.weights import Weights

_NUMBERS: Final = {name: number for number, name in DTYPES.items()}


def annotate(path: Path, types: Mapping[str, TensorType], inputs: Mapping[str, TensorType]) -> bytes:
    try:
        weights = Weights(path, LAYOUT)
        model = onnx.ModelProto.FromString(weights.light("model"))
        annotate_proto(model, types, inputs)
        return weights.restored(model.SerializeToString(), "model")
    except OSError as error:
        raise GraphError(error.strerror or str(error), file=str(path)) from None
    except DecodeError:
        raise GraphError(DAMAGED, file=str(path)) from None


def annotate_proto(
    model: onnx.ModelProto, types: Mapping[str, TensorType], inputs: Mapping[str, TensorType]
) -> None:
    _write_all(model.graph, harmless_types(model, types, inputs), inputs)


def harmless_types(
    model: onnx.ModelProto, types: Mapping[str, TensorType], inputs: Mapping[str, TensorType]
) -> Mapping[str, TensorType]:
    """The types without the shapes that could stop the model from loading or running."""

    def without(withheld: set[str]) -> Mapping[str, TensorType]:
        return {**types, **{name: without_shape(types[name]) for name in withheld}}

    def write(graph: onnx.GraphProto, withheld: set[str]) -> None:
        _write_all(graph, without(withheld), inputs)

    typed = {name for name, inferred in types.items() if inferred.dtype}
    # onnxruntime's optimiser can break the Reshape of a tensor that it knows to be empty.
    empty = {name for name in typed if len(shape := types[name].shape or ()) > 1 and 0 in shape}
    return without(harmful_shapes(model, typed, empty, write))


def _write_all(
    graph: onnx.GraphProto, types: Mapping[str, TensorType], inputs: Mapping[str, TensorType]
) -> None:
    for value in (*graph.input, *graph.output, *graph.value_info):
        if value.name in inputs:
            write_type(inputs[value.name], value.type)
    computed = {name: types[name] for node in graph.node for name in node.output if name and name in types}
    listed = [*graph.output, *graph.value_info]
    for value in listed:
        if value.name in computed:
            write_type(computed[value.name], value.type)
    for value in listed:
        computed.pop(value.name, None)
    for name, inferred in computed.items():
        if write_type(inferred, written := onnx.TypeProto()):
            graph.value_info.add(name=name, type=written)


def external_files(encoded: bytes) -> list[str]:
    locations: set[str] = set()
    pending: list[Message] = [onnx.ModelProto.FromString(without_weights(encoded, "model"))]
    while pending:
        message = pending.pop()
        if not isinstance(message, onnx.TensorProto):
            for field, value in message.ListFields():
                if field.message_type:
                    pending += [value] if isinstance(value, Message) else value
        elif message.data_location == onnx.TensorProto.EXTERNAL:
            locations.update(str(entry.value) for entry in message.external_data if entry.key == "location")
    return sorted(locations)


def write_type(inferred: TensorType, stored: onnx.TypeProto) -> bool:
    """False, with nothing changed, if too little is known to make a type that ONNX accepts."""
    kind = stored.WhichOneof("value")
    if inferred.container in ("sequence", "optional") and inferred.element is not None:
        field = f"{inferred.container}_type"
        return write_type(inferred.element, getattr(stored, field).elem_type)
    tensor = stored.sparse_tensor_type if kind == "sparse_tensor_type" else stored.tensor_type
    number = _NUMBERS.get(inferred.dtype or "") if inferred.dtype else tensor.elem_type
    if not number:
        return False
    tensor.elem_type = number
    if inferred.shape is not None:
        _write_shape(inferred.shape, tensor.shape)
    return True


def _write_shape(shape: tuple[int | str | None, ...], stored: onnx.TensorShapeProto) -> None:
    """A stored axis stays where nothing is inferred, unless the stored shape proves to be stale."""
    stale = len(stored.dim) != len(shape) or any(
        isinstance(axis, int) and dim.HasField("dim_value") and dim.dim_value not in (axis, -1)
        for axis, dim in zip(shape, stored.dim)
    )
    stored.SetInParent()
    if stale:
        del stored.dim[:]
        stored.dim.extend(onnx.TensorShapeProto.Dimension() for _ in shape)
    for axis, dim in zip(shape, stored.dim):
        if isinstance(axis, str):
            dim.dim_param = axis
        elif axis is not None:
            dim.dim_value = axis
