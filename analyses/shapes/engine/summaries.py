"""Bodies that were not expanded. Each is solved on its own, once for each distinct set of arguments."""

from analyses.diagnostics import Remark
from analyses.framework.dialect import Dialect
from analyses.framework.expansion import expand
from analyses.framework.program import Program
from analyses.framework.roles import Role
from analyses.shapes.algebra import Expr, Size, unknown
from analyses.shapes.demands import ShapeError
from analyses.shapes.engine.domain import Facts, Setting
from analyses.shapes.engine.evaluation import Evaluator, Outcome
from analyses.shapes.engine.naming import SymbolTable
from analyses.shapes.engine.passes import solve_pass
from analyses.shapes.facts import UNKNOWN
from graph import Graph

MAX_CALL_DEPTH = 64
"""Unexpanded bodies nest this deep at most. Expanded ones have no limit."""
_MAX_VISITS = 200_000


class Summaries:
    def __init__(self, evaluator: Evaluator, dialect: Dialect) -> None:
        self._dialect = dialect
        self._evaluator = evaluator
        self._programs: dict[Graph, Program] = {}
        self._outcomes: dict[tuple[Graph, Facts], Outcome] = {}
        self._open: list[Graph] = []
        self._visits = 0

    def summarize(self, program: Program, node: int, arguments: Facts) -> Outcome:
        body = program.operators[node].attrs["body"]
        assert isinstance(body, Graph)
        if program.roles[node] is Role.RECURSIVE or body in self._open:
            return _unknown(body, f"{body.name!r} calls itself, so the results of that call are unknown")
        if (body, arguments) not in self._outcomes:
            if len(self._open) >= MAX_CALL_DEPTH or self._visits > _MAX_VISITS:
                return _unknown(body, f"calls of {body.name!r} are too many or too deep to follow")
            self._open.append(body)
            self._outcomes[body, arguments] = self._solve(body, arguments)
            self._open.pop()
        return self._outcomes[body, arguments]

    def _solve(self, body: Graph, arguments: Facts) -> Outcome:
        if body not in self._programs:
            self._programs[body] = expand(body, self._dialect, repeat=False)
        program = self._programs[body]
        symbols = SymbolTable(program, prefix=f"_{len(self._open)}.")
        given = dict(zip([*body.parameters, *body.captures], arguments))
        solved = solve_pass(program, Setting(self._evaluator, symbols, self.summarize, given))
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
        return outcome


def _unknown(body: Graph, reason: str) -> Outcome:
    outcome = Outcome([UNKNOWN] * len(body.results))
    outcome.remarks = [Remark("warning", "call-not-followed", reason)]
    return outcome
