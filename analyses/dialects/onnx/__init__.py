"""ONNX's control flow and dtype signatures."""
