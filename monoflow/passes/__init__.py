"""For compilers that use `onnx_ir`: passes for its pass manager, and shapes that follow edits."""

from importlib.util import find_spec

if find_spec("onnx_ir") is None:
    raise ModuleNotFoundError("monoflow.passes needs the onnx-ir package: pip install 'monoflow[onnx-ir]'")

from monoflow.passes.annotating import AnnotatePass
from monoflow.passes.checking import CheckedPass, NotPreservedError
from monoflow.passes.tracking import ShapeTracker, TrackedShapes

__all__ = ["AnnotatePass", "CheckedPass", "NotPreservedError", "ShapeTracker", "TrackedShapes"]
