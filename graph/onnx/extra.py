"""The `onnx` package is optional and slow to import, so the modules that use it are imported on demand."""

from importlib.util import find_spec

from graph.errors import GraphError


def require_onnx(file: str | None) -> None:
    if find_spec("onnx") is None:
        raise GraphError("writing ONNX needs the onnx package: pip install 'monoflow[onnx]'", file=file)


def require_onnx_ir() -> None:
    if find_spec("onnx_ir") is None:
        raise GraphError("onnx_ir models need the onnx-ir package: pip install 'monoflow[onnx-ir]'")
