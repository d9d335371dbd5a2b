"""Lean views of ONNX's messages, which need no onnx package. A test compares them with the official schema.

A view has only the fields that the reader uses, and leaves some messages as bytes. Unlike the official
classes, it refuses a name that is not UTF-8.
"""

import copyreg
from functools import cache
from typing import Any, Final, TypeAlias

from google.protobuf.message import DecodeError, Message

from graph.errors import GraphError
from graph.schemas import schema_class

View: TypeAlias = Any
"""A message whose class is made at run time."""

_TENSOR: Final = """\
dims=1:int64* data_type=2:int32 raw_data=9:bytes float_data=4:float* double_data=10:double* \
int32_data=5:int32* int64_data=7:int64* uint64_data=11:uint64* string_data=6:bytes* data_location=14:int32 \
external_data=13:Entry*"""

SCHEMA: Final = f"""\
message Model ir_version=1:int64 opset_import=8:Opset* graph=7:Graph functions=25:bytes*
message Opset domain=1:string version=2:int64
message Graph name=2:string node=1:bytes* input=11:Value* output=12:Value* value_info=13:bytes* \
initializer=5:Initializer* sparse_initializer=15:SparseInitializer*
message Function name=1:string domain=10:string overload=13:string opset_import=9:Opset* node=7:bytes* \
input=4:string* output=5:string* value_info=12:bytes* attribute_proto=11:Attribute*
message FunctionNodes node=7:Columns*
message Columns name=3:string* input=1:string* output=2:string* doc_string=6:bytes metadata_props=9:bytes
message Operation op_type=4:string domain=7:string overload=8:string attribute=5:Attribute*
message Attribute name=1:string ref_attr_name=21:string type=20:int32 f=2:float i=3:int64 s=4:bytes \
t=5:Tensor g=6:bytes sparse_tensor=22:Sparse tp=14:Type floats=7:float* ints=8:int64* strings=9:bytes* \
tensors=10:Tensor* graphs=11:bytes* sparse_tensors=23:Sparse* type_protos=15:Type*
message Tensor {_TENSOR}
message Initializer name=8:string {_TENSOR}
message Sparse dims=3:int64* values=1:Tensor indices=2:Tensor
message SparseInitializer dims=3:int64* values=1:Initializer indices=2:Tensor
message Entry key=1:string value=2:string
message Value name=1:string type=2:Type
message Type tensor_type=1:TensorType sparse_tensor_type=8:TensorType sequence_type=4:Holder \
optional_type=9:Holder map_type=5:Map opaque_type=7:bytes
message TensorType elem_type=1:int32 shape=2:Shape
message Holder elem_type=1:Type
message Map value_type=2:Type
message Shape dim=1:Axis*
message Axis dim_value=1:int64 dim_param=2:string
"""


DAMAGED: Final = "not a readable ONNX model: it is cut off, damaged or in another format"


def view_class(view: str) -> type[Message]:
    return _classes()[view]


@cache
def _classes() -> dict[str, type[Message]]:
    names = [line.split()[1] for line in SCHEMA.splitlines()]
    classes = {name: schema_class("views", SCHEMA, name, presence=True) for name in names}
    for made in classes.values():  # No module holds these classes, so a view is pickled as its encoding.
        copyreg.pickle(made, lambda view: (parse, (view.DESCRIPTOR.name, view.SerializeToString())))
    return classes


def parse(view: str, encoded: bytes) -> View:
    try:
        return _classes()[view].FromString(encoded)
    except (DecodeError, UnicodeDecodeError) as error:
        raise GraphError("a name in the model is not UTF-8" if "UTF-8" in str(error) else DAMAGED) from None
