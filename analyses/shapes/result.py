"""What `infer_shapes` returns. Everything but the facts is worked out when it is first asked for."""

from collections.abc import Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Literal, NamedTuple

from analyses.diagnostics import Diagnostic
from analyses.flow import GraphFacts
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.findings import Finding, findings
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.facts import Fact
from analyses.shapes.report import Json, diagnostic_json, fact_json


class SymbolOrigin(NamedTuple):
    """The axis whose size a symbol is. For a tensor inside a body, `tensor` has the path to it."""

    tensor: str
    axis: int
    kind: Literal["input", "data", "merge"]


class Stats(NamedTuple):
    """`nodes` counts each use of a body. `bound` is the number of visits that the solver was allowed."""

    nodes: int
    visits: int
    bound: int


class ShapeResult(GraphFacts[Fact]):
    """Facts that hold in every run that computes the requested outputs without failing, given `assumes`."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis.program, analysis.facts)
        self._analysis = analysis

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Errors, then warnings, then notes."""
        return tuple(finding.diagnostic for finding in self._findings)

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error")

    @property
    def incompatible_nodes(self) -> frozenset[str]:
        """The nodes whose recorded annotations aggressive mode rejected."""
        return frozenset(d.node for d in self.diagnostics if d.code == "incompatible-annotation")

    @cached_property
    def symbols(self) -> Mapping[str, SymbolOrigin]:
        """The input symbols, and every other that a fact uses."""
        program = self._program
        used = {atom.name for fact in set(self._facts) for atom in fact.symbols}
        symbols = {}
        for name, origin in self._analysis.symbols.origins.items():
            if origin.kind == "input" or name in used:
                place = " > ".join(
                    [
                        *program.path(program.producer(program.model_tensor(origin.tensor)))[:-1],
                        program.tensor_name(origin.tensor),
                    ]
                )
                symbols[name] = SymbolOrigin(place, origin.axis, origin.kind)
        return MappingProxyType(symbols)

    @cached_property
    def requires(self) -> tuple[str, ...]:
        """Python conditions on the input symbols, without which the model fails."""
        return tuple(self._requirements.conditions)

    @property
    def assumes(self) -> tuple[str, ...]:
        """Python conditions on the input symbols, which the facts take for granted."""
        ranges = self._analysis.inputs.ranges
        return tuple(condition for name, assumed in ranges.items() for condition in assumed.conditions(name))

    @property
    def stats(self) -> Stats:
        return Stats(len(self._program.operators), self._analysis.visits, self._analysis.bound)

    def to_json(self) -> dict[str, Json]:
        """The report that `monoflow infer --json` prints, without full types."""
        encoded = {fact: fact_json(fact) for fact in set(self.tensors.values())}
        return {
            "format": 1,
            "model": self.graph.source,
            "tensors": {name: dict(encoded[fact]) for name, fact in self.tensors.items()},
            "diagnostics": [diagnostic_json(diagnostic) for diagnostic in self.diagnostics],
            "symbols": {name: origin._asdict() for name, origin in self.symbols.items()},
            "requires": list(self.requires),
            "assumes": list(self.assumes),
            "stats": self.stats._asdict(),
        }

    @cached_property
    def _findings(self) -> list[Finding]:
        return findings(self._analysis, self._requirements)

    @cached_property
    def _requirements(self) -> Requirements:
        return Requirements(self._analysis)
