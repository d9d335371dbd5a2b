"""ONNX's ops, mapped onto the shape functions. One module holds one family's `rules`."""
