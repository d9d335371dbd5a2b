"""Bodies that were not expanded. Each is solved on its own, once for each distinct set of arguments."""

from analyses.framework.expansion import expand
from analyses.framework.program import Program
from analyses.shapes.algebra import Expr, Size, unknown
from analyses.shapes.demands import ShapeError
from analyses.shapes.engine.domain import Facts, Setting, not_followed, recursion
from analyses.shapes.engine.evaluation import Evaluator, Outcome
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.passes import solve_pass
from graph import Graph

MAX_CALL_DEPTH = 64
"""Unexpanded bodies nest this deep at most. Expanded ones have no limit."""
_MAX_VISITS = 200_000


class Summaries:
    def __init__(self) -> None:
        self._programs: dict[Graph, Program] = {}
        self._outcomes: dict[tuple[Graph, Facts], Outcome] = {}
        self._open: list[Graph] = []
        self._visits = 0

    def __call__(self, evaluator: Evaluator, body: Graph, arguments: Facts, /) -> Outcome:
        if body in self._open:
            return recursion(body)
        if (body, arguments) not in self._outcomes:
            if len(self._open) >= MAX_CALL_DEPTH or self._visits > _MAX_VISITS:
                return not_followed(body, f"calls of {body.name!r} are too many or too deep to follow")
            self._open.append(body)
            self._outcomes[body, arguments] = self._solve(evaluator, body, arguments)
            self._open.pop()
        return self._outcomes[body, arguments]

    def _solve(self, evaluator: Evaluator, body: Graph, arguments: Facts) -> Outcome:
        if body not in self._programs:
            self._programs[body] = expand(body, evaluator.dialect, repeat=False)
        program = self._programs[body]
        symbols = SymbolTable(program, prefix=f"_{len(self._open)}.")
        given = dict(zip([*body.parameters, *body.captures], arguments))
        solved = solve_pass(program, Setting(evaluator, symbols, given))
        self._visits += solved.solution.visits
        fresh: dict[Expr, Size] = {}

        def export(size: Expr) -> Size:
            if size.names.isdisjoint(symbols.origins):
                return size
            return fresh.setdefault(size, unknown(size.low, size.high))

        outcome = Outcome([solved.facts[tensor].map_sizes(export) for tensor in body.results])
        for node, inner in enumerate(solved.outcomes):
            if inner.error and not outcome.error:
                outcome.error = ShapeError(
                    f"at {program.place(node)}: {inner.error.message}", inner.error.code
                )
            outcome.remarks = outcome.remarks or inner.remarks
        assumed = dict.fromkeys(each for inner in solved.outcomes for each in inner.assumptions)
        outcome.assumptions = [
            each
            for each in assumed
            if not any(atom.name in symbols.origins for atom in each.condition.symbols)
        ]
        return outcome
