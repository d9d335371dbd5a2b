"""ONNX's control flow and dtype signatures. It has no mutable state."""

from typing import Final

from analyses.dialects.onnx.control_flow import CONTROL_FLOW
from analyses.framework.dialect import AnyRegions, Dialect

_PREVIEW = Dialect("ai.onnx.preview", {"FlexAttention": AnyRegions()})
ONNX: Final = Dialect("ai.onnx", CONTROL_FLOW) | _PREVIEW
