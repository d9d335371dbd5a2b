"""The modules that a model's nodes were exported from. Only pictures need them, so `load` skips them."""

import re
from pathlib import Path
from typing import Final

from google.protobuf.message import DecodeError

from graph.onnx.views import View
from graph.onnx.weights import without_weights
from graph.schemas import schema_class

_SCHEMA: Final = """\
message Model graph=7:Graph
message Graph node=1:Node*
message Node output=2:string* metadata_props=9:Entry*
message Entry key=1:bytes value=2:bytes
"""


def read_modules(path: Path) -> dict[str, tuple[str, ...]]:
    """For each tensor of the top-level graph, the modules around its node, as ("layers.0", "mlp")."""
    try:
        model: View = schema_class("modules", _SCHEMA, "Model").FromString(without_weights(path, "model"))
    except DecodeError:  # A model with damaged metadata still has a picture.
        return {}
    return {tensor: _modules(node) for node in model.graph.node for tensor in node.output if tensor}


def _modules(node: View) -> tuple[str, ...]:
    """Both of PyTorch's notations name each module in full, and end with the op."""
    stored = {entry.key: entry.value.decode(errors="replace") for entry in node.metadata_props}
    names = re.findall(r"'([^']*)'", stored.get(b"pkg.torch.onnx.name_scopes", "")) or [
        step.partition(":")[0] for step in stored.get(b"namespace", "").split("/")
    ]
    modules = [name for name in names[:-1] if name and not name.startswith("_empty_nn_module_stack")]
    return tuple(name.removeprefix(f"{outer}.") for outer, name in zip(["", *modules], modules))
