"""What `infer_shapes` returns. Everything but the facts is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from frozendict import frozendict

from analyses.diagnostics import Diagnostic, OptionError, Severity, errors_among
from analyses.framework.driver import violations
from analyses.framework.results import GraphFacts, Stats
from analyses.shapes import display
from analyses.shapes.accepted_sizes import AcceptedSizes
from analyses.shapes.algebra import Condition, Size
from analyses.shapes.algebra.statements import Statement
from analyses.shapes.annotation import storable_types
from analyses.shapes.engine.analysis import Analysis
from analyses.shapes.engine.domain import ShapeDomain
from analyses.shapes.engine.findings import Finding, findings
from analyses.shapes.engine.input_types import with_sizes
from analyses.shapes.engine.refusals import refusals
from analyses.shapes.engine.requirements import Requirements
from analyses.shapes.engine.unchecked import unchecked_nodes
from analyses.shapes.explanation import Explanation, Loss, Trace, questions
from analyses.shapes.explanation.losses import Losses
from analyses.shapes.facts import Fact, without_error_bounds
from analyses.shapes.operations import Operation
from analyses.shapes.operations.listing import Listing
from analyses.shapes.origins import SymbolOrigin, symbol_origins
from analyses.shapes.problem import Problem
from analyses.shapes.report import Json, diagnostic_json, fact_json
from analyses.text import counted
from graph import TensorType
from lattice.pickling import optional_part

if TYPE_CHECKING:
    from lattice import Violation

_ANSWERS = (
    *("diagnostics", "symbols", "requires", "required_by", "unchecked", "assumes", "declared_inputs"),
    *("stats", "_accepted", "_statements"),
)


class ShapeResult(GraphFacts[Fact]):
    """Facts that hold in every run that computes the requested outputs without failing, given `assumes`.

    Internal: `__init__`.
    """

    def __init__(self, problem: Problem, analysis: Analysis) -> None:
        super().__init__(analysis.program, without_error_bounds(analysis.facts))
        self._problem = problem
        self._analysis = analysis

    @cached_property
    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """Errors, then warnings, then notes."""
        refused = refusals(self._analysis, self._requirements, self._problem.asked)
        found = (*refused, *(finding.diagnostic for finding in self._findings))
        return tuple(sorted(found, key=lambda diagnostic: get_args(Severity).index(diagnostic.severity)))

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return errors_among(self.diagnostics)

    @property
    def incompatible_nodes(self) -> frozenset[str]:
        """The nodes whose recorded annotations aggressive mode rejected."""
        return frozenset(d.node for d in self.diagnostics if d.code == "incompatible-annotation")

    @cached_property
    def symbols(self) -> Mapping[str, SymbolOrigin]:
        """The input symbols, and every other that a fact uses."""
        return frozendict(symbol_origins(self._analysis, self._facts))

    @cached_property
    def requires(self) -> tuple[str, ...]:
        """Python conditions on the input symbols, without which the model fails."""
        return tuple(map(str, self._requirements.conditions))

    @cached_property
    def required_by(self) -> tuple[tuple[tuple[str, ...], ...], ...]:
        """For each of `requires`, the paths of the nodes that demand it."""
        path = self._program.path
        return tuple(
            tuple(dict.fromkeys(path(node) for node, _ in each)) for each in self._requirements.claims
        )

    @cached_property
    def unchecked(self) -> Mapping[tuple[str, ...], str]:
        """The paths of the nodes that may still fail for a reason of size, each with that reason.

        If there are none, the model runs at all sizes that meet `assumes` and `requires`.
        """
        found = reversed(unchecked_nodes(self._analysis, self._requirements).items())
        return frozendict(dict(reversed({self._program.path(n): why for n, why in found}.items())))

    @cached_property
    def assumes(self) -> tuple[str, ...]:
        """Python conditions on the input symbols, which the facts take for granted."""
        return tuple(map(str, self._requirements.assumptions))

    @cached_property
    def declared_inputs(self) -> Mapping[str, TensorType]:
        """The input tensors with their declared types, as `inputs` and `sizes` narrowed them."""
        names = self.graph.tensor_names
        types = with_sizes(self._program, self._analysis.inputs.types, self._problem.sizes)
        return frozendict({names[tensor]: declared for tensor, declared in types.items()})

    @cached_property
    def stats(self) -> Stats:
        return Stats(len(self._program.operators), self._analysis.visits, self._analysis.bound)

    @cached_property
    def losses(self) -> Mapping[Loss, int]:
        """The sources of unknown axes, each with the number of tensors that it costs, the costliest first."""
        return frozendict(Losses(self._analysis).ranked())

    @cached_property
    def annotations(self) -> Mapping[str, TensorType]:
        """What a writer may store: types that hold whichever tensors are fetched. None is dead or failed."""
        return frozendict(storable_types(self._analysis))

    @cached_property
    def operations(self) -> tuple[Operation, ...]:
        """The steps of the requested run: its inputs, its nodes in the file's order, and its outputs.

        A node comes after those that it depends on, and after the nodes of its bodies.
        """
        return tuple(Listing(self._analysis, self._facts).operations())

    def explain(self, tensor: str) -> Explanation:
        """The chain behind each axis of one of `all_tensors`. Raises `OptionError` if there is no such."""
        return questions.explain(self._analysis, tensor)

    def causes(self, error: Diagnostic) -> tuple[Trace, ...]:
        """Where each of the sizes that clash in a diagnostic came from."""
        disputes = (*self._analysis.unifier.contradictions, *self._requirements.contradictions)
        found = (f for f in self._findings if f.diagnostic == error and error.severity == "error")
        return next((questions.causes(self._analysis, finding, disputes) for finding in found), ())

    def symbol(self, name: str) -> Size:
        """What stands for a symbol in the facts: it has the range that the model accepts, or is solved."""
        return self._accepted.symbol(name)

    def proves(self, condition: str | Condition) -> bool:
        """True only if the condition holds at all sizes that meet `requires` and `assumes`."""
        return all(map(self._accepted.proves, self._accepted.read(condition)))

    def counterexample(self, condition: str | Condition) -> dict[str, int] | None:
        """Small input sizes that meet `requires` and `assumes` but not the condition, if any are found."""
        found = map(self._accepted.counterexample, self._accepted.read(condition))
        return min((s for s in found if s is not None), key=lambda sizes: sum(sizes.values()), default=None)

    def unmet(self, sizes: Mapping[str, int]) -> tuple[str, ...]:
        """Those of `assumes` and `requires` that are false when these symbols have these sizes."""
        if strangers := sorted(sizes.keys() - self.symbols.keys()):
            known = ", ".join(list(self.symbols)[:20]) or "none"
            raise OptionError(f"there is no symbol {strangers[0]!r} (the model has: {known})")
        numbers = {name: int(size) for name, size in sizes.items()}
        return tuple(str(condition) for condition in self._statements if condition.is_false(numbers))

    def shapes_at(self, sizes: Mapping[str, int]) -> dict[str, tuple[int | None, ...] | None]:
        """Each tensor's `Fact.shape_at`. Sizes for which the facts do not hold raise `OptionError`."""
        if unmet := self.unmet(sizes):
            raise OptionError(f"these sizes do not meet {'; '.join(unmet)}")
        shapes = {fact: fact.shape_at(sizes) for fact in set(self.tensors.values())}
        return {name: shapes[fact] for name, fact in self.tensors.items()}

    def violations(self) -> list[Violation[str, Fact]]:
        """For `lattice.verify`: each rule is applied again, and each loop head must cover its inputs."""
        program, last = self._program, self._analysis.last
        setting = last.domain.setting
        domain = ShapeDomain(program, setting._replace(evaluator=setting.evaluator.without_memo()))
        return violations(domain, last.facts, program.tensor_place)

    def to_json(self) -> dict[str, Json]:
        """The report that `monoflow infer --json` prints, without full types."""
        encoded = {fact: fact_json(fact) for fact in set(self.tensors.values())}
        return {
            "format": 1,
            "model": self.graph.source,
            "tensors": {name: dict(encoded[fact]) for name, fact in self.tensors.items()},
            "diagnostics": [diagnostic_json(diagnostic) for diagnostic in self.diagnostics],
            "symbols": {name: origin.to_json() for name, origin in self.symbols.items()},
            "requires": list(self.requires),
            "required_by": [list(map(list, paths)) for paths in self.required_by],
            "unchecked": list(map(list, self.unchecked)),
            "assumes": list(self.assumes),
            "stats": self.stats._asdict(),
        }

    def __getstate__(self) -> dict[str, object]:
        """The answers travel. The solver's state does not, so an explanation solves the problem again."""
        problem = self._problem._replace(rules=optional_part(self._problem.rules, "the custom shape rules"))
        answers = {name: getattr(self, name) for name in _ANSWERS}
        return super().__getstate__() | answers | {"_problem": problem}

    def __repr__(self) -> str:
        return display.as_text(*self._shown())

    def _repr_html_(self) -> str:
        return display.as_html(*self._shown())

    def _shown(self) -> tuple[str, Mapping[str, Fact], list[str]]:
        title = f"Shapes of {self.graph.source or self.graph.name or 'a graph'}"
        requires = display.with_demanders(self.requires, self.required_by)
        remarks = display.remarks(self.diagnostics, requires, self.assumes, self.unchecked)
        return f"{title}: {counted(len(self.tensors), 'tensor')}", self.tensors, remarks

    @cached_property
    def _analysis(self) -> Analysis:
        return self._problem.solve()

    @cached_property
    def _accepted(self) -> AcceptedSizes:
        return AcceptedSizes.of(self._analysis, self._requirements)

    @cached_property
    def _statements(self) -> tuple[Statement, ...]:
        return (*self._requirements.assumptions, *self._requirements.conditions)

    @cached_property
    def _findings(self) -> list[Finding]:
        return findings(self._analysis, self._requirements)

    @cached_property
    def _requirements(self) -> Requirements:
        return Requirements(self._analysis)


def analysis_of(result: ShapeResult) -> Analysis:
    """For another analysis of the same program under the same request."""
    return result._analysis


def problem_of(result: ShapeResult) -> Problem:
    """For an analysis of the same model at other sizes."""
    return result._problem
