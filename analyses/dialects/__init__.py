"""What an IR's ops mean for control flow and state: the constructs, and the two built-in dialects."""

from analyses.dialects.onnx import ONNX
from analyses.dialects.tensorflow import TENSORFLOW
from analyses.framework.control_flow import call, case, conditional, copy, for_loop, merge, while_loop
from analyses.framework.dialect import Construct, Dialect
from analyses.framework.state import allocate, load, store, update

__all__ = [
    "ONNX",
    "TENSORFLOW",
    "Construct",
    "Dialect",
    "allocate",
    "call",
    "case",
    "conditional",
    "copy",
    "for_loop",
    "load",
    "merge",
    "store",
    "update",
    "while_loop",
]
