"""The front door: the common names of `graph` and `analyses`, each imported on first use."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "Builder",
    "CostResult",
    "CostRules",
    "Diagnostic",
    "Dialect",
    "FlowNode",
    "FlowResult",
    "Graph",
    "GraphError",
    "OptionError",
    "ShapeResult",
    "ShapeRules",
    "TypeResult",
    "TypeRules",
    "annotate",
    "compare",
    "estimate_cost",
    "from_onnx_ir",
    "from_proto",
    "infer_full_types",
    "infer_shapes",
    "load",
    "solve",
]

if TYPE_CHECKING:
    from analyses import (
        Diagnostic,
        Dialect,
        FlowNode,
        FlowResult,
        OptionError,
        compare,
        estimate_cost,
        infer_full_types,
        infer_shapes,
        solve,
    )
    from analyses.cost import CostResult, CostRules
    from analyses.fulltypes import TypeResult, TypeRules
    from analyses.shapes import ShapeResult, ShapeRules
    from graph import Builder, Graph, GraphError, from_onnx_ir, from_proto, load
    from monoflow.annotation import annotate
else:
    _HOMES = {
        **dict.fromkeys(("Builder", "Graph", "GraphError", "from_onnx_ir", "from_proto", "load"), "graph"),
        **dict.fromkeys(("CostResult", "CostRules"), "analyses.cost"),
        **dict.fromkeys(("ShapeResult", "ShapeRules"), "analyses.shapes"),
        **dict.fromkeys(("TypeResult", "TypeRules"), "analyses.fulltypes"),
        "annotate": "monoflow.annotation",
    }

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'monoflow' has no attribute {name!r}")
        return getattr(import_module(_HOMES.get(name, "analyses")), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
