"""Says what a file is when it is not a model that we read, and what to do about it."""

import re
from typing import Final

_SAVED_MODEL = "export it with model.export('folder'), which writes a SavedModel"
_KERAS = f"this is a Keras model; {_SAVED_MODEL}"
_PYTORCH = "this is a PyTorch model; export it with torch.onnx.export"
_PT2 = "this is a PyTorch .pt2 archive; export the model, or its ExportedProgram, with torch.onnx.export"
_WEIGHTS = "which holds weights but no graph; give the SavedModel, the .meta file or an ONNX export"

HEAD_BYTES: Final = 4096

# The first pattern that matches the head of the file gives the cause.
_CAUSES = {
    rb"(\xef\xbb\xbf)?\s*\Z": "the file is empty",
    rb"version https://git-lfs": "this is a Git LFS pointer, not the model; fetch it with git lfs pull",
    rb"\xff\xfe|\xfe\xff|([\t-~]\0){4}|(\0[\t-~]){4}": "the text is UTF-16, not UTF-8; save it as UTF-8",
    rb"\x89HDF": f"this is a Keras HDF5 file; {_SAVED_MODEL}",
    rb"PK\x03\x04.*(/data/(weights|constants|sample_inputs|aotinductor)/|/archive_format)": _PT2,
    rb"PK\x03\x04.*(/models/model\.json|serialized_exported_program\.json)": _PT2,
    rb"PK\x03\x04.*(metadata\.json|config\.json|model\.weights\.h5)": _KERAS,
    rb"PK\x03\x04.*(data\.pkl|/data/|/code/|/version)": _PYTORCH,
    rb"\x80[\x02-\x05](\x8a\x0a\x6c\xfc\x9c|.*torch)": _PYTORCH,
    rb"PK\x03\x04|\x1f\x8b\x08|.{257}ustar": "this is an archive; unpack it first",
    rb".{4}TFL3": "this is a TFLite model; give the SavedModel that it was converted from, or an ONNX export",
    rb".{4}ORTM": "this is an ORT-format model; give the ONNX model that it was converted from",
    rb'.{4}\0{4}\{"': f"this is a safetensors file, {_WEIGHTS}",
    rb"GGUF": "this is a GGUF file; give an ONNX export of the model",
    rb"model_checkpoint_path:": f"this is the index of a checkpoint, {_WEIGHTS}",
    rb"(\xef\xbb\xbf)?\s*(<\s*)?ir_version:": "this is ONNX as text; save it in binary with onnx.save",
    rb"(\xef\xbb\xbf)?\s*<(!(?i:doctype)|html)": "this is a web page, not the model; download the raw file",
    rb'(\xef\xbb\xbf)?\s*\{\s*"': "this is JSON, which is not read; give a SavedModel, GraphDef or ONNX file",
}


def foreign_cause(head: bytes) -> str | None:
    return next((cause for start, cause in _CAUSES.items() if re.match(start, head, re.DOTALL)), None)
