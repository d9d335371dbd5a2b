"""The solver instantiated: shapes, full types and the classic analyses."""

from importlib import import_module
from typing import TYPE_CHECKING

from analyses.diagnostics import Diagnostic, OptionError, Severity

__all__ = [
    "Attributes",
    "BadAttributeError",
    "Diagnostic",
    "GraphFacts",
    "OptionError",
    "Registry",
    "Severity",
    "Stats",
    "infer_full_types",
    "infer_shapes",
]

if TYPE_CHECKING:
    from analyses.attributes import Attributes, BadAttributeError
    from analyses.flow import GraphFacts, Stats
    from analyses.fulltypes import infer_full_types
    from analyses.registry import Registry
    from analyses.shapes import infer_shapes
else:
    # Each analysis is imported when it is first used.
    _HOMES = {
        **dict.fromkeys(("Attributes", "BadAttributeError"), "attributes"),
        **dict.fromkeys(("GraphFacts", "Stats"), "flow"),
        "Registry": "registry",
        "infer_full_types": "fulltypes",
        "infer_shapes": "shapes",
    }

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"analyses.{_HOMES[name]}"), name)
        if name in ("classic", "fulltypes", "shapes"):
            return import_module(f"analyses.{name}")
        raise AttributeError(f"module 'analyses' has no attribute {name!r}")
