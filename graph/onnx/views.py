"""Lean views of ONNX's messages, cut from the official schema.

A view has only the fields that the reader uses, and leaves some messages as bytes. Unlike the official
classes, it refuses a name that is not UTF-8.
"""

import copyreg
from collections.abc import Callable, Mapping
from typing import Any, Final, TypeAlias

import onnx
from google.protobuf import descriptor_pool, message_factory
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message import DecodeError

from graph.errors import GraphError

View: TypeAlias = Any
"""A message whose class is made at run time."""

# Each view has its official message and its fields. A field that is a message names its view, or bytes.
_VIEWS: Final[Mapping[str, tuple[Any, str]]] = {
    "Model": (onnx.ModelProto, "ir_version opset_import:Opset graph:bytes functions:bytes"),
    "Opset": (onnx.OperatorSetIdProto, "domain version"),
    "Graph": (
        onnx.GraphProto,
        "name node:Wiring input:Value output:Value value_info:bytes initializer:Initializer "
        "sparse_initializer:SparseInitializer",
    ),
    "GraphOperations": (onnx.GraphProto, "node:Operation"),
    "GraphKeys": (onnx.GraphProto, "node:bytes"),
    "Function": (
        onnx.FunctionProto,
        "name domain overload opset_import:Opset node:Wiring input output value_info:bytes "
        "attribute_proto:Attribute",
    ),
    "FunctionOperations": (onnx.FunctionProto, "node:Operation"),
    "FunctionKeys": (onnx.FunctionProto, "node:bytes"),
    "Wiring": (onnx.NodeProto, "name input output"),
    "Operation": (onnx.NodeProto, "op_type domain overload attribute:Attribute"),
    "Attribute": (
        onnx.AttributeProto,
        "name ref_attr_name type f i s t:Tensor g:bytes sparse_tensor:Sparse tp:Type floats ints strings "
        "tensors:Tensor graphs:bytes sparse_tensors:Sparse type_protos:Type",
    ),
    "Tensor": (
        onnx.TensorProto,
        _TENSOR := "dims data_type raw_data float_data double_data int32_data int64_data uint64_data "
        "string_data data_location external_data:Entry",
    ),
    "Initializer": (onnx.TensorProto, f"name {_TENSOR}"),
    "Sparse": (onnx.SparseTensorProto, "dims values:Tensor indices:Tensor"),
    "SparseInitializer": (onnx.SparseTensorProto, "dims values:Initializer indices:Tensor"),
    "Entry": (onnx.StringStringEntryProto, "key value"),
    "Value": (onnx.ValueInfoProto, "name type:Type"),
    "Type": (
        onnx.TypeProto,
        "tensor_type:TensorType sparse_tensor_type:TensorType sequence_type:Holder optional_type:Holder "
        "map_type:Map opaque_type:bytes",
    ),
    "TensorType": (onnx.TypeProto.Tensor, "elem_type shape:Shape"),
    "Holder": (onnx.TypeProto.Sequence, "elem_type:Type"),
    "Map": (onnx.TypeProto.Map, "value_type:Type"),
    "Shape": (onnx.TensorShapeProto, "dim:Axis"),
    "Axis": (onnx.TensorShapeProto.Dimension, "dim_value dim_param"),
}


def _schema() -> FileDescriptorProto:
    schema = FileDescriptorProto(name="views.proto", syntax="proto3")  # Only proto3 checks its text.
    for name, (official, fields) in _VIEWS.items():
        view = schema.message_type.add(name=name)
        for entry in fields.split():
            field_name, _, held = entry.partition(":")
            original = official.DESCRIPTOR.fields_by_name[field_name]
            field = view.field.add(name=field_name, number=original.number, type=original.type)
            if held == "bytes":
                field.type = Field.TYPE_BYTES
            elif held:
                field.type_name = f".{held}"
            elif original.type == Field.TYPE_ENUM:
                field.type = Field.TYPE_INT32
            if hasattr(getattr(official(), field_name), "extend"):
                field.label = Field.LABEL_REPEATED
            else:  # A oneof of its own lets proto3 tell a zero from an absent field.
                field.label, field.oneof_index = Field.LABEL_OPTIONAL, len(view.oneof_decl)
                view.oneof_decl.add(name=f"has_{field_name}")
    return schema


def _parsers() -> Mapping[str, Callable[[bytes], View]]:
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(_schema().SerializeToString())
    classes = {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in _VIEWS}
    for made in classes.values():  # No module holds these classes, so a view is pickled as its encoding.
        copyreg.pickle(made, lambda view: (parse, (view.DESCRIPTOR.name, view.SerializeToString())))
    return {name: made.FromString for name, made in classes.items()}


_PARSERS: Final = _parsers()

DAMAGED: Final = "not a readable ONNX model: it is cut off, damaged or in another format"


def parse(view: str, encoded: bytes) -> View:
    try:
        return _PARSERS[view](encoded)
    except (DecodeError, UnicodeDecodeError) as error:
        raise GraphError("a name in the model is not UTF-8" if "UTF-8" in str(error) else DAMAGED) from None


def operation_keys(view: str, encoded: bytes) -> list[bytes]:
    """Each node of a Graph or Function as an encoded Operation, so that nodes that do the same are equal.

    Protobuf drops the names and comments, those of tensors too, with no Python run for each node.
    """
    operations = parse(f"{view}Operations", encoded)
    operations.DiscardUnknownFields()
    keys: list[bytes] = parse(f"{view}Keys", operations.SerializeToString()).node[:]
    return keys
