"""The IR of a Python function: one step for each thing that happens to a local variable or to control.

A step never fails half way. An exception strikes between two steps, and may do so between any two, so each
step inside a `try` or `with` has an edge to the handler. An exception that leaves the function has no edge.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Literal, TypeAlias

FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


@dataclass(frozen=True, slots=True)
class Constant:
    value: object

    def __str__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, slots=True)
class Variable:
    """A local variable, or a temporary, whose name starts with `%`."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Operation:
    """An operator as Python spells it, or `len`, or `range`: any one member of range(start, stop, step)."""

    operator: str
    operands: tuple[Constant | Variable | None, ...]

    def __str__(self) -> str:
        operands = ["?" if operand is None else str(operand) for operand in self.operands]
        if len(operands) == 2:
            return f" {self.operator} ".join(operands)
        return f"{self.operator}({', '.join(operands)})"


Value: TypeAlias = Constant | Variable | Operation | None
"""What a step assigns, tests or returns. None is a value of which nothing is known."""

StepKind: TypeAlias = Literal[
    "entry", "exit", "read", "assign", "delete", "unbind", "share", "branch", "return", "raise", "point"
]
_EDGES = ("next", "otherwise", "handler")


@dataclass(eq=False, slots=True, repr=False)
class Step:
    """One node of the graph. `node` is the syntax that it stands for."""

    kind: StepKind
    node: ast.AST
    variable: str = ""
    value: Value = None
    next: Step | None = None
    """For a branch, where a true value leads."""
    otherwise: Step | None = None
    handler: Step | None = None
    _graph: ControlFlowGraph | None = field(default=None, init=False)

    @property
    def line(self) -> int:
        return getattr(self.node, "lineno", 0)

    def outcome(self, successor: Step) -> bool | None:
        """The truth of a branch's value on the way to `successor`. None if that edge says nothing."""
        if self.kind != "branch" or self.next is self.otherwise or successor is self.handler:
            return None
        return successor is self.next

    def __getstate__(self) -> tuple[None, dict[str, object]]:
        """Its graph restores the edges, since pickle would recurse along each path."""
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        return None, state if self._graph is None else {k: v for k, v in state.items() if k not in _EDGES}

    def __repr__(self) -> str:
        value = "?" if self.value is None else str(self.value)
        details = {"assign": f"{self.variable} = {value}", "branch": value, "return": value}
        return f"<line {self.line}: {self.kind} {details.get(self.kind, self.variable)}".rstrip() + ">"


@dataclass(frozen=True, eq=False, repr=False)
class ControlFlowGraph(Mapping[Step, Sequence[Step]]):
    """Maps each step to its successors, so a solver takes it as it is."""

    name: str
    function: FunctionNode
    steps: Sequence[Step]
    variables: frozenset[str]
    """The parameters and other locals. Those of comprehensions are not among them."""
    captured: frozenset[str]
    """The variables that may be read with no step to show it, as by a closure or `locals()`."""
    shared: frozenset[str]
    """Those that a closure may also assign."""
    deletable: frozenset[str]
    """Those that a closure may also delete."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __post_init__(self) -> None:
        for step in self.steps:
            step._graph = self

    def __getstate__(self) -> tuple[object, ...]:
        return vars(self), [(step.next, step.otherwise, step.handler) for step in self.steps]

    def __setstate__(self, state: tuple[Mapping[str, object], Sequence[Sequence[Step | None]]]) -> None:
        vars(self).update(state[0])
        for step, edges in zip(self.steps, state[1]):
            step.next, step.otherwise, step.handler = edges

    @property
    def entry(self) -> Step:
        return self.steps[0]

    @property
    def exit(self) -> Step:
        """Where every return arrives."""
        return self.steps[-1]

    def steps_of(self, node: ast.AST) -> Sequence[Step]:
        """The steps for a piece of syntax. A `finally` block has a copy for each way to leave it."""
        return self._steps_by_node.get(node, ())

    @cached_property
    def _steps_by_node(self) -> Mapping[ast.AST, Sequence[Step]]:
        found: dict[ast.AST, list[Step]] = {}
        for step in self.steps:
            found.setdefault(step.node, []).append(step)
        return found

    @cached_property
    def _successors(self) -> Mapping[Step, Sequence[Step]]:
        return {
            step: tuple(dict.fromkeys(filter(None, (step.next, step.otherwise, step.handler))))
            for step in self.steps
        }

    def __getitem__(self, step: Step) -> Sequence[Step]:
        return self._successors[step]

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __repr__(self) -> str:
        return f"<ControlFlowGraph {self.name!r}: {len(self.steps)} steps>"
