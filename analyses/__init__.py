"""Analyses of models: shapes, full types, and your own. `classic` has those of Python functions."""

from importlib import import_module
from typing import TYPE_CHECKING

from analyses.diagnostics import Diagnostic, OptionError, Severity

__all__ = [
    "Attributes",
    "BadAttributeError",
    "Diagnostic",
    "Dialect",
    "FlowNode",
    "FlowResult",
    "GraphFacts",
    "OptionError",
    "Registry",
    "Severity",
    "Stats",
    "compare",
    "estimate_cost",
    "infer_full_types",
    "infer_shapes",
    "solve",
]

if TYPE_CHECKING:
    from analyses.attributes import Attributes, BadAttributeError
    from analyses.comparison import compare
    from analyses.cost import estimate_cost
    from analyses.dataflow.result import FlowResult
    from analyses.dataflow.solving import solve
    from analyses.dataflow.transfer import FlowNode
    from analyses.framework.dialect import Dialect
    from analyses.framework.results import GraphFacts, Stats
    from analyses.fulltypes import infer_full_types
    from analyses.registry import Registry
    from analyses.shapes import infer_shapes
else:
    # Each analysis is imported when it is first used.
    _HOMES = {
        **dict.fromkeys(("Attributes", "BadAttributeError"), "attributes"),
        **dict.fromkeys(("GraphFacts", "Stats"), "framework.results"),
        "Dialect": "framework.dialect",
        "FlowNode": "dataflow.transfer",
        "FlowResult": "dataflow.result",
        "Registry": "registry",
        "estimate_cost": "cost",
        "compare": "comparison",
        "infer_full_types": "fulltypes",
        "infer_shapes": "shapes",
        "solve": "dataflow.solving",
    }

    def __getattr__(name: str) -> object:
        if name == "infer_shapes":
            # With every rule table, so that no call waits for one. The command imports only those it meets.
            list(import_module("analyses.shapes.rule_sets").BUILT_IN.values())
        if name in _HOMES:
            return getattr(import_module(f"analyses.{_HOMES[name]}"), name)
        if name in ("classic", "comparison", "cost", "dialects", "fulltypes", "shapes"):
            return import_module(f"analyses.{name}")
        raise AttributeError(f"module 'analyses' has no attribute {name!r}")
