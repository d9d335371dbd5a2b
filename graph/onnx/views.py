"""Lean views of ONNX's messages, which need no onnx package. A test compares them with the official schema.

A view has only the fields that the reader uses, and leaves some messages as bytes. Unlike the official
classes, it refuses a name that is not UTF-8.
"""

import copyreg
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Final, TypeAlias

from google.protobuf.message import DecodeError

from graph.errors import GraphError
from graph.schemas import schema_class

View: TypeAlias = Any
"""A message whose class is made at run time."""

_LARGE_GRAPH: Final = 1 << 24
_BATCH_NODES: Final = 512

_TENSOR: Final = """\
dims=1:int64* data_type=2:int32 raw_data=9:bytes float_data=4:float* double_data=10:double* \
int32_data=5:int32* int64_data=7:int64* uint64_data=11:uint64* string_data=6:bytes* data_location=14:int32 \
external_data=13:Entry*"""

SCHEMA: Final = f"""\
message Model ir_version=1:int64 opset_import=8:Opset* graph=7:bytes functions=25:bytes*
message Opset domain=1:string version=2:int64
message Graph name=2:string node=1:Wiring* input=11:Value* output=12:Value* value_info=13:bytes* \
initializer=5:Initializer* sparse_initializer=15:SparseInitializer*
message GraphOperations node=1:Operation*
message GraphKeys node=1:bytes*
message Function name=1:string domain=10:string overload=13:string opset_import=9:Opset* node=7:Wiring* \
input=4:string* output=5:string* value_info=12:bytes* attribute_proto=11:Attribute*
message FunctionOperations node=7:Operation*
message FunctionKeys node=7:bytes*
message Wiring name=3:string input=1:string* output=2:string*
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


@cache
def _parsers() -> dict[str, Callable[[bytes], View]]:
    names = [line.split()[1] for line in SCHEMA.splitlines()]
    classes = {name: schema_class("views", SCHEMA, name, presence=True) for name in names}
    for made in classes.values():  # No module holds these classes, so a view is pickled as its encoding.
        copyreg.pickle(made, lambda view: (parse, (view.DESCRIPTOR.name, view.SerializeToString())))
    return {name: made.FromString for name, made in classes.items()}


DAMAGED: Final = "not a readable ONNX model: it is cut off, damaged or in another format"


def parse(view: str, encoded: bytes) -> View:
    try:
        return _parsers()[view](encoded)
    except (DecodeError, UnicodeDecodeError) as error:
        raise GraphError("a name in the model is not UTF-8" if "UTF-8" in str(error) else DAMAGED) from None


def graph_parts(encoded: bytes) -> Iterator[bytes]:
    """Graphs that together are this one. The last has all but the nodes, or all of a small graph.

    Parsed nodes take several times their size, and any part of a message that is kept holds the whole.
    """
    if len(encoded) > _LARGE_GRAPH:
        whole = parse("GraphKeys", encoded)
        for start in range(0, len(whole.node), _BATCH_NODES):
            yield type(whole)(node=whole.node[start : start + _BATCH_NODES]).SerializeToString()
        whole.ClearField("node")
        encoded = whole.SerializeToString()
        del whole
    yield encoded


def operation_keys(view: str, encoded: bytes) -> list[bytes]:
    """Each node of a Graph or Function as an encoded Operation, so that nodes that do the same are equal.

    Protobuf drops the names and comments, those of tensors too, with no Python run for each node.
    """
    operations = parse(f"{view}Operations", encoded)
    operations.DiscardUnknownFields()
    keys: list[bytes] = parse(f"{view}Keys", operations.SerializeToString()).node[:]
    return keys
