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
from analyses.shapes.engine.assumptions import Range
from analyses.shapes.engine.key_names import respelled
from analyses.shapes.explanation import Trace
from analyses.shapes.report import Json, diagnostic_json, fact_json
from analyses.shapes.result import analysis_of, problem_of
from monoflow.cli.interface import Interface, interfaces_of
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
        if len(sizes := dict(args.sizes)) < len(args.sizes):
            raise OptionError("--size names the same symbol twice")
        return infer_shapes(
            self.graph,
            inputs=inputs,
            sizes=sizes,
            outputs=args.outputs,
            signature=args.signature,
            assume=args.assume,
            must_accept=args.must_accept,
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

    @cached_property
    def interfaces(self) -> list[Interface]:
        return interfaces_of(self.shapes)

    @cached_property
    def _words(self) -> dict[str, str]:
        keyed = self.interfaces if self.graph.signatures else ()
        return {symbol: word for interface in keyed for symbol, word in interface.words.items()}

    def by_keys(self, text: str) -> str:
        """The text with its input symbols named after the keys of signatures."""
        return respelled(text, self._words)

    def by_tensors(self, text: str) -> str:
        """The reverse. A name that several signatures have means that of the first."""
        return respelled(text, {word: symbol for symbol, word in reversed(self._words.items())})

    def message(self, diagnostic: Diagnostic) -> str:
        """By the keys of the node's own signature, since it may speak of two that have the same keys."""
        keyed = self.interfaces if self._words else ()
        words = next((interface.words for interface in keyed if interface.reaches(diagnostic.path)), {})
        return respelled(diagnostic.message, words)

    def causes(self, diagnostic: Diagnostic) -> list[Trace]:
        """Where the sizes that clash came from, named `by_keys`."""
        return [
            trace._replace(
                size=self.by_keys(trace.size),
                steps=tuple(step._replace(size=self.by_keys(step.size)) for step in trace.steps),
            )
            for trace in self.shapes.causes(diagnostic)
        ]

    def tensors(self, bodies: bool = False) -> dict[str, tuple[Fact, FullType]]:
        """What both analyses know of each tensor."""
        facts = self.shapes.all_tensors if bodies else self.shapes.tensors
        types = self.types.all_tensors if bodies else self.types.tensors
        return {name: (fact, types[name]) for name, fact in facts.items()}

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        """Errors first, and none that the user ignores."""
        found = (*self.shapes.diagnostics, *self.types.diagnostics)
        kept = dict.fromkeys(diagnostic for diagnostic in found if diagnostic.code not in self.args.ignored)
        return sorted(kept, key=lambda diagnostic: get_args(Severity).index(diagnostic.severity))

    @property
    def status(self) -> Status:
        has_error = any(diagnostic.severity == "error" for diagnostic in self.diagnostics)
        return Status.MODEL_ERROR if has_error else Status.CLEAN

    @cached_property
    def unnarrowed(self) -> Model:
        """The model with no sizes asked of it. `--assume` goes with `--input`, whose names it may use."""
        args = self.args
        if not (args.inputs or args.sizes or args.must_accept):
            return self
        return self.with_options(
            inputs=[], sizes=[], must_accept=[], assume=[] if args.inputs else args.assume
        )

    def without_limits(self) -> Model:
        """The model with only such assumptions as the types of its inputs can state. Else it is itself."""
        analysis = analysis_of(self.shapes)
        inputs, origins = analysis.inputs, analysis.symbols.origins
        fixed = problem_of(self.shapes).sizes.items()
        sizes = [(name, size) for name, size in fixed if inputs.types[origins[name].tensor].shape]
        ranges = {assumed for name, assumed in inputs.ranges.items() if name not in dict(sizes)}
        if not inputs.others and ranges <= {Range(), Range(low=0), Range(low=1)}:
            return self
        return self.with_options(sizes=sizes, assume=[f"{name} >= 0" for name in inputs.may_be_zero()])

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
