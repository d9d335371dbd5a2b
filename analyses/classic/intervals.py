"""Ranges of integer variables (Cousot and Cousot 1977), sharpened by comparisons and widened in loops."""

import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Final, TypeAlias

from analyses.classic.environments import Bindings, Environment, solve_values
from graph.python import Constant, ControlFlowGraph, Operation, Step, Value, Variable
from lattice import TOP, UNREACHABLE, Comparison, Extreme, Flow, Interval, Intervals, Unreachable

Range: TypeAlias = Interval | Extreme
"""An `int` or `bool` in this interval, or `TOP`: an object of any type, whose operators may do anything."""

_EMPTY: Final = Interval(1, 0)
_MAX_THRESHOLDS: Final = 24  # Each may cost a round of a loop.
_ARITHMETIC: Final[Mapping[str, Callable[[Interval, Interval], Interval]]] = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"//": operator.floordiv, "%": operator.mod},
}
_Table: TypeAlias = Mapping[str, Comparison]
_COMPARISONS: Final[_Table] = {"<": "<", "<=": "<=", ">": ">", ">=": ">=", "==": "==", "!=": "!="}
_NEGATED: Final[_Table] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_SWAPPED: Final[_Table] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class _Ranges:
    """Intervals with `TOP` above them all."""

    def __init__(self, thresholds: Iterable[int]) -> None:
        self._intervals = Intervals(thresholds)

    def bottom(self) -> Range:
        return _EMPTY

    def leq(self, a: Range, b: Range) -> bool:
        return isinstance(b, Extreme) or (isinstance(a, Interval) and self._intervals.leq(a, b))

    def join(self, a: Range, b: Range) -> Range:
        return self._intervals.join(a, b) if isinstance(a, Interval) and isinstance(b, Interval) else TOP

    def widen(self, a: Range, b: Range) -> Range:
        return self._intervals.widen(a, b) if isinstance(a, Interval) and isinstance(b, Interval) else TOP

    def narrow(self, a: Range, b: Range) -> Range:
        return self._intervals.narrow(a, b) if isinstance(a, Interval) and isinstance(b, Interval) else b


def integer_ranges(cfg: ControlFlowGraph) -> Flow[Step, Environment[Range] | Unreachable]:
    """The interval of each variable that is sure to hold an integer, and `TOP` for the others."""
    tests = [step.value for step in cfg if step.kind == "branch" and isinstance(step.value, Operation)]
    literals = [operand.value for test in tests for operand in test.operands if isinstance(operand, Constant)]
    near = dict.fromkeys(n + offset for n in literals if isinstance(n, int) for offset in (-1, 0, 1))
    return solve_values(cfg, _Ranges([0, *near][:_MAX_THRESHOLDS]), _evaluate, _assume)


def _evaluate(value: Value, environment: Bindings[Range]) -> Range:
    match value:
        case Constant(int(number)):
            return Interval.of(int(number))
        case Variable(name):
            return environment.get(name, _EMPTY)
        case Operation(symbol, operands):
            facts = [_evaluate(operand, environment) for operand in operands]
            return _apply(symbol, facts) if all(facts) else _EMPTY
    return TOP


def _apply(symbol: str, operands: list[Range]) -> Range:
    match symbol, *operands:
        case "len", _:
            return Interval(0)
        case "not", a:
            return _apply("==", [a, Interval(0, 0)]) if isinstance(a, Interval) else Interval(0, 1)
        case "range", *_:
            start, stop, step = (a if isinstance(a, Interval) else Interval() for a in operands)
            upwards = Interval(start.low, stop.high - 1) if step.high > 0 else _EMPTY
            return upwards | (Interval(stop.low + 1, start.high) if step.low < 0 else _EMPTY)
        case "+" | "-" | "~", Interval() as a:
            return a if symbol == "+" else -a if symbol == "-" else -a - 1
        case _, Interval() as a, Interval() as b if symbol in _ARITHMETIC:
            return _ARITHMETIC[symbol](a, b)
        case _, Interval() as a, Interval() as b if symbol in _COMPARISONS:
            return Interval(
                0 if a.where(_NEGATED[symbol], b) else 1, 1 if a.where(_COMPARISONS[symbol], b) else 0
            )
        case "&", Interval() as a, Interval() as b:
            masks = [mask.high for mask in (a, b) if mask.low >= 0]
            return Interval(0, min(masks)) if masks else Interval()
        case "|" | "^" | "<<" | ">>", Interval() as a, Interval() as b:
            return Interval(0) if min(a.low, b.low) >= 0 else Interval()
    return TOP


def _assume(test: Value, truth: bool, environment: Bindings[Range]) -> Bindings[Range] | Unreachable:
    left: Value
    right: Value
    if isinstance(test, Operation) and test.operator in _COMPARISONS:
        symbol, (left, right) = test.operator, test.operands
    else:
        symbol, left, right = "!=", test, Constant(0)
    comparison = (_COMPARISONS if truth else _NEGATED)[symbol]
    a, b = _evaluate(left, environment), _evaluate(right, environment)
    if not (isinstance(a, Interval) and isinstance(b, Interval)):
        return environment if a and b else UNREACHABLE
    for operand, narrowed in ((left, a.where(comparison, b)), (right, b.where(_SWAPPED[comparison], a))):
        if not narrowed:
            return UNREACHABLE
        if isinstance(operand, Variable):
            environment = environment.set(operand.name, narrowed)
    return environment
