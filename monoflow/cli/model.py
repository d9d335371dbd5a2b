"""The one place where the command reads and analyses a model."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from functools import cached_property
from typing import get_args

import graph
from analyses.diagnostics import Diagnostic, OptionError, Severity
from analyses.dialects import Dialect
from analyses.fulltypes import ANY, FullType, TypeResult, TypeRules
from analyses.fulltypes.inference import solve_types
from analyses.shapes import Fact, ShapeResult, ShapeRules, infer_shapes
from analyses.shapes.report import Json, diagnostic_json, fact_json
from analyses.shapes.result import analysis_of
from monoflow.cli.output import Status
from monoflow.cli.rules import load_rules


class Model:
    """A model under the command's options. `path` is as the user gave it."""

    def __init__(self, path: str, args: Namespace, loaded: graph.Graph | None = None) -> None:
        self.path = path
        self.args = args
        self.graph = loaded or graph.load(path, tags=args.tags or None)

    def with_options(self, **changes: object) -> Model:
        return Model(self.path, Namespace(**vars(self.args) | changes), self.graph)

    @cached_property
    def shapes(self) -> ShapeResult:
        args = self.args
        if len(inputs := dict(args.inputs)) < len(args.inputs):
            raise OptionError("--input names the same input twice")
        return infer_shapes(
            self.graph,
            inputs=inputs,
            outputs=args.outputs,
            signature=args.signature,
            assume=args.assume,
            feeds=args.feeds,
            assume_valid_feeds=args.assume_valid_feeds,
            aggressive=args.aggressive,
            rules=load_rules(args.rules, ShapeRules),
            dialect=load_rules(args.rules, Dialect),
        )

    @cached_property
    def types(self) -> TypeResult:
        rules = load_rules(self.args.rules, TypeRules)
        analysis = analysis_of(self.shapes)
        return solve_types(analysis.program, analysis.request, self.args.strict, rules)

    def tensors(self, bodies: bool = False) -> dict[str, tuple[Fact, FullType]]:
        """What both analyses know of each tensor."""
        facts = self.shapes.all_tensors if bodies else self.shapes.tensors
        types = self.types.all_tensors if bodies else self.types.tensors
        return {name: (fact, types[name]) for name, fact in facts.items()}

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Errors first, and none that the user ignores."""
        found = (*self._refusals(), *self.shapes.diagnostics, *self.types.diagnostics)
        kept = dict.fromkeys(diagnostic for diagnostic in found if diagnostic.code not in self.args.ignored)
        return sorted(kept, key=lambda diagnostic: get_args(Severity).index(diagnostic.severity))

    @property
    def status(self) -> Status:
        has_error = any(diagnostic.severity == "error" for diagnostic in self.diagnostics)
        return Status.MODEL_ERROR if has_error else Status.CLEAN

    @cached_property
    def unnarrowed(self) -> Model:
        """The model without `--input`, and without `--assume`, which may use the names given there."""
        return self.with_options(inputs=[], assume=[]) if self.args.inputs else self

    def may_be_zero(self) -> list[str]:
        """The input symbols for which `--assume` admits a size of 0."""
        bounded = {condition.partition(" >= ")[0] for condition in self.shapes.assumes}
        return [
            name for name, at in self.shapes.symbols.items() if at.kind == "input" and name not in bounded
        ]

    def to_json(self, tensors: Mapping[str, tuple[Fact, FullType]]) -> dict[str, Json]:
        encoded = {
            (fact, type_): fact_json(fact) | ({} if fact.dead or type_ is ANY else {"full_type": str(type_)})
            for fact, type_ in set(tensors.values())
        }
        return self.shapes.to_json() | {
            "model": self.path,
            "tensors": {name: encoded[known] for name, known in tensors.items()},
            "diagnostics": list(map(diagnostic_json, self.diagnostics)),
        }

    def _refusals(self) -> list[Diagnostic]:
        """An error for each requirement of the model that the sizes given with `--input` do not meet."""
        if not self.args.inputs:
            return []
        general, sizes = self.unnarrowed.shapes, {}
        for name, (tensor, axis, kind) in general.symbols.items():
            shape = self.shapes.declared_inputs[tensor].shape if kind == "input" else None
            if shape and axis < len(shape) and isinstance(size := shape[axis], int):
                sizes[name] = size
        if 0 in sizes.values() or self.may_be_zero():  # The requirements are those of sizes from 1 up.
            return []
        refusals = []
        for condition in general.unmet(sizes):
            names = [name for name in sizes if name in compile(condition, "", "eval").co_names]
            node = self.graph.producer(self.graph.tensor_numbers[general.symbols[names[0]].tensor])
            given = " and ".join(f"{name} is {sizes[name]}" for name in names)
            message = f"the model needs {condition}, but {given}"
            refusals.append(Diagnostic("error", "input-refused", (self.graph.node_names[node],), message))
        return refusals
