"""The IRs, and a reader and writer for each format. Knows no analysis."""

from importlib import import_module
from typing import TYPE_CHECKING

from graph.attributes import Attribute, FunctionRef, Scalar, Symbolic, TensorData, TensorType, TypeTree
from graph.errors import GraphError
from graph.ir import ABSENT, CORE, Graph, Node, Operator, Signature

__all__ = [
    "ABSENT",
    "CORE",
    "Attribute",
    "Builder",
    "ConstantValue",
    "FunctionRef",
    "Graph",
    "GraphError",
    "Node",
    "Operand",
    "Operator",
    "Scalar",
    "Setting",
    "Signature",
    "Symbolic",
    "Tensor",
    "TensorData",
    "TensorType",
    "TypeTree",
    "format_of",
    "from_onnx_ir",
    "from_proto",
    "load",
]

if TYPE_CHECKING:
    from graph.builder import Builder, Operand, Setting
    from graph.draft import Tensor
    from graph.formats import format_of, from_onnx_ir, from_proto, load
    from graph.literals import ConstantValue
else:
    # These bring in protobuf or a parser, which a user of the IR alone should not wait for.
    _HOMES = {
        **dict.fromkeys(("Builder", "Operand", "Setting"), "builder"),
        "ConstantValue": "literals",
        "Tensor": "draft",
        **dict.fromkeys(("format_of", "from_onnx_ir", "from_proto", "load"), "formats"),
    }

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"graph.{_HOMES[name]}"), name)
        if name in ("onnx", "python", "tensorflow"):
            return import_module(f"graph.{name}")
        raise AttributeError(f"module 'graph' has no attribute {name!r}")
