"""TensorFlow's messages, with no TensorFlow installed. `graph.schemas` describes the notation."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, Final

from google.protobuf.message import DecodeError, Message

from graph.errors import GraphError
from graph.schemas import enums, schema_class

# What reading needs. Whatever is decoded later or never is `bytes`, and an enum is its number.
# NodeColumns is many NodeDefs read as one.
LEAN_SCHEMA: Final = """\
message SavedModel meta_graphs=2:MetaGraphDef*
message MetaGraphDef meta_info_def=1:MetaGraphDef_MetaInfoDef graph_def=2:GraphDef \
signature_def=5:MetaGraphDef_SignatureDefEntry* object_graph_def=7:bytes
message MetaGraphDef_MetaInfoDef stripped_op_list=2:OpList tags=4:string*
message MetaGraphDef_SignatureDefEntry key=1:string value=2:SignatureDef
message SignatureDef inputs=1:SignatureDef_InputsEntry* outputs=2:SignatureDef_InputsEntry*
message SignatureDef_InputsEntry key=1:string value=2:TensorInfo
message TensorInfo name=1:string coo_sparse=4:TensorInfo_CooSparse \
composite_tensor=5:TensorInfo_CompositeTensor
message TensorInfo_CooSparse values_tensor_name=1:string indices_tensor_name=2:string \
dense_shape_tensor_name=3:string
message TensorInfo_CompositeTensor components=2:TensorInfo*
message GraphDef node=1:bytes* library=2:FunctionDefLibrary versions=4:VersionDef
message VersionDef producer=1:int32
message NodeDef name=1:string op=2:string input=3:string* attr=5:bytes* experimental_type=7:bytes
message NodeColumns name=1:string* input=3:string* device=4:bytes experimental_debug_info=6:bytes
message FunctionDefLibrary function=1:bytes*
message FunctionDef node_def=3:bytes* ret=4:FunctionDef_RetEntry* \
control_ret=6:FunctionDef_RetEntry* arg_attr=7:FunctionDef_ArgAttrEntry*
message FunctionDef_RetEntry key=1:string value=2:string
message FunctionDef_ArgAttrEntry key=1:uint32 value=2:FunctionDef_ArgAttrs
message FunctionDef_ArgAttrs attr=1:bytes*
message OpList op=1:bytes*
message OpDef name=1:string input_arg=2:OpDef_ArgDef* output_arg=3:OpDef_ArgDef* attr=4:OpDef_AttrDef* \
is_stateful=17:bool
message OpDef_ArgDef name=1:string type=3:int32 type_attr=4:string number_attr=5:string \
type_list_attr=6:string is_ref=16:bool experimental_full_type=17:bytes
message OpDef_AttrDef name=1:string type=2:string default_value=3:AttrValue has_minimum=5:bool \
minimum=6:int64 allowed_values=7:AttrValue
message NodeDef_AttrEntry key=1:string value=2:AttrValue
message AttrValue list=1:AttrValue_ListValue|value s=2:bytes|value i=3:int64|value f=4:float|value \
b=5:bool|value type=6:int32|value shape=7:TensorShapeProto|value tensor=8:TensorProto|value \
placeholder=9:string|value func=10:NameAttrList|value
message AttrValue_ListValue s=2:bytes* i=3:int64* f=4:float* b=5:bool* type=6:int32* \
shape=7:TensorShapeProto* tensor=8:TensorProto* func=9:NameAttrList*
message NameAttrList name=1:string attr=2:NodeDef_AttrEntry*
message TensorShapeProto dim=2:TensorShapeProto_Dim* unknown_rank=3:bool
message TensorShapeProto_Dim size=1:int64 name=2:string
message TensorProto dtype=1:int32 tensor_shape=2:TensorShapeProto tensor_content=4:bytes float_val=5:float* \
double_val=6:double* int_val=7:int32* string_val=8:bytes* scomplex_val=9:float* int64_val=10:int64* \
bool_val=11:bool* dcomplex_val=12:double* half_val=13:int32* uint32_val=16:uint32* uint64_val=17:uint64*
message FullTypeDef type_id=1:int32 args=2:FullTypeDef* s=3:string|attr i=4:int64|attr
"""


@cache
def full_schema() -> str:
    """Everything that a SavedModel can hold: for the text format, and for writing."""
    return Path(__file__).with_name("schema.txt").read_text(encoding="utf-8")


def enum_values(name: str) -> dict[str, int]:
    return enums(full_schema())[name]


@cache
def message_class(name: str) -> type[Message]:
    """Our class for one of TensorFlow's messages, such as `FullTypeDef`, with all its fields."""
    return schema_class("tensorflow", full_schema(), name)


@cache
def lean_class(name: str) -> type[Message]:
    return schema_class("tensorflow", LEAN_SCHEMA, name)


def parse(name: str, data: bytes) -> Any:
    """The lean view of an encoded message."""
    return _decoded(lean_class(name), data)


def parse_whole(name: str, data: bytes) -> Any:
    return _decoded(message_class(name), data)


def _decoded(kind: type[Message], data: bytes) -> Message:
    try:
        return kind.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise GraphError("the bytes are damaged, or nested too deeply") from None
