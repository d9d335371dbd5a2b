"""The IRs, and a reader and writer for each format. Knows no analysis."""

from graph.attributes import Attribute, FunctionRef, TensorData, TensorType
from graph.errors import GraphError
from graph.ir import ABSENT, CORE, Graph, Node, Operator, Signature

__all__ = [
    "ABSENT",
    "CORE",
    "Attribute",
    "FunctionRef",
    "Graph",
    "GraphError",
    "Node",
    "Operator",
    "Signature",
    "TensorData",
    "TensorType",
]
