"""Appends steps to a function's graph, and keeps the edges that have no target yet."""

from __future__ import annotations

import ast
from collections.abc import Generator
from typing import Final, TypeAlias

from graph.errors import GraphError
from graph.python.cfg import Constant, Operation, Step, StepKind, Value, Variable
from graph.python.scopes import Scope, mangled

MAX_STEPS: Final = 500_000
"""Each `finally` inside another's block doubles its steps, so a short function can ask for millions."""

Edge: TypeAlias = tuple[Step, bool]
"""The `next` (True) or `otherwise` (False) edge of a step."""

Evaluation: TypeAlias = Generator["Evaluation", Value, Value]
Task: TypeAlias = Generator[Evaluation, Value, None]
"""Lowering yields where it would recurse, since an `elif` chain or a long sum nests thousands deep."""


def run(task: Task) -> None:
    stack: list[Evaluation] = [task]
    result: Value = None
    while stack:
        try:
            stack.append(stack[-1].send(result))
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value


class Emitter:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.steps: list[Step] = []
        self.edges: list[Edge] = []
        """What leads to the next step."""
        self.handler: Step | None = None
        self.hidden: frozenset[str] = frozenset()
        """The variables of the comprehensions that are being lowered."""
        self.temporaries = 0

    def emit(self, kind: StepKind, node: ast.AST, variable: str = "", value: Value = None) -> Step:
        return self.place(Step(kind, node, variable, value))

    def place(self, step: Step) -> Step:
        if len(self.steps) >= MAX_STEPS:
            raise GraphError(f"line {step.line}: the function has more than {MAX_STEPS} steps")
        self.go_to(step)
        step.handler = self.handler
        self.steps.append(step)
        self.edges = [(step, True)]
        return step

    def go_to(self, target: Step) -> None:
        for step, is_next in self.leave():
            if is_next:
                step.next = target
            else:
                step.otherwise = target

    def leave(self) -> list[Edge]:
        """Takes the open edges away, so that nothing leads to the next step."""
        edges, self.edges = self.edges, []
        return edges

    def branch(self, node: ast.AST, value: Value, when: bool, exits: list[Edge]) -> None:
        """Leaves for `exits` if the truth of the value is `when`, and goes on otherwise."""
        if not isinstance(value, Constant):
            step = self.emit("branch", node, value=value)
            exits.append((step, when))
            self.edges = [(step, not when)]
        elif bool(value.value) == when:
            exits += self.leave()

    def access(self, kind: StepKind, node: ast.AST, name: str, value: Value = None) -> Variable | None:
        """Emits a step if the name is a variable's. Gives the variable if only steps can change it."""
        name = mangled(name, self.scope.owner)
        if name not in self.scope.variables or name in self.hidden:
            return None
        self.emit(kind, node, name, value)
        return None if name in self.scope.shared else Variable(name)

    def temporary(self) -> Variable:
        self.temporaries += 1
        return Variable(f"%{self.temporaries}")

    def saved(self, node: ast.AST, value: Value) -> Constant | Variable | None:
        """The value as it is now, whatever is assigned later."""
        if value is None or isinstance(value, Constant):
            return value
        temporary = self.temporary()
        self.emit("assign", node, temporary.name, value)
        return temporary

    def operand(
        self, node: ast.AST, value: Value, then: ast.expr | None = None
    ) -> Constant | Variable | None:
        """The value in a form that an operation takes, and that the evaluation of `then` cannot change."""
        is_assigned = isinstance(value, Variable) and value.name in self.scope.assigned_in_expressions
        may_change = is_assigned and not isinstance(then, ast.Constant | ast.Name | None)
        if isinstance(value, Operation) or may_change:
            return self.saved(node, value)
        return value
