"""Models of the optional package `onnx_ir`, which a compiler edits in place."""
